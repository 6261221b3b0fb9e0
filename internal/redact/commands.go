package redact

import (
	"slices"
	"strings"
)

// program is a client that takes a password in an option whose name does not
// say so. Such commands are common in exec probes.
type program struct {
	names   []string
	options []string
	// attached options take a value only without a space: mysql -p asks for one.
	attached bool
	takes    argumentKind
}

// argumentKind says what an option takes.
type argumentKind uint8

const (
	bareSecret argumentKind = iota
	// login is USER:PASSWORD.
	login
	// keyOrName is a key, or more often what names one.
	keyOrName
)

var programs = [...]program{
	{names: []string{"mysql", "mysqladmin", "mysqldump", "mysqlsh", "mariadb", "mariadb-admin"}, options: []string{"-p"}, attached: true},
	{names: []string{"redis-cli", "valkey-cli", "keydb-cli"}, options: []string{"-a"}},
	{names: []string{"curl", "etcdctl"}, options: []string{"-u", "-U", "-su", "-fsu", "-sku", "-ku", "--user", "--proxy-user"}, takes: login},
	{names: []string{"mongo", "mongosh", "mongodump", "sshpass", "cqlsh", "rabbitmqadmin", "login"}, options: []string{"-p"}},
	{names: []string{"sqlcmd", "ipmitool"}, options: []string{"-P"}},
	{names: []string{"ldapsearch", "ldapwhoami"}, options: []string{"-w"}},
}

// option notes the word if it is such a client, and hides its value if it is
// such an option.
func (s *scanner) option(start, end int) bool {
	text, word := s.text, s.text[start:end]
	if word[0] != '-' {
		if p := programNamed(word); p != nil && at(text, end) != '/' {
			s.program = p
		}
		return false
	}
	if s.program == nil || s.program.takes != login && word == "--user" {
		return word == "--user" && s.userOption(end)
	}
	for _, option := range s.program.options {
		value := start + len(option)
		if word != option && (option[1] == '-' || !strings.HasPrefix(word, option)) {
			continue
		}
		if at(text, value) == '=' {
			value++
		}
		after := at(text, value+len(quoteAt(text, value)))
		if after > ' ' && after != ',' && after != ']' {
			from, to := valueAt(text, value, "")
			s.hideArgument(from, to, s.program.takes)
		} else if !s.program.attached {
			s.arguments(value, s.program.takes)
		}
		return true
	}
	return false
}

// userOption hides the password in --user=NAME:PASSWORD of an unknown program.
// Kubernetes' system:NAME and a container's UID:GID have none.
func (s *scanner) userOption(end int) bool {
	if at(s.text, end) != '=' && at(s.text, end) != ' ' {
		return false
	}
	const longest = 512 // keeps the time linear
	from, to := valueAt(s.text[:min(end+longest, len(s.text))], end+1, "")
	if user, rest, _ := strings.Cut(s.text[from:to], ":"); user != "system" && user != rest && !all(rest, isDigit) {
		s.hideArgument(from, to, login)
	}
	return true
}

func programNamed(word string) *program {
	// Most words are ruled out by their first letter.
	if strings.IndexByte("mrvkcesli", word[0]) < 0 {
		return nil
	}
	for i := range programs {
		if slices.Contains(programs[i].names, word) {
			return &programs[i]
		}
	}
	return nil
}

// arguments hides the argument after the option that ends at i: on the same
// line, in a list of quoted words, or on the next line. A diff can show two.
func (s *scanner) arguments(i int, kind argumentKind) {
	text := s.text
	i += len(quoteAt(text, i))
	next := skip(text, i, func(b byte) bool { return isBlank(b) || b == ',' })
	if at(text, next) == '\\' && isBreak(at(text, next+1)) {
		next++
	}
	if !isBreak(at(text, next)) {
		if next > i {
			from, to := valueAt(text, next, "")
			s.hideArgument(from, to, kind)
		}
		return
	}
	line := nextLine(text, next)
	for continuesCommand(text, line) {
		item := listItem(text, line)
		from, to := valueAt(text, max(item, skipMargin(text, line)), "")
		if from == item {
			to = lineEnd(text, from)
		}
		s.hideArgument(from, to, kind)
		removed := text[line] == '-' && item > line+2
		if line = nextLine(text, to); !removed || at(text, line) != '+' {
			return
		}
	}
}

func (s *scanner) hideArgument(from, to int, kind argumentKind) {
	switch argument := s.text[from:to]; {
	case kind == login:
		_, afterUser, _ := strings.Cut(argument, ":")
		s.hideValue(to-len(afterUser), to)
	case strings.HasPrefix(argument, "-"):
	case kind == bareSecret || looksRandom(argument) && !namesKey(argument):
		s.hideValue(from, to)
	}
}

// continuesCommand reports whether the line holds more of the command above it.
func continuesCommand(text string, line int) bool {
	if line >= len(text) {
		return false
	}
	above := strings.TrimRight(text[max(line-len("\\\r\n"), 0):line], "\r\n")
	return strings.HasSuffix(above, `\`) || strings.HasSuffix(above, ",") || listItem(text, line) >= 0
}
