package manifest

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/shell"
)

// Bounds on what is kept of one manifest.
const (
	maxFlags  = 2000
	maxFaults = 5
)

// commands is what a pod's command lines hold.
type commands struct {
	flags  []model.Flag
	faults []fault
	// programs are those of the control plane that the pod runs.
	programs []string
	// uncheckedFrom is the line at which a script could not be followed, or 0.
	uncheckedFrom int
}

// fault is one mistake in a command line.
type fault struct {
	container string
	line      int
	// what completes a summary, so it names flags but shows no values.
	what string
	// context is the list element, or the script's line, with the mistake.
	context string
	remedy  string
}

// word is one argument, from a list in the manifest or from a script.
type word struct {
	// text has its quotes removed, and expansions left as they were written.
	text string
	// outline is text with each of a shell's expansions shortened to "$".
	outline string
	line    int
	context string
	// expands says that the word begins with an expansion, so it can stand for
	// anything: nothing, a value, or several flags.
	expands bool
	// verbatim says that the lines of text are the file's lines after line.
	verbatim bool
	// glued says that a line continuation joins the next flag on to the word.
	glued bool
}

// reader collects the flags and faults of a pod, one container at a time.
type reader struct {
	commands
	*locator
	container string
	// depth counts the scripts that are being read, one inside the other.
	depth int
}

func readCommands(spec *corev1.PodSpec, l *locator) commands {
	r := reader{locator: l}
	r.readContainers(spec.Containers, "containers")
	r.readContainers(spec.InitContainers, "initContainers")
	return r.commands
}

func (r *reader) readContainers(containers []corev1.Container, key string) {
	for i := range containers {
		container, node := &containers[i], item(field(r.spec, key), i)
		r.container = container.Name
		words := slices.Concat(r.words(container.Command, field(node, "command")), r.words(container.Args, field(node, "args")))
		switch {
		case len(words) == 0:
		case len(container.Command) == 0 && isFlag(words[0].text):
			// The image's entry point takes these. Its name is a guess, and it may
			// be a script, so the strict rules do not apply.
			r.readArguments(program{name: imageName(container.Image)}, words)
		case len(container.Command) > 0 && isLongFlag(words[0].text):
			r.blame(&words[0], "the command begins with the flag "+flagName(words[0].text)+" and not with a program",
				"Put the program's name back as the first element of command.")
		case len(container.Command) > 0 && strings.Contains(words[0].text, " --"):
			r.blame(&words[0], "the program's name and its flags are one list element", separateRemedy)
		default:
			r.readCall(words)
		}
	}
}

func imageName(image string) string {
	name, _, _ := strings.Cut(path.Base(image), ":")
	return strings.TrimSuffix(name, "@sha256")
}

func (r *reader) blame(w *word, what, remedy string) {
	// A second complaint about one line is mostly an echo of the first.
	repeated := slices.ContainsFunc(r.faults, func(f fault) bool { return f.line == w.line && f.context == w.context })
	if !repeated && len(r.faults) < maxFaults {
		r.faults = append(r.faults, fault{container: r.container, line: w.line, what: what, context: w.context, remedy: remedy})
	}
}

// readCall reads one program with its arguments, looking through wrappers.
func (r *reader) readCall(words []word) {
	for len(words) > 0 {
		name, arguments := path.Base(words[0].text), words[1:]
		unglued, _, _ := strings.Cut(words[0].text, "--")
		switch {
		case words[0].glued && takesOnlyFlags(path.Base(unglued)):
			r.blame(&words[0], "the program's name and its first flag have run together", glueRemedy)
			return
		case shell.IsShell(name) && name != "zsh": // read as bash, its scripts would seem broken
			r.readShell(arguments)
			return
		case isWrapper(name):
			own := wrapperArguments(name, arguments)
			r.readArguments(program{name: name}, arguments[:own])
			words = arguments[own:]
			if name == "hyperkube" && len(words) > 0 && !strings.HasPrefix(words[0].text, "kube") {
				words[0].text = "kube-" + words[0].text // the old short names: hyperkube apiserver
			}
		default:
			called, arguments := identify(name, arguments)
			r.readArguments(called, arguments)
			return
		}
	}
}

func (r *reader) readShell(arguments []word) {
	texts := make([]string, len(arguments))
	for i := range arguments {
		texts[i] = arguments[i].text
	}
	if i := shell.ScriptIndex(texts); i >= 0 {
		r.readScript(&arguments[i])
		r.checkAfterScript(&arguments[i], arguments[i+1:])
	}
}

// checkAfterScript finds flags in list elements after the script. They become
// the shell's $0, $1 and so on, and are lost unless the script uses those.
func (r *reader) checkAfterScript(script *word, rest []word) {
	if len(rest) == 0 || !isLongFlag(rest[0].text) || usesArguments(script.text) {
		return
	}
	if slices.ContainsFunc(strings.Fields(script.text), func(name string) bool { return takesOnlyFlags(path.Base(name)) }) {
		r.blame(&rest[0], fmt.Sprintf("%s comes after the shell script, so the program never gets it", flagName(rest[0].text)),
			"Move the flag into the script.")
	}
}

func usesArguments(script string) bool {
	for _, after := range strings.Split(script, "$")[1:] {
		if beginsWithAny(strings.TrimPrefix(after, "{"), "@*0123456789") {
			return true
		}
	}
	return false
}
