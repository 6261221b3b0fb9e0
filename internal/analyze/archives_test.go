package analyze

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	rendering "github.com/nodediag/nodediag/internal/render"
)

const (
	refusedLine = `%s node-1 kubelet[9]: E0305 %s.000000 9 controller.go:145] "Failed to ensure lease exists, will retry" ` +
		`err="Get \"https://localhost:6443/apis/coordination.k8s.io/v1/leases\": dial tcp 127.0.0.1:6443: connect: connection refused"` + "\n"
	calmLine = `%s node-1 kubelet[9]: I0305 %s.000000 9 kubelet.go:2400] "SyncLoop (housekeeping)"` + "\n"
)

var noon = time.Date(2024, 3, 5, 12, 0, 0, 0, time.UTC)

// every10s repeats a line from one minute after noon to another.
func every10s(line string, from, to int) string {
	var log strings.Builder
	for at := noon.Add(time.Duration(from) * time.Minute); !at.After(noon.Add(time.Duration(to) * time.Minute)); at = at.Add(10 * time.Second) {
		fmt.Fprintf(&log, line, at.Format("2006-01-02T15:04:05-0700"), at.Format(time.TimeOnly))
	}
	return log.String()
}

func minute(n int) string { return noon.Add(time.Duration(n) * time.Minute).Format(time.RFC3339) }

func installedAt(n int) string {
	return fmt.Sprintf(`{"kind":"ClusterVersion","metadata":{"name":"version","resourceVersion":"1"},"status":{"history":[`+
		`{"state":"Completed","startedTime":%q,"completionTime":%q}]}}`, minute(0), minute(n))
}

func withCondition(kind, name, condition, status string, since int) string {
	return fmt.Sprintf(`{"kind":%q,"metadata":{"name":%q},"status":{"conditions":[{"type":"Available","status":"True"},`+
		`{"type":%q,"status":%q,"lastTransitionTime":%q}]}}`, kind, name, condition, status, minute(since))
}

func readyAPIServer(since int) string {
	return fmt.Sprintf(`{"kind":"Pod","metadata":{"namespace":"kube-system","name":"kube-apiserver-node-1"},"spec":{"nodeName":"node-1"},`+
		`"status":{"conditions":[{"type":"Ready","status":"True","lastTransitionTime":%q}]}}`, minute(since))
}

func TestIsItStillBroken(t *testing.T) {
	outage, calm := every10s(refusedLine, 10, 15), every10s(calmLine, 16, 90)
	kernel := func(n int, text string) string { return minute(n)[:19] + "+0000 node-1 kernel: " + text + "\n" }
	readOnly := kernel(10, "EXT4-fs (sda1): Remounting filesystem read-only")
	operatorLog := "namespaces/openshift-dns-operator/pods/dns-operator-1/o/o/logs/current.log"
	degraded := minute(10) + ` I0305 12:10:00.000000 1 event.go:282] Status for clusteroperator/dns changed: Degraded changed from False to True ("no pods")` + "\n"
	for name, c := range map[string]struct {
		files    tree
		state    rendering.State
		sentence string
	}{
		"the log ends in the outage":     {tree{"kubelet.log": outage}, rendering.Broken, "Still broken"},
		"the log goes on without it":     {tree{"kubelet.log": outage + calm}, rendering.Recovered, "last seen at 2024-03-05 12:15:00"},
		"only other logs go on":          {tree{"kubelet.log": outage, "other.log": calm}, rendering.Unknown, "nothing shows that it is over"},
		"its pod has become ready since": {tree{"kubelet.log": outage, "other.log": calm, "pod.json": readyAPIServer(16)}, rendering.Recovered, "Recovered"},
		"its pod was ready only before":  {tree{"kubelet.log": outage, "pod.json": readyAPIServer(1)}, rendering.Broken, "Still broken"},
		"it was a part of the install":   {tree{"kubelet.log": outage + calm, "version.json": installedAt(30)}, rendering.Sound, ""},
		"it came after the install":      {tree{"kubelet.log": every10s(refusedLine, 50, 55) + calm, "version.json": installedAt(30)}, rendering.Recovered, "Recovered"},
		"the install left it behind": {
			tree{"kubelet.log": calm, "version.json": installedAt(30), "dns.json": withCondition("ClusterOperator", "dns", "Degraded", "True", 5)}, rendering.Broken, "Still",
		},
		"the operator's object is newer": {
			tree{operatorLog: degraded, "dns.json": withCondition("ClusterOperator", "dns", "Degraded", "False", 12)}, rendering.Recovered, "at 2024-03-05 12:12:00",
		},
		"a state outlasts silence":       {tree{"journal.log": readOnly + calm}, rendering.Broken, "Still broken"},
		"a state ends with its recovery": {tree{"journal.log": readOnly + kernel(12, "EXT4-fs (sda1): mounted filesystem with ordered data mode.") + calm}, rendering.Recovered, "at 2024-03-05 12:12:00"},
		"the data ends soon after": {
			tree{"journal.log": kernel(10, "Out of memory: Killed process 7 (java)") + every10s(calmLine, 11, 14)}, rendering.Unknown, "last seen at 2024-03-05 12:10:00",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := c.files.analyze(t, Options{Now: noon.AddDate(0, 1, 0)})
			if v := rendering.Judge(&got, rendering.Trees(&got)); v.State != c.state || !strings.Contains(v.Sentence, c.sentence) {
				t.Errorf("%s, %q; want %s, %q\n%s", v.State, v.Sentence, c.state, c.sentence, strings.Join(outline(got), "\n"))
			}
		})
	}
}

func TestAnOpenWarningComesBeforeAnEndedOutage(t *testing.T) {
	got := tree{
		"kubelet.log": every10s(refusedLine, 10, 15) + every10s(calmLine, 16, 90), "dns.json": withCondition("ClusterOperator", "dns", "Degraded", "True", 80),
	}.analyze(t, Options{})
	equal(t, "headline", rendering.Judge(&got, rendering.Trees(&got)).Headline, "ClusterOperatorDegraded on cluster")
}

func TestOnlyANestedArchiveIsHistory(t *testing.T) {
	var old bytes.Buffer
	archive := zip.NewWriter(&old)
	member, _ := archive.Create("kubelet.log")
	fmt.Fprint(member, every10s(refusedLine, 10, 15))
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	for place, want := range map[string]model.Severity{"sos/tmp/old.zip": model.Info, "old.zip": model.Critical} {
		got := tree{place: old.String(), "sos/var/log/messages": every10s(calmLine, 80, 90)}.analyze(t, Options{})
		equal(t, place, find(t, got, "APIServerRefused").Severity, want)
	}
}

const describedNode = `Name:               node-1
Roles:              <none>
CreationTimestamp:  Fri, 01 Mar 2024 11:43:35 +0200
Taints:             node.kubernetes.io/disk-pressure:NoSchedule
Conditions:
  Type             Status  LastHeartbeatTime                 LastTransitionTime                Reason                  Message
  ----             ------  -----------------                 ------------------                ------                  -------
  DiskPressure     True    Tue, 05 Mar 2024 14:30:00 +0200   Tue, 05 Mar 2024 14:10:00 +0200   KubeletHasDiskPressure  kubelet has disk pressure
  Ready            True    Tue, 05 Mar 2024 14:30:00 +0200   Fri, 01 Mar 2024 11:43:35 +0200   KubeletReady            kubelet is posting ready status
Events:
  Type     Reason     Age               From     Message
  Warning  SystemOOM  2m (x3 over 5m)   kubelet  System OOM encountered, victim process: java, pid: 7
`

func TestWhatPeopleSend(t *testing.T) {
	const quota = `{"level":"warn","ts":"2024-03-05T12:10:00.000000Z","caller":"etcdserver/util.go:123","msg":"failed to apply request","error":"etcdserver: no space"}` + "\n"
	const hung = "INFO: task etcd:2210 blocked for more than 122 seconds.\n"
	for name, c := range map[string]struct {
		files   tree
		problem model.ProblemName
		// where is the finding's node, and the source and line of its evidence.
		where string
	}{
		"describe node":         {tree{"node.txt": "$ kubectl describe node\n" + describedNode}, "DiskFull", "node-1 node.txt:2"},
		"describe node's event": {tree{"node.txt": describedNode}, "KernelOOMKill", "node-1 node.txt:1"},
		"minikube logs": {
			tree{"logs.txt": "==> kubelet <==\n" + every10s(calmLine, 0, 0) + "==> describe nodes <==\n" + describedNode + "\n==> etcd [0a1b2c] <==\n" + quota},
			"EtcdNoSpace", "node-1 logs.txt:18",
		},
		"a dump's folder": {
			tree{"kube-system/etcd-cp-0/logs.txt": "==== START logs for container etcd of pod kube-system/etcd-cp-0 ====\n" + quota}, "EtcdNoSpace",
			"cp-0 kube-system/etcd-cp-0/logs.txt:2",
		},
		"kmsg":           {tree{"kmsg": "6,1,0,-;Linux version 6.1.0\n SUBSYSTEM=cpu\n3,2,500000000,-,caller=T1;" + hung}, "KernelTaskHung", "unknown kmsg:3"},
		"talosctl dmesg": {tree{"out.txt": "192.0.2.7: kern:     err: [2024-03-05T12:10:00.1Z]: " + hung}, "KernelTaskHung", "192.0.2.7 out.txt:1"},
		"a Talos bundle with the API down": {
			tree{"192.0.2.7/service-logs/etcd.log": quota, "192.0.2.7/resources/nodenames.kubernetes.talos.dev.yaml": "metadata:\n    id: nodename\nspec:\n    nodename: cp-2\n"},
			"EtcdNoSpace", "cp-2 192.0.2.7/service-logs/etcd.log:1",
		},
		"Insights": {
			tree{"config/pod/openshift-etcd/logs/etcd-cp-1/etcd_current.log": quota}, "EtcdNoSpace", "cp-1 config/pod/openshift-etcd/logs/etcd-cp-1/etcd_current.log:1",
		},
		"troubleshoot.sh": {
			tree{"cluster-resources/pods/logs/kube-system/etcd-cp-1/etcd-previous.log": quota}, "EtcdNoSpace",
			"cp-1 cluster-resources/pods/logs/kube-system/etcd-cp-1/etcd-previous.log:1",
		},
		"an operator without a kind": {
			tree{"dns.json": `{"metadata":{"name":"dns"},"status":{"relatedObjects":[{}],"conditions":[{"type":"Degraded","status":"True","lastTransitionTime":"` + minute(0) + `"}]}}`},
			"ClusterOperatorDegraded", "cluster dns.json:1",
		},
		"a node with long annotations": {
			tree{"node.json": `{"kind":"Node","metadata":{"annotations":{"a":"` + strings.Repeat("x", 40<<10) + `"},"name":"node-1"},` +
				`"status":{"conditions":[{"type":"DiskPressure","status":"True","lastTransitionTime":"` + minute(0) + `"}]}}`},
			"DiskFull", "node-1 node.json:1",
		},
		"etcd's alarms": {tree{"etcd_info/alarm_list.json": `{"header":{"cluster_id":1},"alarms":[{"memberID":255,"alarm":1}]}`}, "EtcdNoSpace", "cluster etcd_info/alarm_list.json:0"},
		"etcd's health": {
			tree{"etcd_info/endpoint_health.json": `[{"endpoint":"https://192.0.2.1:2379","health":true},{"endpoint":"https://192.0.2.2:2379","health":true},` +
				`{"endpoint":"https://192.0.2.3:2379","health":false},{"endpoint":"unixs://192.0.2.1:0","health":false}]`},
			"EtcdMemberDown", "cluster etcd_info/endpoint_health.json:0",
		},
		"a folder for each node": {tree{"guava/etcd.log": quota, "quince/kubelet.log": every10s(calmLine, 0, 1)}, "EtcdNoSpace", "guava guava/etcd.log:1"},
		"a folder for each kind": {tree{"etcd/etcd.log": quota, "kubelet/kubelet.log": every10s(calmLine, 0, 1)}, "EtcdNoSpace", "node-1 etcd/etcd.log:1"},
	} {
		t.Run(name, func(t *testing.T) {
			got := c.files.analyze(t, Options{})
			f := find(t, got, c.problem)
			equal(t, "where", fmt.Sprintf("%s %s:%d", f.Node, f.Evidence[0].Source, f.Evidence[0].Line), c.where)
			equal(t, "unseen", got.Input.Warnings, nil)
			equal(t, "files", got.Input.Files, len(c.files))
		})
	}
}

func TestMailWrapsBetweenWords(t *testing.T) {
	log := every10s(refusedLine, 10, 15)
	for _, width := range []int{72, 78, 100} {
		for _, quote := range []string{"", "> "} {
			var mail strings.Builder
			for line := range strings.Lines(log) {
				row := quote
				for word := range strings.FieldsSeq(line) {
					if row != quote && len(row)+len(word) > width {
						mail.WriteString(strings.TrimSpace(row) + "\r\n")
						row = quote
					}
					row += word + " "
				}
				mail.WriteString(strings.TrimSpace(row) + "\r\n")
			}
			equal(t, fmt.Sprintf("at %d after %q", width, quote), outline(analyzeText(t, mail.String())), outline(analyzeText(t, log)))
		}
	}
}

func TestNothingIsDatedAfterItWasSaved(t *testing.T) {
	saved := noon.Add(30 * time.Minute)
	for name, stamp := range map[string]string{"a later month": "Jun  1 10:00:00", "a zone in the east": "Mar  5 21:20:00"} {
		root := tree{"a/kern.log": stamp + " a kernel: Out of memory: Killed process 7 (java)\n", "b/kubelet.log": every10s(calmLine, 0, 1)}.write(t)
		if err := os.Chtimes(filepath.Join(root, "a/kern.log"), saved, saved); err != nil {
			t.Fatal(err)
		}
		if since := find(t, run(t, Options{Paths: []string{root}, Now: saved.AddDate(1, 0, 0)}), "KernelOOMKill").Since; since.After(saved) {
			t.Errorf("%s: dated %s", name, since)
		}
	}
}
