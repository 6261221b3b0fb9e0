package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

var etcdctlStart = regexp.MustCompile(`^\s*(?:\[\s*\{\s*"(?:endpoint"\s*:[^,]*,\s*"health|Endpoint"\s*:[^,]*,\s*"Status)"|` +
	`\{\s*"header"\s*:\s*\{[^}]*"cluster_id"[^}]*\}\s*,\s*"alarms"|\{\s*"alarms"\s*:\s*\[\s*\{\s*"(?:memberID|alarm)")`)

// IsEtcdctl reports whether a text is etcdctl's JSON for endpoint health, endpoint
// status or alarm list, as in a must-gather's etcd_info.
func IsEtcdctl(head []byte) bool { return etcdctlStart.Match(head) }

// etcdEndpoint has the fields of both endpoint health and endpoint status.
type etcdEndpoint struct {
	Endpoint string `json:"endpoint"`
	Health   *bool  `json:"health"`
	Error    string `json:"error"`
	Status   *struct {
		Leader uint64   `json:"leader"`
		Errors []string `json:"errors"`
	} `json:"status"`
}

// ReadEtcdctl returns the faults that such a text shows.
func ReadEtcdctl(text io.Reader) ([]model.Symptom, error) {
	content, err := io.ReadAll(io.LimitReader(text, MaxObject))
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("[")) {
		var endpoints []etcdEndpoint
		err = json.Unmarshal(content, &endpoints)
		return endpointFaults(endpoints), err
	}
	var list struct {
		Alarms []struct {
			Member uint64 `json:"memberID"`
			Alarm  int    `json:"alarm"`
		} `json:"alarms"`
	}
	err = json.Unmarshal(content, &list)
	var faults []model.Symptom
	for _, alarm := range list.Alarms {
		name := map[int]string{1: "NOSPACE", 2: "CORRUPT"}[alarm.Alarm]
		faults = append(faults, alarmFaults(fmt.Sprintf("etcdctl alarm list: member %x has the alarm %s", alarm.Member, name))...)
	}
	return faults, err
}

func endpointFaults(endpoints []etcdEndpoint) (faults []model.Symptom) {
	// OpenShift lists a socket for each member, which never answers.
	endpoints = slices.DeleteFunc(endpoints, func(e etcdEndpoint) bool { return strings.HasPrefix(e.Endpoint, "unix") })
	var down []string
	for _, e := range endpoints {
		address := brief(strings.TrimPrefix(strings.TrimPrefix(e.Endpoint, "https://"), "http://"))
		switch text := "etcdctl endpoint health: " + address + ": " + e.Error; {
		case e.Status != nil:
			text = "etcdctl endpoint status: " + address + ": "
			faults = append(faults, alarmFaults(text+strings.Join(e.Status.Errors, "; "))...)
			if e.Status.Leader == 0 {
				faults = append(faults, etcdFault(etcdNoLeader, address, "The etcd member at "+address+" has no leader", text+"no leader"))
			}
		case e.Health == nil || *e.Health:
		case len(alarmFaults(text)) > 0:
			faults = append(faults, alarmFaults(text)...)
		default:
			down = append(down, address)
			faults = append(faults, etcdFault(etcdMemberDown, model.EtcdPeerPrefix+address, "The etcd member at "+address+" fails its health check", text))
		}
	}
	if len(endpoints) > 1 && 2*len(down) >= len(endpoints) {
		summary := fmt.Sprintf("%d of etcd's %d members fail their health check: %s", len(down), len(endpoints), brief(strings.Join(down, ", ")))
		faults = append(faults, etcdFault(etcdQuorumLost, "", summary, "etcdctl endpoint health: "+summary))
	}
	return faults
}

func alarmFaults(text string) (faults []model.Symptom) {
	if strings.Contains(text, "NOSPACE") {
		faults = append(faults, etcdFault(etcdNoSpace, "", "etcd has the NOSPACE alarm, and refuses every write", text))
	}
	if strings.Contains(text, "CORRUPT") {
		faults = append(faults, etcdFault(etcdDataCorrupt, "", "etcd has the CORRUPT alarm: its members hold different data", text))
	}
	return faults
}

func etcdFault(problem model.ProblemName, subject, summary, text string) model.Symptom {
	return model.Symptom{
		Problem: problem, Subject: subject, Summary: summary, Weight: model.Proof, Unexpected: true, Evidence: []model.Evidence{evidence(text)},
	}
}
