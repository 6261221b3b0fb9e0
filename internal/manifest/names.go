package manifest

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/nodediag/nodediag/internal/model"
)

// IsRead reports whether the kubelet reads a directory entry of this name. It
// skips dotfiles and nothing else.
func IsRead(name string) bool { return !strings.HasPrefix(name, ".") }

var ordinaryExtensions = []string{".yaml", ".yml", ".json", ".manifest"}

func hasOrdinaryExtension(name string) bool {
	return slices.Contains(ordinaryExtensions, strings.ToLower(path.Ext(name)))
}

// withoutBackupSuffix returns the name that a backup was made from, if something
// was added after its extension: etcd.yaml.bak, etcd.yaml~ or #etcd.yaml#.
func withoutBackupSuffix(name string) (original string, isBackup bool) {
	if hasOrdinaryExtension(name) {
		return "", false
	}
	for _, extension := range ordinaryExtensions {
		if at := strings.Index(name, extension); at > 0 {
			return strings.TrimPrefix(name[:at+len(extension)], "#"), true
		}
	}
	return "", false
}

func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isBackupWord recognises what people and tools add to the name of a copy.
func isBackupWord(word string) bool {
	switch strings.TrimRight(word, "0123456789") {
	case "bak", "back", "backup", "bk", "bkp", "bkup", "bck", "old", "orig", "original", "ori", "copy", "save", "saved", "sav",
		"prev", "previous", "before", "tmp", "temp", "swp", "disabled", "mcdorig", "mcdnoorig", "rpmsave", "rpmnew", "rpmorig":
		return true
	case "":
		// A date or a Unix time; shorter numbers are ports and ordinals.
		const dateLength = len("060102")
		return len(word) >= dateLength
	}
	return false
}

// isMarked reports whether name has a mark of a copy that is not part of the
// name of its pod, so that etcd-backup.yaml may define the pod etcd-backup.
func isMarked(name, podName string) bool {
	if strings.HasSuffix(name, "~") || strings.HasSuffix(name, "#") || strings.Contains(name, "(") || hasDate(name) {
		return true
	}
	own := nameWords(podName)
	return slices.ContainsFunc(nameWords(name), func(word string) bool { return isBackupWord(word) && !slices.Contains(own, word) })
}

// isNamedAfter reports whether name, apart from its marks, is empty or has a word
// of the original's. That keeps back-end.yaml from being a backup of web.yaml.
func isNamedAfter(name, original string) bool {
	words, theirs := slices.DeleteFunc(stemWords(name), isBackupWord), stemWords(original)
	return len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(theirs, word) })
}

func stemWords(name string) []string { return nameWords(strings.TrimSuffix(name, path.Ext(name))) }

func hasDate(name string) bool {
	matched, _ := path.Match(`*20[0-9][0-9][\-_.][01][0-9][\-_.][0-3][0-9]*`, name) // the pattern is valid
	return matched
}

// isBackupName judges a name with no other file to compare it with, so it asks
// for more: a changed extension, or the pod's own name with a mark added.
func isBackupName(name, podName string) bool {
	if _, isBackup := withoutBackupSuffix(name); isBackup {
		return true
	}
	if !hasOrdinaryExtension(name) {
		return isMarked(path.Ext(name), "") || strings.HasSuffix(name, "~")
	}
	unmarked := slices.DeleteFunc(stemWords(name), func(word string) bool {
		return isBackupWord(word) || word == "pod" || word == "of" || word == "yaml"
	})
	return isMarked(name, podName) && podName != "" && slices.Equal(unmarked, nameWords(podName))
}

// componentNamed recognises the usual file names of the control plane, for a
// file that is too broken to name its pod.
func componentNamed(fileName string) model.Component {
	stem := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(fileName, path.Ext(fileName)), "-pod"), "-member")
	if component := model.Component(stem); component.IsControlPlane() && hasOrdinaryExtension(fileName) {
		return component
	}
	return ""
}
