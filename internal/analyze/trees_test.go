package analyze

import (
	"archive/tar"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"sigs.k8s.io/yaml"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	etcdManifest = `apiVersion: v1
kind: Pod
metadata:
  name: etcd
  namespace: kube-system
spec:
  containers:
  - name: etcd
    image: etcd
    command: [etcd, --data-dir=/var/lib/etcd]
`
	nodesYAML = `apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: master-0.example.com
    annotations:
      machineconfiguration.openshift.io/state: Degraded
      machineconfiguration.openshift.io/reason: content mismatch
  status:
    conditions:
    - {type: Ready, status: "True", lastHeartbeatTime: "2024-03-05T10:06:00Z"}
- apiVersion: v1
  kind: Node
  metadata:
    name: worker-1.example.com
  status:
    conditions:
    - type: Ready
      status: Unknown
      message: Kubelet stopped posting node status.
      lastTransitionTime: "2024-03-05T09:00:00Z"
kind: List
`
	podsJSON = `{"apiVersion": "v1", "items": [
{"kind": "Pod", "metadata": {"namespace": "openshift-sdn", "name": "sdn-x7", "uid": "0b9e-7c1a"}, "spec": {"nodeName": "worker-1.example.com"},
 "status": {"startTime": "2024-03-05T08:00:00Z", "containerStatuses": [{"name": "sdn", "restartCount": 16,
  "state": {"waiting": {"reason": "CrashLoopBackOff"}},
  "lastState": {"terminated": {"exitCode": 1, "reason": "Error", "startedAt": "2024-03-05T10:01:00Z", "finishedAt": "2024-03-05T10:01:05Z"}}}]}},
{"kind": "Pod", "metadata": {"namespace": "openshift-machine-config-operator", "name": "machine-config-daemon-g8"}, "spec": {"nodeName": "worker-1.example.com"}}
], "kind": "List"}
`
	operatorJSON = `{"apiVersion": "config.openshift.io/v1", "kind": "ClusterOperator", "metadata": {"name": "kube-apiserver"}, "status": {"conditions": [
{"type": "Failing", "status": "True", "lastTransitionTime": "2024-03-05T09:30:00Z", "reason": "NodeInstallerFailing",
 "message": "NodeInstallerFailing: 0 nodes are failing on revision 6:\nNodeInstallerFailing: static pod has been installed, but is not ready"}]}}`
	psListing = "  PID  PPID STAT TIME COMMAND\n16220  7120 Z    0:00  \\_ [runc] <defunct>\n17440  8340 Z    0:00  \\_ [runc] <defunct>\n"
	degraded  = "E0305 10:03:00.000000    2391 writer.go:226] Marking Degraded due to: failed to apply\n"
)

func gzipped(text string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func (files tree) tarred() string {
	var packed strings.Builder
	writer := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))})
		_, _ = writer.Write([]byte(files[name]))
	}
	_ = writer.Close()
	return packed.String()
}

func places(got model.Report) []string {
	var list []string
	for _, finding := range got.Findings {
		list = append(list, string(finding.Problem)+" on "+finding.Node)
	}
	slices.Sort(list)
	return list
}

func TestOpenShiftTrees(t *testing.T) {
	toYAML := func(text string) string {
		converted, _ := yaml.JSONToYAML([]byte(text))
		return string(converted)
	}
	nodesJSON, _ := yaml.YAMLToJSON([]byte(nodesYAML))
	const image, daemon = "must-gather.local.1/quay-io-sha256-ab/", "machine-config-daemon"
	for name, files := range map[string]tree{
		"must-gather": {
			image + "cluster-scoped-resources/core/nodes.yaml":                                                                           nodesYAML,
			image + "cluster-scoped-resources/config.openshift.io/clusteroperators/operator.yaml":                                        "---\n" + toYAML(operatorJSON),
			image + "namespaces/openshift-sdn/core/pods.yaml":                                                                            toYAML(podsJSON),
			image + "namespaces/openshift-sdn/pods/sdn-x7/sdn-x7.yaml":                                                                   toYAML(podsJSON),
			image + "host_service_logs/masters/kubelet_service.log":                                                                      render(outage(), short),
			image + "nodes/master-0.example.com/master-0.example.com_logs_kubelet.gz":                                                    gzipped(render(outage(), short)),
			image + "namespaces/openshift-machine-config-operator/pods/" + daemon + "-g8/" + daemon + "/" + daemon + "/logs/current.log": "2024-03-05T10:03:00.000000001Z " + degraded,
			image + "namespaces/shop/pods/cart-0/cart/cart/logs/current.log":                                                             render(outage(), bare),
		},
		"gather-extra": {
			"nodes.json": string(nodesJSON), "pods.json": podsJSON, "events.json": "",
			"clusteroperators.json":                 `{"items": [` + operatorJSON + `]}`,
			"nodes/master-0.example.com/journal":    gzipped(render(outage(), short)),
			"pods/shop_cart-0_cart_previous.log.gz": gzipped(render(outage(), bare)),
			"pods/openshift-machine-config-operator_" + daemon + "-g8_" + daemon + ".log.gz": gzipped(degraded),
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := files.analyze(t, Options{Now: began.AddDate(3, 0, 0)})
			equal(t, "findings", places(got), []string{
				"APIServerTimeout on master-0.example.com", "ClusterOperatorDegraded on cluster", "ContainerCrashLoop on worker-1.example.com",
				"MachineConfigDegraded on master-0.example.com", "MachineConfigDegraded on worker-1.example.com",
				"NodeHeartbeatFailing on master-0.example.com", "NodeHeartbeatFailing on worker-1.example.com", "StaticPodInstallerFailing on cluster",
			})
			timeouts, installer, operator := find(t, got, "APIServerTimeout"), find(t, got, "StaticPodInstallerFailing"), find(t, got, "ClusterOperatorDegraded")
			equal(t, "timeouts", []int{timeouts.Count, timeouts.Since.Year()}, []int{12, 2024})
			equal(t, "crash loop", find(t, got, "ContainerCrashLoop").Count, 1)
			equal(t, "the operator's cause", operator.CausedBy, &installer.ID)
			if !strings.Contains(installer.Summary, "at least one node") || strings.Contains(operator.Summary, "0 nodes") || !operator.Active() {
				t.Errorf("the miscount is repeated, or the operator has recovered: %+v, %+v", installer, operator)
			}
			equal(t, "as an archive", outline(analyzeText(t, gzipped(files.tarred()))), outline(got))
			find(t, files.analyze(t, Options{Since: began.Add(time.Hour)}), "ClusterOperatorDegraded")
		})
	}
}

func TestPastedObjects(t *testing.T) {
	for _, object := range []string{nodesYAML, podsJSON} {
		want := outline(analyzeText(t, object))
		for name, text := range map[string]string{
			"prompts":       "$ oc get all -o yaml\n" + object + "$ \n",
			"fences":        "```yaml\n" + object + "```\n",
			"ticket":        "We see this: " + strings.Repeat("a long line ", 500) + "\n\n```\n$ oc get all\n" + object + "```\nAny idea: what next?\n",
			"prompt, fence": "$ oc get all\n{code}\n" + object + "{code}\n",
			"colours":       eachLine(object, func(_ int, line string) string { return "\x1b[1;39m" + line + "\x1b[0m" }),
			"UTF-16":        mishaps()["UTF-16"](object),
		} {
			got := analyzeText(t, text)
			equal(t, name, outline(got), want)
			equal(t, name+": warnings", got.Input.Warnings, nil)
		}
	}
	ticket := "Our manifest:\n```\n" + etcdManifest + "```\n"
	equal(t, "a manifest in a ticket", places(analyzeText(t, ticket)), nil)
	find(t, analyzeText(t, ticket+"And the log:\n```\n"+render(outage(), iso)+"```\n"), "APIServerTimeout")
}

func TestWhatKubectlPrintsIsNoBrokenManifest(t *testing.T) {
	for name, text := range map[string]string{
		"describe":         "Name: cart-0\nMessage: containers with unready status: [cart]\nEvents:\n  Normal Pulled Container image is present\n",
		"get, with stderr": "Warning: this version is deprecated\n" + etcdManifest + "status:\n  phase: Running\n",
	} {
		if got, err := try(t, Options{Paths: []string{"-"}, Stdin: strings.NewReader(text)}); !errors.Is(err, ErrNothingUnderstood) {
			t.Errorf("%s gave %q and %v, want nothing understood", name, outline(got), err)
		}
	}
}

func TestObjectsTimesInOtherSpellings(t *testing.T) {
	for _, spelling := range []string{`2024-03-05 09:00:00+00:00`, `"2024-03-05 09:00:00Z"`, `"2024-03-05T10:00:00+0100"`} {
		got := analyzeText(t, strings.Replace(nodesYAML, `"2024-03-05T09:00:00Z"`, spelling, 1))
		equal(t, spelling, find(t, got, "NodeHeartbeatFailing").Since, began.Add(-time.Hour))
	}
}

func TestSosreport(t *testing.T) {
	const root = "sosreport-master-0-2024/"
	got := tree{
		root + "sos_commands/logs/journalctl_--no-pager":                                       render(outage(), short),
		root + "sos_commands/openshift/journalctl_--no-pager_--unit_kubelet":                   render(outage(), short),
		root + "sos_commands/process/ps_auxwww":                                                psListing,
		root + "var/log/oauth-apiserver/termination.log":                                       render(outage()[:2], bare),
		root + "var/log/openshift-apiserver/termination.log":                                   render(outage()[:2], bare),
		root + "etc/kubernetes/manifests/etcd.yaml":                                            etcdManifest,
		root + "etc/kubernetes/manifests/etcd.yaml.bak":                                        etcdManifest,
		root + "etc/kubernetes/manifests/saved/broken.yaml":                                    etcdManifest + "  bad: [",
		root + "etc/kubernetes/static-pod-resources/etcd-pod-3/etcd-pod.yaml":                  etcdManifest + "  bad: [",
		root + "etc/machine-config-daemon/orig/etc/kubernetes/manifests/etcd.yaml.mcdorig":     etcdManifest,
		root + "sos_commands/kubernetes/pods/kubectl_--namespace_shop_logs_kubelet-watcher-x7": render(later(time.Hour, outage()), bare),
		root + "var/log/anaconda/dnf.log":                                                      "2021-01-05 10:00:00 INFO installed\n",
		root + "etc/kubernetes/kubelet.conf":                                                   "apiVersion: v1\nkind: Config\n",
	}.analyze(t, Options{})
	equal(t, "findings", places(got), []string{
		"APIServerTimeout on master-0", "ExecProcessLeak on master-0", "NodeHeartbeatFailing on master-0",
		"StaticPodDuplicate on master-0", "StaticPodStrayFile on master-0",
	})
	equal(t, "nodes", got.Input.Nodes, []string{"master-0"})
	equal(t, "start", got.Input.From, began)
	equal(t, "stray", find(t, got, "StaticPodStrayFile").Subject, "/etc/kubernetes/manifests/etcd.yaml.bak")
	equal(t, "timeouts", find(t, got, "APIServerTimeout").Count, 12)
}

func TestManifestsBeforeTheyArePutInPlace(t *testing.T) {
	split := strings.Replace(etcdManifest, "--data-dir=", "--data-dir, =", 1)
	root := tree{
		"good.yaml": etcdManifest, "split.yaml": split, "broken.yaml": etcdManifest + "  bad: [", "fenced.yaml": "```\n" + etcdManifest + "```\n",
		"prompt.yaml": "[root@oak ~]# cat etcd.yaml\n" + etcdManifest,
		"policy.yaml": "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: []\n",
		"new/a.yaml":  etcdManifest, "new/b.yaml": etcdManifest, "new/README.md": "Copy these.\n",
	}.write(t)
	for name, want := range map[string][]string{
		"good.yaml": nil, "split.yaml": {"StaticPodBadCommand on unknown"}, "new": {"StaticPodDuplicate on unknown"},
		"prompt.yaml": {"StaticPodInvalid on unknown"},
		"broken.yaml": {"StaticPodInvalid on unknown"}, "fenced.yaml": {"StaticPodInvalid on unknown"}, "policy.yaml": {"StaticPodInvalid on unknown"},
	} {
		equal(t, name, places(run(t, Options{Paths: []string{filepath.Join(root, name)}})), want)
	}
	ticket := tree{"etcd.yaml": etcdManifest, "kubeadm.yaml": "kind: ClusterConfiguration\n", "kubelet.log": render(outage()[:3], iso)}
	equal(t, "attachments", places(ticket.analyze(t, Options{})), nil)
	equal(t, "piped", places(analyzeText(t, split)), []string{"StaticPodBadCommand on unknown"})
}

func TestNodeNames(t *testing.T) {
	quiet := func(host string, form func(entry) string) string { return render(onHost(host, outage()[:3]), form) }
	nameless, etcd := quiet("", bare), "2024-03-05 10:00:00.000000 I | mvcc: store.index: compact 1\n"
	podLog := func(node string) string {
		return "var/log/pods/kube-system_etcd-" + node + "_" + strings.Repeat("a", 32) + "/etcd/0.log"
	}
	for name, test := range map[string]struct {
		files tree
		want  string
	}{
		"none":                 {tree{"kubelet.log": nameless, "etcd.log": etcd}, "unknown"},
		"beside a journal":     {tree{"journal": quiet("oak", short), "etcd.log": etcd, "etc/kubernetes/manifests/etcd.yaml": etcdManifest}, "oak"},
		"folders by kind":      {tree{"host/journal": quiet("oak", short), "pods/etcd.log": etcd, "manifests/etcd.yaml": etcdManifest}, "oak"},
		"from a static pod":    {tree{"kubelet.log": nameless, podLog("oak"): quiet("", cri)}, "oak"},
		"from the kubelet":     {tree{"kubelet.log": render(outage(), bare), "etcd.log": etcd}, "master-0"},
		"short and full":       {tree{"a/journal": quiet("Oak", short), "b/" + podLog("oak.example.com"): quiet("", cri)}, "oak.example.com"},
		"host and node differ": {tree{"journal": quiet("vm7", short), podLog("10.0.0.7"): quiet("", cri)}, "10.0.0.7"},
		"localhost at boot":    {tree{"journal": quiet("localhost", short) + quiet("oak", short)}, "oak"},
		"one name claimed twice": {
			tree{"journal": render(outage(), short) + render(each(outage(), func(e *entry) { e.host = "elm" }), short)}, "elm master-0",
		},
		"the kubelet links them": {
			tree{"a/journal": render(each(outage(), func(e *entry) { e.host = "vm7" }), short), "b/" + podLog("master-0"): quiet("", cri)}, "master-0",
		},
		"two domains":          {tree{"journal": quiet("oak.a.example", short) + quiet("oak.b.example", short)}, "oak.a.example oak.b.example"},
		"another node's pod":   {tree{"journal": quiet("master-0", short), podLog("master-1"): quiet("", cri)}, "master-0 master-1"},
		"a folder each":        {tree{"oak/kubelet.log": nameless, "elm/kubelet.log": quiet("elm", short)}, "elm oak"},
		"named like nodes":     {tree{"cp-1/kubelet.log": nameless, "cp-2/logs/etcd.log": etcd}, "cp-1 cp-2"},
		"a file each":          {tree{"etcd-master-0.log": etcd, "etcd-master-1.log": etcd}, "master-0 master-1"},
		"rotations":            {tree{"kubelet.log": nameless, "kubelet.log.1": nameless, "kubelet-previous.log": nameless}, "unknown"},
		"known in a file name": {tree{"journal": quiet("oak", short) + quiet("elm", short), "oak-etcd.log": etcd}, "elm oak"},
		"any folder of nodes":  {tree{"nodes/all/journal": quiet("oak", short) + quiet("elm", short)}, "elm oak"},
		"node-logs --path":     {tree{"out.log": eachLine(nameless, func(n int, line string) string { return []string{"oak ", "elm "}[n%2] + line })}, "elm oak"},
		"kubectl --prefix": {
			tree{"out.log": "[pod/etcd-oak/etcd] " + etcd + "[pod/etcd-elm/etcd] " + etcd}, "elm oak",
		},
		"a host that was renamed": {tree{
			"var/log/syslog": quiet("oak", short), "var/log/kern.log": quiet("oak", short), "var/log/old.log": quiet("ubuntu", short),
			"var/log/kubelet.log": nameless,
		}, "oak ubuntu"},
		"grep -r": {tree{"out.log": "oak/etcd.log:" + etcd + "elm/etcd.log:" + etcd}, "elm oak"},
	} {
		equal(t, name, strings.Join(test.files.analyze(t, Options{}).Input.Nodes, " "), test.want)
	}
}

func TestNumberedLogsAreStartsUnlessTheyAreExcerpts(t *testing.T) {
	saying := func(text string, entries []entry) string {
		entries[0].text = text
		return render(entries, cri)
	}
	for name, test := range map[string]struct {
		logs tree
		want []string
	}{
		"start-up lines":  {tree{"1.log": saying("server.go:1] Version: v1.34.3", outage())}, []string{"10:00:00"}},
		"an excerpt":      {tree{"3.log": render(outage(), cri)}, nil},
		"only its end":    {tree{"3.log": saying("main.go:1] received signal; shutting down", outage()[:2])}, nil},
		"a brief run":     {tree{"3.log": render(outage()[:2], cri)}, []string{"10:00:00"}},
		"after the last":  {tree{"2.log": render(outage()[:20], cri), "3.log": render(outage()[20:], cri)}, []string{"10:03:20"}},
		"oldest rotation": {tree{"3.log": render(outage()[38:], cri), "3.log.20240305-100100.gz": gzipped(saying("Starting", outage()[2:38]))}, []string{"10:00:20"}},
	} {
		files := tree{}
		for log, content := range test.logs {
			files["var/log/pods/shop_cart-0_0b9e7c1a-52d4/cart/"+log] = content
		}
		got := files.analyze(t, Options{})
		var starts []string
		for _, event := range got.Events {
			starts = append(starts, event.Time.Format(time.TimeOnly))
		}
		equal(t, name, starts, test.want)
		equal(t, "an application's own errors", outline(got), nil)
	}
}

func TestTruncatedArchiveGivesWhatCameBefore(t *testing.T) {
	long := slices.Concat(outage(), later(time.Hour, outage()), later(2*time.Hour, outage()))
	archive := tree{"a/kubelet.log": render(long, iso), "b/etc/kubernetes/manifests/etcd.yaml": etcdManifest}.tarred()
	for name, damaged := range map[string]string{
		"tar":             archive[:len(archive)/2],
		"gzip":            gzipped(archive)[:len(gzipped(archive))*2/3],
		"inside manifest": archive[:len(strings.TrimRight(archive, "\x00"))-20],
	} {
		t.Run(name, func(t *testing.T) {
			got := analyzeText(t, damaged)
			mentions(t, outline(got), "APIServerTimeout on master-0 [127.0.0.1:6443] x12 from 2024-03-05 10:00:40")
			mentions(t, got.Input.Warnings, "truncated")
			if slices.Contains(places(got), "StaticPodInvalid on master-0") {
				t.Error("half a manifest was judged")
			}
		})
	}
}
