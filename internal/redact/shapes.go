package redact

import "strings"

// tokenPrefixes start tokens that are secret wherever they stand.
var tokenPrefixes = [...]string{
	"eyJ",            // JSON in base64: a JWT or a pull secret
	"LS0tLS1CRUdJTi", // PEM in base64, as in a kubeconfig
	"sha256~",        // OpenShift OAuth
	"k8s-aws-v1.",
	"AKIA", "ASIA", "AIza", "ya29.",
	"ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "dckr_pat_",
	"xoxb-", "xoxp-", "xoxa-", "hvs.", "hvb.", "sk_live_", "rk_live_", "sk-ant-", "sk-proj-", "dop_v1_",
}

// shaped hides a word that is a secret by its looks alone.
func (s *scanner) shaped(start, end int) bool {
	const shortestToken = 20
	text, word := s.text, s.text[start:end]
	if strings.HasSuffix(word, "-----BEGIN") {
		return s.privateKey(end)
	}
	if len(word) < shortestToken {
		return false
	}
	if at(text, start-1) == '\\' { // The letter of an escaped line break.
		start, word = start+1, word[1:]
	}
	word = strings.TrimRight(word, ".")
	if id, ok := bootstrapID(word); ok {
		s.hide(start+len(id)+1, start+len(word))
		return true
	}
	if strings.HasPrefix(word, "K10") && strings.HasPrefix(text[end:], "::") { // k3s and RKE2
		s.hide(end+len("::"), wordEnd(text, end, ""))
		return true
	}
	for _, prefix := range &tokenPrefixes {
		if word != "" && word[0] == prefix[0] && strings.HasPrefix(word, prefix) {
			s.hide(start, skip(text, end, func(b byte) bool { return isBase64(b) || isWord(b) }))
			return true
		}
	}
	return false
}

// bootstrapID returns the public half of a kubeadm token.
func bootstrapID(word string) (string, bool) {
	const idLength, secretLength = 6, 16
	if len(word) != idLength+1+secretLength || word[idLength] != '.' {
		return "", false
	}
	id, secret := word[:idLength], word[idLength+1:]
	plain := func(b byte) bool { return isLower(b) || isDigit(b) }
	// An Event is named OBJECT.NANOSECONDS, with the time in hexadecimal.
	event := secret[0] == '1' && strings.Trim(secret, "0123456789abcdef") == ""
	return id, all(id, plain) && all(secret, plain) && some(word, isDigit) && !event
}

// privateKey hides the body of a PEM block whose label starts at i.
func (s *scanner) privateKey(i int) bool {
	const dashes = "-----"
	text := s.text
	body := skip(text, i, func(b byte) bool { return isUpper(b) || isDigit(b) || b == ' ' })
	if !strings.Contains(text[i:body], "PRIVATE KEY") || !strings.HasPrefix(text[body:], dashes) {
		return false
	}
	body += len(dashes)
	end := len(text)
	if n := strings.Index(text[body:], dashes+"END"); n >= 0 {
		end = body + n
	}
	if opened := lineOpenedAt(text, end); opened > body && end < len(text) {
		end = opened
	}
	s.hide(body, end)
	s.done = max(s.done, body)
	return true
}

// keyMaterial hides a line of bare base64: a diff or an excerpt can show the
// middle of a key without the line that says what it is.
func (s *scanner) keyMaterial(line int) {
	const fullLine = 60
	text := s.text
	start := skipMargin(text, line)
	if at(text, start) == '-' {
		start++
	}
	end := skip(text, start, isBase64)
	if end == start || end < len(text) && !isBreak(text[end]) {
		return
	}
	body := text[start:end]
	random := len(body) >= fullLine && some(body, isUpper) && some(body, isLower) && some(body, isDigit) && !isPath(body)
	next := firstLine(text[nextLine(text, end):])
	if random || strings.Contains(next, "-----END") && strings.Contains(next, "PRIVATE KEY") {
		s.hide(start, end)
	}
}

// userInfo hides the credentials before the @ at i: in a URL, in a MySQL
// data source name, or before a bare HOST:PORT, as a proxy's address can be.
func (s *scanner) userInfo(i int) {
	const longest = 512
	text := s.text
	start := i
	for start > 0 && i-start < longest && text[start-1] > ' ' && !isQuote(text[start-1]) {
		start--
	}
	info := text[start:i]
	scheme := strings.LastIndex(info, "://")
	if scheme >= 0 {
		start += scheme + len("://")
		info = text[start:i]
	} else if !strings.HasPrefix(text[i:], "@tcp(") {
		host := skip(text, i+1, isWord)
		hasPort := at(text, host) == ':' && isDigit(at(text, host+1))
		name, _, _ := strings.Cut(info, "=")
		if !strings.Contains(info, ":") || !hasPort && !hasSuffixFold(name, "_proxy") {
			return
		}
	}
	user, password, found := strings.Cut(info, ":")
	port, _, path := strings.Cut(password, "/")
	switch {
	case strings.ContainsAny(user, "/?#[,") || path && all(port, isDigit) || strings.HasPrefix(text[i:], "@sha256:"):
		// The @ is in a path or an image's name.
	case found && !isReference(password):
		s.hide(i-len(password), i)
	case !found && len(user) >= 20: // A token in the place of a user's name.
		s.hide(start, i)
	}
}

// webhook hides the path of a chat service's webhook, which is its credential.
func (s *scanner) webhook(start, end int) bool {
	if at(s.text, end) != '/' {
		return false
	}
	host := s.text[start:end]
	if host != "hooks.slack.com" && !strings.HasSuffix(host, ".webhook.office.com") &&
		(host != "discord.com" || !strings.HasPrefix(s.text[end:], "/api/webhooks/")) {
		return false
	}
	s.hideValue(end+1, wordEnd(s.text, end+1, ",}"))
	return true
}
