package etcd

import (
	"regexp"
	"strconv"
	"strings"
)

var corruptMember = regexp.MustCompile(`memberID:([1-9]\d*) +alarm:CORRUPT`)

// corruptSummary names the members that the alarm blames, in hex as etcdctl lists them.
func corruptSummary(alarms string) string {
	var members []string
	for _, match := range corruptMember.FindAllStringSubmatch(alarms, -1) {
		if id, err := strconv.ParseUint(match[1], 10, 64); err == nil {
			members = append(members, strconv.FormatUint(id, 16))
		}
	}
	if members == nil {
		return "etcd has raised its CORRUPT alarm, which does not say whose data is damaged"
	}
	return "etcd's CORRUPT alarm says that the data of member " + strings.Join(members, " and ") + " differs; that may be another node's member"
}
