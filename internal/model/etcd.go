package model

import "strings"

// CountEtcdMembers counts the names in etcd's --initial-cluster, which has the
// form NAME=URL,NAME=URL. One name may have several URLs.
func CountEtcdMembers(initialCluster string) int {
	names := map[string]bool{}
	for entry := range strings.SplitSeq(initialCluster, ",") {
		if name, _, ok := strings.Cut(entry, "="); ok {
			names[name] = true
		}
	}
	return len(names)
}
