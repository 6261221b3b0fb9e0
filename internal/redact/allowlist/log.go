package allowlist

import "strings"

// log finds the flags and the command lines that a log quotes.
func (p *pass) log() {
	// searched is how far an earlier search for a closing bracket got in vain.
	searched := 0
	for i := 0; i < len(p.text); i++ {
		switch rest := p.text[i:]; {
		case rest[0] == '-' && strings.HasPrefix(rest, "--") && (i == 0 || !isNameByte(p.text[i-1])):
			i = p.loggedFlag(i) - 1
		case rest[0] == '[' && !strings.HasPrefix(rest, mark) && opensCommand(p.text[max(i-32, 0):i]) && !strings.HasPrefix(rest, "[{"):
			start, end := i+1, 0
			if typed := "[]string{"; strings.HasPrefix(rest, typed) {
				start = i + len(typed)
			}
			end, searched = p.listEnd(start, searched)
			if before := strings.ToLower(p.text[max(i-len("arguments: "), 0):i]); strings.Contains(before, "arg") || strings.Contains(before, "env") {
				p.flag = ""
				p.words(start, end)
			} else {
				p.command(start, end)
			}
			i = end - 1
		case rest[0] == 'c' && (strings.HasPrefix(rest, `command "`) || strings.HasPrefix(rest, `command \"`)):
			i = p.loggedCommand(i+len("command "), `" timed out`) - 1
		case rest[0] == '\'' && followsExecSync(p.text[max(i-100, 0):i]):
			i = p.loggedCommand(i, "' from runtime service") - 1
		}
	}
}

// opensCommand recognises what stands before a list of arguments or variables in
// the kubelet's and the runtimes' messages: cmd=[, Args:[, "command":[, hook ([.
func opensCommand(before string) bool {
	name := strings.ToLower(strings.TrimRight(before, `\":= (`))
	for _, ending := range [...]string{"command", "cmd", "args", "argv", "arguments", "hook", "env", "envs"} {
		if strings.HasSuffix(name, ending) {
			return len(name) < len(before) && (ending != "hook" || strings.HasSuffix(before, "("))
		}
	}
	return false
}

func followsExecSync(before string) bool {
	_, id, found := strings.Cut(before, "ExecSync ")
	return found && strings.Trim(id, "0123456789abcdef") == " "
}

// listEnd finds the bracket that closes the one before start. A script in a list
// can span lines, but a list that was cut short ends with its line.
func (p *pass) listEnd(start, searched int) (end, nowSearched int) {
	const longest = 16 << 10
	opener, closer := byte('['), byte(']')
	if p.text[start-1] == '{' {
		opener, closer = '{', '}'
	}
	lineEnd := -1
	for i, depth := start, 1; i < len(p.text); i++ {
		switch b := p.text[i]; {
		case b == '\n' && lineEnd < 0:
			lineEnd = i
		case b == opener:
			depth++
		case b == closer:
			if depth--; depth <= 0 && (i == start || i+1 == len(p.text) || strings.IndexByte(" ,)}\"\\:\n", p.text[i+1]) >= 0) {
				return i, searched
			}
		}
		if lineEnd >= 0 && (start < searched || i > start+longest) {
			return lineEnd, max(searched, i)
		}
	}
	return p.lineEnd(start, len(p.text)), len(p.text)
}

// loggedCommand reads a quoted command, which ends where ending is or else with its quote.
func (p *pass) loggedCommand(start int, ending string) int {
	const longest = 16 << 10
	end := p.lineEnd(start, min(start+longest, len(p.text)))
	if n := strings.Index(p.text[start:end], ending); n > 0 {
		end = start + n
	} else {
		end = p.quoteEnd(start, end)
	}
	p.command(start, end)
	return max(end, start+1)
}

// quoteEnd returns where the quote at start, escaped or not, recurs before end.
func (p *pass) quoteEnd(start, end int) int {
	quote, _ := p.trim(start, end, `\`, "")
	if quote < end {
		if n := strings.Index(p.text[quote+1:end], p.text[start:quote+1]); n >= 0 {
			return quote + 1 + n
		}
	}
	return end
}

// loggedFlag reads --name=value, and returns where it ends.
func (p *pass) loggedFlag(start int) int {
	i := start
	for i < len(p.text) && isNameByte(p.text[i]) {
		i++
	}
	name := p.text[start:i]
	if !strings.HasPrefix(p.text[i:], "=") {
		return i
	}
	i++
	end := i
	if quote, _ := p.trim(i, len(p.text), `\`, ""); quote < len(p.text) && p.text[quote] == '"' && !strings.HasSuffix(p.text[:start], `"`) {
		i, end = quote+1, p.quoteEnd(i, p.lineEnd(i, min(quote+maxValue, len(p.text))))
	} else {
		for end < len(p.text) && p.separator(end, len(p.text)) == 0 && p.text[end] != '"' {
			end++
		}
	}
	// The kubelet and the control plane print a list in brackets.
	from, to := p.core(i, end)
	if !isCut(p.text[from:to]) {
		_, to = p.trim(from, to, "", ".:")
	}
	p.variable(name, from, to)
	return end
}
