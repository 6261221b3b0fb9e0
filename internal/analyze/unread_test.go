package analyze

import (
	"archive/tar"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	readOnly   = "EXT4-fs (vda1): Remounting filesystem read-only\n"
	picture    = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x00\x00\x00\x01\x00\x08\x06\x00"
	configMap  = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  resourceVersion: \"12\"\n"
	kubeconfig = "apiVersion: v1\nkind: Config\nclusters: []\n"
	// podLogs is the directory of a node's API server's logs.
	podLogs = "var/log/pods/kube-system_kube-apiserver-master-0_0b9e7c1a-52d4/kube-apiserver/"
)

func healthy(form func(entry) string) string { return render(outage()[:4], form) }

func nodeWith(condition string) string {
	return "apiVersion: v1\nkind: Node\nmetadata:\n  name: oak\nstatus:\n  conditions:\n  - {" + condition + ", lastTransitionTime: \"2024-03-05T09:00:00Z\"}\n"
}

// incomplete wants exactly one file to be named, for the reason.
func incomplete(t *testing.T, got model.Report, file, reason string) {
	t.Helper()
	mentions(t, got.Input.Warnings, reason)
	for _, warning := range got.Input.Warnings {
		if !strings.Contains(warning, file+": ") {
			t.Errorf("%q is not about %s", warning, file)
		}
	}
}

func TestWhatCouldHoldAFaultIsNamed(t *testing.T) {
	const fault, object = "looks like a fault", "is part of a cluster object"
	broken, filler := render(outage(), iso), strings.Repeat("# a line of no interest\n", 9000)
	long := strings.Repeat(healthy(iso), 1000)
	fragment := strings.Replace(cri(outage()[0]), " F ", " P ", 1) + strings.Repeat("x", 16<<10) + "\n"
	for name, test := range map[string]struct{ file, content, reason string }{
		"no times":                 {"console.txt", "hello\n" + readOnly, "line 2 looks like a fault"},
		"a long preamble":          {"capture", "hello\n" + filler + broken, "line 9006 " + fault},
		"an unknown export":        {"loki.json", `{"data":{"values":[["1709632800000000000","nf_conntrack: table full, dropping packet"]]}}`, "looks like a fault"},
		"bare lines in a journal":  {"b.log", long + readOnly, "line 4001 looks like a fault"},
		"YAML after a log":         {"b.log", long + nodesYAML + long, "line 4004 " + object},
		"JSON after a log":         {"b.log", healthy(bare) + podsJSON, object},
		"ps after a log":           {"b.log", healthy(short) + psListing, "line 6 is part of a list of processes"},
		"an object after prose":    {"mail.txt", "Here it is:\n" + nodesYAML, object},
		"an object far down":       {"all.yaml", kubeconfig + strings.Repeat(filler, 1+largestStoredObject/len(filler)) + "---\n" + nodesYAML, object},
		"a log after an object":    {"cm.yaml", configMap + broken, fault},
		"a log after settings":     {"etc.txt", kubeconfig + broken, fault},
		"a log after JSON":         {"out.txt", "{\n  \"a\": 1\n}\n" + broken, fault},
		"a log after an export":    {"b.export", healthy(export) + broken, fault},
		"a log after ps":           {"out.txt", "  PID COMMAND\n" + strings.Repeat("    1 init\n", 4000) + broken, fault},
		"a log after a code block": {"ticket.md", "```\n" + configMap + "```\n" + broken, fault},
		"get nodes":                {"nodes.txt", "NAME   STATUS     ROLES\noak    NotReady   master\n", "line 2 is kubectl's text about a node"},
		"describe node":            {"oak.txt", "Name: oak\nConditions:\n  DiskPressure   True    Tue, 05 Mar 2024 10:00:00 +0000\n", "about a node"},
		"get pods":                 {"pods.txt", "kube-system   etcd-oak   0/1   CrashLoopBackOff   9   1h\n", "in a crash loop"},
		"get operators":            {"co.txt", "etcd   4.15.2   True   False   True   1h\n", "about an operator"},
		"a report":                 {"out.json", "{\n  \"version\": 1,\n  \"findings\": [\n    {\n      \"problem\": \"DiskFull\",\n", "is a finding"},
		"7-Zip":                    {"logs.7z", "7z\xbc\xaf\x27\x1c\x00\x04", "packed with 7-Zip"},
		"lz4":                      {"logs", "\x04\x22\x4d\x18\x64\x40", "packed with lz4"},
		"a journal without a head": {"system.journal", picture, "named like a log"},
		"half an archive":          {"logs.tar.gz.002", picture, "or an archive"},
		"a journal of zeros":       {"system.journal", strings.Repeat("\x00", 4096), "named like a log"},
		"a failed download":        {"kubelet.log", "Error from server (Forbidden): nodes is forbidden\n", "named like a log of the node"},
		"a cut entry":              {"b.json", healthy(journalJSON) + journalJSON(outage()[5])[:80], "damaged or too large to read: 1"},
		"entries run together":     {"b.export", strings.ReplaceAll(render(outage()[14:18], export), "\n\n", "\n"), "damaged or too large to read: 3"},
		"the end of a long message": {
			podLogs + "0.log", strings.Repeat(fragment, 5) + cri(outage()[5]) + "\n", "damaged or too large to read: 1",
		},
		"an earlier ps":               {"ps.txt", psListing + "  PID COMMAND\n    1 init\n", "an earlier one shows a fault"},
		"a large manifest":            {"etcd.yaml", etcdManifest + "#" + strings.Repeat("x", manifest.MaxSize), "over the limit"},
		"a manifest of no kind":       {"etcd.yaml", strings.Replace(etcdManifest, "kind: Pod", "kind: pod", 1), "not `kind: Pod`"},
		"not ready":                   {"n.yaml", nodeWith(`type: Ready, status: "False", message: gremlins`), "the Node oak at line 1 is not ready"},
		"another monitor's condition": {"n.yaml", nodeWith(`type: KernelDeadlock, status: "True"`), "KernelDeadlock=True"},
		"a mistyped field":            {"n.json", `{"kind":"Node","metadata":{"name":"oak"},"status":{"conditions":{}}}`, "wrong type in status"},
		"an event without a time": {
			"e.json", `{"kind":"Event","type":"Warning","reason":"Evicted","involvedObject":{"kind":"Pod","name":"a"}}`, "has no time",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := tree{"a.log": healthy(iso), test.file: test.content}
			incomplete(t, files.analyze(t, Options{}), test.file, test.reason)
			incomplete(t, analyzeText(t, gzipped(files.tarred())), test.file, test.reason)
		})
	}
}

func TestWhatCannotHoldAFaultLeavesTheVerdictAlone(t *testing.T) {
	application := "var/log/pods/shop_cart-0_0b9e7c1a-52d4/cart/"
	files := tree{
		"var/log/syslog":                         "$ grep 'nf_conntrack: table full, dropping packet' syslog\n" + healthy(short),
		"shot.png":                               picture,
		"kubelet":                                "\x7fELF\x02\x01\x01\x00\x00\x03\x00\x01\x00" + readOnly,
		"var/log/wtmp":                           picture,
		"var/log/crio.log":                       "-- No entries --\n",
		"var/log/kubelet.log":                    "",
		"var/log/dmesg":                          "eth0: link up\n",
		"var/log/install.log":                    "done\n",
		"README.md":                              "These are the logs of Tuesday.\n",
		"kernel-monitor.json":                    "{\n  \"rules\": [{\"pattern\": \"nf_conntrack: table full, dropping packet\"}]\n}\n",
		"check.sh":                               "grep '" + readOnly,
		"nodes.txt":                              "NAME   STATUS   ROLES\noak    Ready    master\n",
		"co.txt":                                 "etcd   4.15.2   True   False   False   1h\n",
		"out.json":                               `{"version": 1, "verdict": "ok", "findings": []}`,
		"cm.yaml":                                configMap + "data:\n  old: |\n    " + iso(outage()[5]) + "\n",
		"node.yaml":                              nodeWith(`type: Ready, status: "True"`),
		"deployment.yaml":                        "apiVersion: apps/v1\nkind: Deployment\nspec:\n  template:\n    spec:\n      containers:\n      - image: a\n",
		"etc/kubernetes/kubelet.conf":            kubeconfig,
		"etc/kubernetes/manifests/.etcd.swp":     picture,
		"etc/kubernetes/manifests/old/a.yaml":    etcdManifest,
		"etc/node-problem-detector/rules.json":   `{"pattern": "` + readOnly,
		"usr/share/doc/ext4/errors.txt":          readOnly,
		application + "0.log":                    healthy(cri) + strings.Repeat("x", 5<<20) + "\n" + readOnly + nodesYAML,
		application + "0.log.20240305-100100.gz": gzipped(render(outage(), cri))[:200],
	}
	for _, got := range []model.Report{files.analyze(t, Options{}), analyzeText(t, files.tarred())} {
		equal(t, "warnings", got.Input.Warnings, nil)
		equal(t, "findings", outline(got), nil)
	}
	ignoring := Options{Ignore: []model.Ignore{{Key: model.Key{Problem: "FilesystemReadOnly"}}}}
	equal(t, "ignored", tree{"a.log": healthy(iso), "console.txt": readOnly}.analyze(t, ignoring).Input.Warnings, nil)
	ticket := mishaps()["ticket"](render(outage(), iso))
	equal(t, "prose that repeats a finding", analyzeText(t, ticket).Input.Warnings, nil)
}

func TestLinks(t *testing.T) {
	const container = "var/log/containers/kube-apiserver-master-0_kube-system_kube-apiserver-"
	for name, test := range map[string]struct {
		link, target string
		isLoss       bool
	}{
		"to a log elsewhere":       {"n1/kubelet.log", "/gone/kubelet.log", true},
		"to a directory elsewhere": {"n1", "../gone", true},
		"to the same path":         {"var/log/kubelet.log", "/var/log/kubelet.log", true},
		"to Docker's log":          {podLogs + "1.log", "/var/lib/docker/containers/a/a-json.log", true},
		"among manifests":          {"etc/kubernetes/manifests/etcd.yaml", "/gone/etcd.yaml", true},
		"the manifest directory":   {"etc/kubernetes/manifests", "/gone", true},
		"within the input":         {"n1/kubelet.log", "../" + podLogs + "0.log", false},
		"within the copied host":   {container + strings.Repeat("a", 64) + ".log", "/" + podLogs + "0.log", false},
		"to a directory within":    {"n1/logs", "../var/log", false},
		"of the system":            {"etc/systemd/system/syslog.service", "/lib/systemd/system/rsyslog.service", false},
		"to a picture":             {"n1/shot.png", "/gone/shot.png", false},
		"to nothing":               {"var/log/old.log", "/dev/null", false},
	} {
		t.Run(name, func(t *testing.T) {
			files := tree{podLogs + "0.log": healthy(cri)}
			root := files.write(t)
			link := filepath.Join(root, test.link)
			if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(test.target, link)); err != nil {
				t.Fatal(err)
			}
			archive := tarOf(&tar.Header{Name: test.link, Typeflag: tar.TypeSymlink, Linkname: test.target}) + files.tarred()
			for _, got := range []model.Report{run(t, Options{Paths: []string{root}}), analyzeText(t, archive)} {
				if test.isLoss {
					incomplete(t, got, test.link, "a link to "+test.target)
				} else {
					equal(t, "warnings", got.Input.Warnings, nil)
				}
			}
		})
	}
}

func tarOf(header *tar.Header) string {
	var packed strings.Builder
	writer := tar.NewWriter(&packed)
	_ = writer.WriteHeader(header)
	_ = writer.Close()
	return packed.String()
}

func TestAHardLinkMattersOnlyAmongManifests(t *testing.T) {
	const original = "etc/kubernetes/manifests/etcd.yaml"
	archive := tree{"var/log/syslog": healthy(short), original: etcdManifest}.tarred() +
		tarOf(&tar.Header{Name: "logs/kubelet.log", Typeflag: tar.TypeLink, Linkname: "./var/log/syslog"}) +
		tarOf(&tar.Header{Name: original + ".bak", Typeflag: tar.TypeLink, Linkname: original})
	incomplete(t, analyzeText(t, archive), "etcd.yaml.bak", "a link")
}

func TestFilesThatCannotBeOpened(t *testing.T) {
	root := tree{"var/log/syslog": healthy(short)}.write(t)
	if err := errors.Join(syscall.Mkfifo(filepath.Join(root, "initctl"), 0o600), syscall.Mkfifo(filepath.Join(root, "b.log"), 0o600)); err != nil {
		t.Fatal(err)
	}
	incomplete(t, run(t, Options{Paths: []string{root}}), "b.log", "not a regular file")

	// Not even root can open a socket.
	socket := filepath.Join(root, "output")
	if err := syscall.Mknod(socket, syscall.S_IFSOCK|0o600, 0); err != nil {
		t.Skip(err)
	}
	incomplete(t, run(t, Options{Paths: []string{filepath.Join(root, "var"), socket}}), "output", "")
}

func TestManifestsInAnUnusualStaticPodPath(t *testing.T) {
	files := tree{"var/log/syslog": healthy(short), "etc/kubernetes/pods/etcd.yaml": etcdManifest, "etc/kubernetes/saved/a.yaml": etcdManifest}
	equal(t, "warnings", files.analyze(t, Options{}).Input.Warnings, nil)
	files["var/lib/kubelet/config.yaml"] = "kind: KubeletConfiguration\nstaticPodPath: /etc/kubernetes/pods/\n"
	incomplete(t, files.analyze(t, Options{}), "pods/etcd.yaml", "staticPodPath")
}

func TestManifestsBeyondTheLimitAreNamed(t *testing.T) {
	g, document := newGathering(Options{}), manifest.Decode([]byte(etcdManifest))
	g.manifestBytes = maxManifestBytes
	g.addManifest(manifestFile{File: manifest.File{Document: document}, path: "etcd.yaml", isPod: true}, layout.Place{})
	mentions(t, g.input.Warnings, "etcd.yaml: not examined")
}

func TestRetypedInputIsRead(t *testing.T) {
	full := nodeWith(`type: DiskPressure, status: "True"`)
	for _, change := range [][2]string{{`"True"`, "True"}, {`"True"`, `"true"`}, {"Node", "NODE"}, {"Node", "Ｎｏｄｅ"}} {
		find(t, analyzeText(t, strings.Replace(full, change[0], change[1], 1)), "DiskFull")
	}
	find(t, analyzeText(t, strings.ReplaceAll(render(outage(), export), "\n", " \n")), "APIServerTimeout")
}

func TestALogThatBeginsWithJunkIsRead(t *testing.T) {
	find(t, tree{"out": strings.Repeat("\x01\x02\xfe", 200) + "\n" + render(outage(), iso)}.analyze(t, Options{}), "APIServerTimeout")
}

func TestBundleHidesNothing(t *testing.T) {
	index := func(state model.SourceState) string {
		return fmt.Sprintf(`{"bundle_version": 1, "report": {"version": 1, "node": "oak", "time": "2024-03-05T10:00:00Z", `+
			`"sources": [{"name": "journal", "state": %q}]}}`, state)
	}
	broken := render(outage(), iso)
	whole := tree{bundle.Index: index(model.SourceOK), bundle.Directory + "journal.log": healthy(iso)}
	whole[bundle.Directory+"files/var/log/syslog"] = broken
	got := whole.analyze(t, Options{})
	equal(t, "warnings", got.Input.Warnings, nil)
	equal(t, "findings beside the agent's", outline(got), nil)
	whole[bundle.Directory+"kubelet.log"] = broken
	find(t, whole.analyze(t, Options{}), "APIServerTimeout")

	incomplete(t, tree{"a.log": healthy(iso), bundle.Directory + "journal.log": broken}.analyze(t, Options{}), "nodediag-bundle", "without its bundle.json")
	incomplete(t, tree{"a.log": healthy(iso), bundle.Index: ""}.analyze(t, Options{}), "bundle.json", "")
	incomplete(t, tree{bundle.Index: index(model.SourceAbsent)}.analyze(t, Options{}), "bundle.json", "nothing has been looked at on oak")
}
