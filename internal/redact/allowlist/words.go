package allowlist

import (
	"strings"
	"unicode"
)

// vocabulary is the words of a script that give nothing away: the shell's own,
// well-known programs, and the commonest subcommands and settings.
var vocabulary = set(`
	if then elif else fi for while until do done case esac in function break continue return exit
	set unset export local source trap wait shift read eval exec cd test echo printf pipefail errexit nounset EXIT TERM INT
	-ec -ce -xc -ex -eu -eux -euo -exuo -euxo -xeuo -exc -euc -eq -ne -lt -le -gt -ge -rf -sf -fs -fsS
	sh bash ash dash env sudo nice ionice chrt flock timeout nohup tini dumb-init chroot nsenter sleep kill date
	cat cp mv rm ln ls mkdir touch chmod chown grep sed awk cut tr head tail tee find xargs seq sort wc jq base64
	curl wget nc ss ip ping dig openssl python python3 java node iptables systemctl journalctl conmon runc crun crictl
	etcd etcdctl etcdutl kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubelet kubectl kubeadm oc
	hyperkube go-runner kube-log-runner watch-termination containerd crio kubernetes kube-system
	haproxy keepalived nginx envoy coredns kube-vip mysql mysqladmin redis-cli pg_isready psql grpc_health_probe
	run start stop serve server agent manager controller operator monitor check status health endpoint version help get
	true false yes no on off null none auto default enabled disabled always never
	trace debug info warn warning error fatal json text yaml stdout stderr http https tcp udp localhost`)

var (
	isOperator  = pattern(`^(?:[-+*!.:=]|[=!]=|=~|--|\|\|?|&&?|\$[@*?!#$\d]|[{}]|[\d&]?>>?(?:&[\d-])?|<{1,3}-?)$`)
	isLongFlag  = pattern(`^\p{Pd}{1,3}[A-Za-z](?:[A-Za-z._-]|8s|v[46]|p2|509|\d\b){0,80}$`)
	isShortFlag = pattern(`^-[A-Za-z]$`)
	isGoFlag    = pattern(`^-[a-z][a-z._-]{1,40}$`)
	isVariable  = pattern(`^(?:[A-Z_][A-Z0-9_]*|[a-z_]+)$`)
	isProgram   = pattern(`^(?:\.?/)?(?:[a-z][a-z._-]*\d?/?)+$`)
	isPrefix    = pattern(`^(?:[\d&]>|#!)$`)
)

// The quotes and brackets around a word are no part of it.
const opening, closing = "\"'`([\\<>=", "\"'`)];,\\"

// command reads a command line, whose first word is a program.
func (p *pass) command(start, end int) {
	from, _ := p.trim(start, end, opening, "")
	stop := p.wordEnd(from, end)
	if _, to := p.trim(from, stop, "", closing); isProgram(p.text[from:to]) {
		start = stop
	}
	p.flag = ""
	p.words(start, end)
}

// argument reads one element of a list of arguments. It is a script, or one word
// even if it has spaces.
func (r *yamlReader) argument(start, end int, mayBeProgram bool) {
	text := r.text[start:end]
	// The program is what follows the key with nothing but punctuation between.
	isFirst := mayBeProgram && strings.HasSuffix(strings.TrimRight(r.text[:start], " \t\r\n-[:\"'"), "command")
	switch {
	case isFirst && isProgram(text) && !isCut(text):
		r.keep(text)
	case r.wordEnd(start, end) == end:
		r.word(start, end, word)
	default:
		// The program gets all the words as one value, and so may print them as one.
		name, value, found := strings.Cut(text, "=")
		if !found || !isFlag(name) && !isVariable(name) {
			name, value = r.flag, text
		}
		if r.dropped != nil && len(name) > len("-c") && !vocabulary()[name] && !strings.ContainsAny(value, "\n;") && !strings.Contains(value, " -") {
			r.dropped(value, word)
		}
		r.words(start, end)
	}
}

// words reads a script, a comment, or text of an unknown kind.
func (p *pass) words(start, end int) {
	for i := start; i < end; {
		if n := p.separator(i, end); n > 0 {
			i += n
			continue
		}
		stop := p.wordEnd(i, end)
		p.word(i, stop, prose)
		i = stop
	}
}

// separator returns the length of the white space at i, which may be escaped, or
// of the comma between two quoted words.
func (p *pass) separator(i, end int) int {
	switch b := p.text[i]; {
	case b <= ' ', b == ',' && i > 0 && p.text[i-1] == '"':
		return 1
	case b == '\\' && i+1 < end && (p.text[i+1] == 'n' || p.text[i+1] == 't'):
		return 2
	}
	return 0
}

func (p *pass) wordEnd(i, end int) int {
	for i < end && p.separator(i, end) == 0 {
		i++
	}
	return i
}

// core narrows a word to what its punctuation encloses.
func (p *pass) core(start, end int) (from, to int) {
	if isPrefix(p.text[start:min(start+2, end)]) {
		start += 2
	}
	from, to = p.trim(start, end, opening, closing)
	// The brackets of a mark, an IPv6 address or $(NAME) belong to it.
	if from > start && p.text[from-1] == '[' && (strings.Contains(p.text[from:to], "]") || strings.HasPrefix(p.text[from-1:end], mark)) {
		from--
	}
	if to < end && (strings.HasSuffix(p.text[from:to+1], mark) || p.text[to] == ')' && endsInReference(p.text[from:to+1])) {
		to++
	}
	return from, to
}

// word reads one word. If it is dropped and nothing says more, it has rank r.
func (p *pass) word(start, end int, r rank) {
	whole := p.text[start:end]
	start, end = p.core(start, end)
	text, flag := p.text[start:end], p.flag
	if text == "" {
		return
	}
	p.flag = ""
	name, _, assigns := strings.Cut(text, "=")
	switch {
	case isOperator(whole) || isOperator(text):
	case text == mark:
		p.drop(start, end, r)
	case isFlag(name) || assigns && isGoFlag(name):
		p.keep(strings.TrimLeft(name, "-"))
		if assigns {
			p.assigned(name, start+len(name)+1, end)
		}
		if len(text) <= len(name)+1 {
			p.flag = name
		}
	case strings.HasPrefix(text, "$(") && vocabulary()[text[len("$("):]]:
	case vocabulary()[text] && !p.followsDropped(start) && !looksSecret(flag):
	case assigns && isVariable(name) && strings.Trim(text[len(name):], "=") != "" && !p.followsDropped(start) && !looksSecret(flag):
		p.assigned(name, start+len(name)+1, end)
	case len(text) > 2 && isShortFlag(text[:2]):
		p.value(text[:2], start+2, end, word) // as in mysql -pSECRET
		if p.dropped != nil && p.done == end {
			p.dropped(text, word)
		}
	case flag == "-c" || flag == "":
		p.value("", start, end, r)
	default:
		p.value(flag, start, end, word)
	}
}

// isFlag accepts one dash before a word only for the control plane's flags, since
// in -pswordfish the word is a password.
func isFlag(name string) bool {
	if trimDashes(name) == name {
		return false
	}
	return isShortFlag(name) || isControlPlaneFlag(name) || isLongFlag(name) && (name[0] != '-' || name[1] == '-')
}

func trimDashes(name string) string {
	return strings.TrimLeftFunc(name, func(r rune) bool { return unicode.Is(unicode.Dash, r) })
}

// assigned reads what follows the = after a flag or a variable.
func (p *pass) assigned(name string, start, end int) {
	start, _ = p.trim(start, end, "\"'\\", "")
	if program, runs := strings.CutPrefix(p.text[start:end], "$("); !runs || !vocabulary()[program] {
		p.variable(name, start, end)
	}
}
