package lookup

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
)

var (
	paths = regexp.MustCompile(`(?:^|[ "'(=\[])((?:/[\w.@+-]+){2,})`)
	// names finds flags, and words that are written as settings are.
	names            = regexp.MustCompile(`--?[a-z][\w.-]{3,}|\b[A-Za-z][a-z]+(?:[A-Z][A-Za-z0-9]*)+\b|\b[a-z]+(?:[_-][a-z]+)+\b`)
	settings         = regexp.MustCompile(`^[\s{-]*"?([A-Za-z][\w.-]*)"?\s*[:=]|(--[a-z][\w-]+)`)
	binding          = regexp.MustCompile(`listen (?:tcp|udp)[46]? \[?([\w.:]*?)\]?:(\d+): bind: (address already in use|cannot assign)`)
	unnamedContainer = regexp.MustCompile(`the container ([0-9a-f]{12}) `)
	images           = regexp.MustCompile(`[Ii]mage "([^"\s]+)"`)
)

func (a *Annotator) lookUp(q question) []note {
	pod := a.podOf(q.component, q.namespace, q.pod)
	return slices.Concat(a.address(q.reason), a.files(q.reason, pod), a.setting(q, pod), a.image(q.reason, pod), a.container(q.reason))
}

// container names one that started before the logs that the agent has read.
func (a *Annotator) container(text string) []note {
	match := unnamedContainer.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	links, _ := a.Host.Root.ReadDir(host.ContainerLinksDir) // The ID will have to do.
	for _, link := range links {
		if named, ok := crilog.ParseLink(link.Name()); ok && strings.HasPrefix(named.ID, match[1]) {
			return []note{{text: "That container is " + named.String()}}
		}
	}
	return nil
}

// files says of each path in the error what is really there.
func (a *Annotator) files(reason string, pod *model.StaticPod) (notes []note) {
	const most = 3
	var seen []string
	for _, match := range paths.FindAllStringSubmatch(reason, -1) {
		if file := strings.TrimRight(match[1], "."); len(seen) < most && !slices.Contains(seen, file) {
			seen = append(seen, file)
			notes = append(notes, a.file(file, reason, pod)...)
		}
	}
	return notes
}

func (a *Annotator) file(file, reason string, pod *model.StaticPod) []note {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(reason), word) })
	}
	isMissing := says("no such file", "not found", "not exist", "is not a ")
	if pod != nil {
		onHost := host.MountedAt(pod, "", file)
		if onHost == "" && isMissing && a.Host.PresenceOf(file) == host.Present && !says("hostpath") {
			return []note{{
				text:   fmt.Sprintf("%s exists on the host, but no volume of %s mounts it", file, path.Base(pod.Path)),
				advice: "Add a hostPath volume and a volumeMount for that file. " + host.EditAdvice(pod.Path),
			}}
		}
		file = cmp.Or(onHost, file)
	}
	switch presence := a.Host.PresenceOf(file); {
	case presence == host.Missing && isMissing:
		return []note{{text: file + " does not exist on the host"}}
	case presence != host.Unseen && says("no space left"):
		return a.fullness(file)
	case presence == host.Present && says("x509", "certificate", "expired"):
		if chain, err := host.ReadCertificates(a.Host.Root, file); err == nil {
			return []note{{text: fmt.Sprintf("The certificate in %s is valid from %s to %s", file,
				chain[0].NotBefore.UTC().Format(time.DateOnly), chain[0].NotAfter.UTC().Format(time.DateOnly))}}
		}
	case presence == host.Present && says("permission denied"):
		if info, err := a.Host.Root.Stat(file); err == nil {
			return []note{{text: fmt.Sprintf("%s has the mode %s", file, info.Mode())}}
		}
	}
	return nil
}

func (a *Annotator) fullness(file string) []note {
	var usage unix.Statfs_t
	directory, err := a.Host.Root.Resolve(path.Dir(file))
	if err != nil || unix.Statfs(directory, &usage) != nil || usage.Blocks == 0 {
		return nil
	}
	text := fmt.Sprintf("The file system of %s is %d%% full", path.Dir(file), 100-100*usage.Bavail/usage.Blocks)
	if usage.Files > 0 && usage.Ffree == 0 {
		text += " and has no inodes left"
	}
	return []note{{text: text}}
}

// setting finds the line that sets a flag or a field which the error names.
func (a *Annotator) setting(q question, pod *model.StaticPod) []note {
	var named []string
	for _, name := range names.FindAllString(paths.ReplaceAllString(q.reason, " "), -1) {
		named = append(named, bare(name))
	}
	if pod != nil {
		for _, flag := range pod.Flags {
			if slices.Contains(named, bare(flag.Name)) || isTelling(flag.Value) && strings.Contains(q.reason, flag.Value) && !strings.Contains(q.reason, flag.Value+"/") {
				return []note{setAt("--"+flag.Name, pod.Path, flag.Line)}
			}
		}
		return nil
	}
	for _, input := range a.Host.Inputs() {
		if input.Kind == host.Settings && input.AtStart && input.Component == q.component {
			if name, line := a.findSetting(input.Path, named); line > 0 {
				return []note{setAt(name, input.Path, line)}
			}
		}
	}
	return nil
}

// isTelling reports whether a value is a path or an address, and so no chance match.
func isTelling(value string) bool { return strings.Count(value, "/") > 1 }

// bare is the same for a flag and for the field that it stands for.
func bare(name string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(strings.TrimRight(name, ".")))
}

// findSetting returns the last line that sets one of the names, since that one counts.
func (a *Annotator) findSetting(file string, named []string) (name string, line int) {
	const largest = 256 << 10
	content, _ := a.Host.Root.ReadFile(file, largest) // Many of these files are optional.
	for number, text := range strings.Split(string(content), "\n") {
		for _, match := range settings.FindAllStringSubmatch(text, -1) {
			key := match[1] + match[2]
			if slices.Contains(named, bare(key)) && !strings.HasPrefix(strings.TrimSpace(text), "#") && key != "apiVersion" {
				name, line = key, number+1
			}
		}
	}
	return name, line
}

func (a *Annotator) image(reason string, pod *model.StaticPod) []note {
	const largest = 1 << 20
	named := images.FindStringSubmatch(reason)
	if named == nil || pod == nil {
		return nil
	}
	content, _ := a.Host.Root.ReadFile(pod.Path, largest) // Its own source reports a manifest that cannot be read.
	if before, _, found := strings.Cut(string(content), named[1]); found {
		return []note{setAt("The image "+named[1], pod.Path, strings.Count(before, "\n")+1)}
	}
	return nil
}

func setAt(name, file string, line int) note {
	return note{text: fmt.Sprintf("%s is set in %s line %d", name, file, line), advice: host.EditAdvice(file)}
}
