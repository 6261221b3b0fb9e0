package redact

import (
	"path"
	"strings"
)

// secrecy says how surely a name stands for a secret.
type secrecy uint8

const (
	public secrecy = iota
	// likely names also turn up in sentences: "failed to fetch token: EOF".
	likely
	certain
)

var (
	certainEndings = [...]string{"password", "passwd", "passphrase", "requirepass", "masterauth", "authorization", "cookie", "etcdctl_user"}
	likelyEndings  = [...]string{"token", "tokens", "secret", "credential", "credentials", "dockerconfigjson", "dockercfg"}
	// keyKinds tell a secret key from a map's or etcd's.
	keyKinds = [...]string{
		"api", "access", "secret", "private", "account", "encryption", "signing", "certificate",
		"license", "master", "auth", "client", "shared", "session", "ssh", "app", "hmac",
	}
	// shortEndings count only as a word of their own: not "bypass".
	shortEndings = [...]string{"pass", "pwd", "pw", "psk", "sig", "x-amz-signature"}
)

// secrecyOf judges a name by its end, so that --token-auth-file and secretName,
// which only refer to a secret, are public.
func secrecyOf(name string) secrecy {
	name = strings.TrimRight(name, "0123456789_")
	for _, encoding := range [...]string{"data", "base", "b", "value", "hash"} {
		if len(name) > len(encoding) && hasSuffixFold(name, encoding) {
			name = strings.TrimRight(name[:len(name)-len(encoding)], "-_.")
		}
	}
	for _, ending := range &certainEndings {
		if hasSuffixFold(name, ending) {
			return certain
		}
	}
	for _, ending := range &likelyEndings {
		if hasSuffixFold(name, ending) {
			return likely
		}
	}
	for _, ending := range &shortEndings {
		if hasSuffixFold(name, ending) && !isLetter(at(name, len(name)-len(ending)-1)) {
			return likely
		}
	}
	variable := !some(name, isLower)
	for _, ending := range [...]string{"_AUTH", "_KEY", "_SALT", "PASS"} {
		if variable && strings.HasSuffix(name, ending) && !strings.HasSuffix(name, "BYPASS") {
			return likely
		}
	}
	if name == "auth" {
		return likely
	}
	if hasSuffixFold(name, "key") {
		rest := strings.TrimRight(name[:len(name)-len("key")], "-_.")
		for _, kind := range &keyKinds {
			if hasSuffixFold(rest, kind) {
				return likely
			}
		}
	}
	return public
}

// IsSecretName reports whether a variable or flag of this name holds a secret. In
// an environment the telling word can stand anywhere: PASSWORD_ADMIN.
func IsSecretName(name string) bool {
	if secrecyOf(name) != public {
		return true
	}
	if some(name, isLower) {
		return false
	}
	for _, ending := range [...]string{"_FILE", "_PATH", "_DIR", "_NAME", "_NAMESPACE", "_TTL", "_URL"} {
		if strings.HasSuffix(name, ending) {
			return false
		}
	}
	return strings.Contains(name, "PASSWORD") || strings.Contains(name, "SECRET") || strings.Contains(name, "TOKEN")
}

// isHarmless recognises values that give nothing away, whatever their name.
func isHarmless(value string) bool {
	switch value {
	case "", ",", "$(cat", "true", "false", "null", "nil", "<nil>", "{}", "[]", "<masked>", Mark, Mark + ",":
		return true
	}
	return isPath(value) || isReference(value)
}

// isPath asks for more than a leading slash, which base64 can have too.
func isPath(value string) bool {
	if at(value, 0) != '/' || strings.ContainsAny(value, "+= ") {
		return false
	}
	first, _, _ := strings.Cut(value[1:], "/")
	switch first {
	case "etc", "var", "run", "usr", "opt", "tmp", "home", "root", "host", "mnt", "srv":
		return true
	}
	return strings.Count(value, "/") > 1 && !some(value, isUpper)
}

// isReference recognises $NAME, ${NAME} and $(NAME), alone or starting a path.
func isReference(value string) bool {
	value, _, _ = strings.Cut(value, "/")
	name := strings.Trim(strings.TrimPrefix(value, "$"), "{}()")
	return at(value, 0) == '$' && isUpper(at(name, 0)) &&
		all(name, func(b byte) bool { return isUpper(b) || isDigit(b) || b == '_' })
}

// namesKey recognises what refers to a key: a file, a URL, a shell's variable,
// a label, or a key in etcd.
func namesKey(value string) bool {
	switch path.Ext(value) {
	case ".key", ".pem", ".crt", ".pub", ".der", ".p12", ".json", ".yaml":
		return true
	}
	for _, prefix := range [...]string{"$", "./", "../", "~/"} {
		if strings.HasPrefix(value, prefix) {
			return true
		}
	}
	isLabel := strings.Contains(value, "/") || strings.Contains(value, ".") && !some(value, isDigit)
	return isPath(value) || strings.Contains(value, "://") || isLabel && !some(value, isUpper) && !strings.ContainsAny(value, "+=")
}

// isObjectName recognises NAMESPACE/NAME, which is how logs refer to a Secret.
func isObjectName(value string) bool {
	return strings.Count(value, "/") == 1 &&
		all(value, func(b byte) bool { return isLower(b) || isDigit(b) || b == '-' || b == '.' || b == '/' })
}

// looksRandom tells a credential from the next word of a sentence.
func looksRandom(word string) bool {
	const shortest, longestWord = 6, 24
	if strings.HasSuffix(word, ":") || strings.Contains(word, "://") {
		return false
	}
	word = strings.Trim(word, ".,;[]()")
	return len(word) >= shortest && (some(word, isDigit) || some(word[1:], isUpper) ||
		strings.ContainsAny(word, "!#$%*+=@^") || len(word) > longestWord && all(word, isLetter))
}
