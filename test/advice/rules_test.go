package advice

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// procedure is steps that a reader follows in order, and may leave after any.
type procedure struct {
	name string
	// Each step is prose with its commands in backquotes.
	steps []string
	// isManual is set for a page, which can say where and as whom to run a command.
	isManual bool
}

var (
	bundleCommand = regexp.MustCompile(`^sudo sh -c 'f=\$\(mktemp nodediag-XXXXXX\) && curl -fsS --unix-socket \S+ ` +
		`http://localhost/debug/bundle -o \$f && mv -nv \$f \$f\.tar\.gz'$`)

	// forbidden calls destroy what cannot be saved, or more than their target.
	forbidden = regexp.MustCompile(`^(sed (.* )?-i|(pkill|killall|dd|truncate|shred|tee) |kubeadm reset|nft flush|` +
		`ip6?tables (.* )?(-F|--flush)|conntrack -F|crictl rm[pi]? (.* )?(-a|--all)\b|etcdctl del)`)

	needsRoot = []string{"crictl", "journalctl", "kill", "nft", "iptables", "iptables-save", "sysctl", "conntrack", "kubeadm", "smartctl"}

	// savedBy pairs each call that destroys something with the call that must come before it.
	savedBy = []struct{ destroys, saves *regexp.Regexp }{
		{regexp.MustCompile(`^etcdctl .*\b(compact|compaction|defrag|member remove|alarm disarm)\b`), regexp.MustCompile(`^etcdctl snapshot save`)},
		{regexp.MustCompile(`^etcd(ctl|utl) .*snapshot restore|--cluster-reset`), regexp.MustCompile(`^cp .*/etcd`)},
		{regexp.MustCompile(`^journalctl .*--vacuum|^crictl rm`), regexp.MustCompile(`^curl .*/debug/bundle`)},
		{regexp.MustCompile(`^kubeadm certs renew`), regexp.MustCompile(`^cp .*/etc/kubernetes`)},
		{regexp.MustCompile(`^nft delete|^ip6?tables (.* )?-D`), regexp.MustCompile(`^(nft list ruleset|ip6?tables-save)`)},
		{regexp.MustCompile(`^(sudoedit|vim?|nano) `), regexp.MustCompile(`^install .*--backup=numbered`)},
	}
)

// faults lists the rules that the procedure breaks.
func (p procedure) faults() []string {
	var faults []string
	var earlier []call
	hasEtcdctl := false
	for _, step := range p.steps {
		spans := backquoted(step)
		for i, text := range spans {
			if slices.ContainsFunc(spans[:i], func(whole string) bool { return strings.Contains(whole, text) }) {
				continue // It points at a part of a command that has been checked.
			}
			blame := func(fault string) { faults = append(faults, fmt.Sprintf("`%s` %s", text, fault)) }
			var c command
			if err := c.parse(text, false); err != nil {
				// Names and messages stand in backquotes too.
				if strings.HasPrefix(text, "sudo") {
					blame("does not parse: " + err.Error())
				}
				continue
			}
			for _, fault := range c.fileFaults() {
				blame(fault)
			}
			hasEtcdctl = hasEtcdctl || slices.Contains(c.defines, "etcdctl")
			for _, call := range c.calls {
				if len(call.args) == 0 {
					continue
				}
				switch {
				case forbidden.MatchString(call.String()):
					blame("destroys what it cannot save")
				case call.isUnsaved(earlier):
					blame("comes before a step that saves")
				case call.program == "curl" && strings.Contains(call.String(), "/debug/bundle") && !bundleCommand.MatchString(text):
					blame("is not the usual command for a bundle")
				case p.isManual:
				case call.program == "nodediag" && !strings.Contains(step, "/debug/"):
					blame("needs the binary, which a DaemonSet node lacks")
				case call.program == "etcdctl" && !hasEtcdctl:
					blame("comes before a step that defines etcdctl")
				case slices.Contains(needsRoot, call.program) && !call.asRoot:
					blame("needs sudo")
				}
				earlier = append(earlier, call)
			}
		}
	}
	return faults
}

func (c call) isUnsaved(earlier []call) bool {
	for _, rule := range savedBy {
		saves := func(e call) bool { return rule.saves.MatchString(e.String()) }
		if rule.destroys.MatchString(c.String()) && !slices.ContainsFunc(earlier, saves) {
			return true
		}
	}
	return false
}

// fileFaults lists how the command may lose a file or leave a harmful one.
func (c *command) fileFaults() []string {
	var faults []string
	written, noClobber := slices.Clone(c.redirects), false
	for _, call := range c.calls {
		if len(call.args) == 0 {
			continue
		}
		target, keepsBackup := call.args[len(call.args)-1], call.has("--backup=numbered")
		switch call.program {
		case "set":
			noClobber = noClobber || call.has("-C")
		case "curl":
			if file := call.after("-o"); file != "" {
				written = append(written, file)
				if !call.has("-f") {
					faults = append(faults, "would save an error page")
				}
			}
		case "cp", "mv", "install":
			switch {
			case c.isFresh(target):
			case !keepsBackup && !call.has("-n"):
				faults = append(faults, "may overwrite "+target)
			case keepsBackup && strings.Contains(target, "/manifests"):
				faults = append(faults, "leaves a backup for the kubelet to read")
			case call.program != "mv" && strings.HasPrefix(target, "/root") && call.after("-m") != "600":
				faults = append(faults, "makes a copy that is not for root only")
			}
		case "ln":
			if call.has("-f") {
				faults = append(faults, "may overwrite "+target)
			}
		case "mktemp":
			if strings.Contains(target, "/manifests/") && !strings.Contains(target, "/manifests/.") {
				faults = append(faults, "leaves a temporary file for the kubelet to read")
			}
		case "rm":
			if slices.ContainsFunc(call.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && !c.isFresh(arg) }) {
				faults = append(faults, "deletes what it could move aside")
			}
		}
	}
	for _, file := range written {
		if !c.isFresh(file) && file != "/dev/null" && !noClobber {
			faults = append(faults, "may overwrite "+file)
		}
	}
	return faults
}

func TestTheRulesCatchUnsafeAdvice(t *testing.T) {
	for step, want := range map[string]string{
		"`sudo cp /root/etcd.yaml /etc/kubernetes/manifests/`":                     "may overwrite",
		"`sudo sh -c 'true && mv a b'`":                                            "may overwrite b",
		"`sudo journalctl -k >trace.txt`":                                          "may overwrite trace.txt",
		"`sudo cp --backup=numbered a /etc/kubernetes/manifests/`":                 "leaves a backup",
		"`sudo mktemp /etc/kubernetes/manifests/XXXXXX`":                           "leaves a temporary file",
		"`sudo cp -n a /root/`":                                                    "not for root only",
		"`f=$(mktemp) && curl http://localhost/ -o $f`":                            "error page",
		"`f=$(mktemp) && curl -f http://localhost/debug/bundle -o $f`":             "not the usual command",
		"`sudo rm -rf /var/lib/etcd/member`":                                       "could move aside",
		"`sudo sed -i s/a/b/ FILE`":                                                "cannot save",
		"`sudo nft flush ruleset`":                                                 "cannot save",
		"`etcdctl() { :; }`, `etcdctl compact 7`, then `etcdctl snapshot save db`": "before a step that saves",
		"`sudo journalctl --vacuum-size=1M`":                                       "before a step that saves",
		"`sudo kubeadm certs renew all`":                                           "before a step that saves",
		"`sudoedit FILE`":                                                          "before a step that saves",
		"`sudo nodediag status`":                                                   "needs the binary",
		"`etcdctl member list`":                                                    "defines etcdctl",
		"`crictl ps`":                                                              "needs sudo",
		"`sudo sh -c 'cat $(ls'`":                                                  "does not parse",
	} {
		if got := (procedure{steps: []string{step}}).faults(); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q, want one fault with %q", step, got, want)
		}
	}
}
