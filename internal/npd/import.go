package npd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// maxRules bounds the work on a file. A pack could not hold their problems.
const maxRules = 1000

// Importer gathers monitors into one pack. The zero value is ready.
type Importer struct {
	// Dir is what a plugin's relative path starts from.
	Dir string
	// LeftOut says which rules the pack lacks, and why. Notes says what else the user must know.
	LeftOut, Notes []string

	pack pack
}

// Add reads one file. What has no equivalent is no error, and goes to LeftOut.
func (im *Importer) Add(name string, r io.Reader) error {
	m, err := readMonitor(r)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case len(m.Rules) > maxRules:
		return fmt.Errorf("%s: it has more than %d rules", name, maxRules)
	case !slices.Contains([]string{kmsg, journald, filelog, custom}, m.Plugin) || len(m.Rules) == 0:
		im.LeftOut = append(im.LeftOut, name+": it has no rules of a kmsg, journald, filelog or custom plugin")
		return nil
	}
	for i := range m.Rules {
		if err := im.addRule(&m, &m.Rules[i]); err != nil {
			im.LeftOut = append(im.LeftOut, fmt.Sprintf("%s: rule %d, %s: %v", name, i+1, m.Rules[i].Reason, err))
		}
	}
	return nil
}

func (im *Importer) addRule(m *monitor, r *rule) error {
	p := problem{Severity: "warning", NodeStatus: catalog.NodeStatus{Reason: r.Reason}}
	switch at := slices.IndexFunc(m.Conditions, func(c condition) bool { return c.Type == r.Condition }); {
	case r.Reason == "":
		return errors.New("it has no reason")
	case r.Type == permanent && (at < 0 || r.Condition == ""):
		return fmt.Errorf("its condition %q is not among the file's conditions", r.Condition)
	case r.Type == permanent:
		p.NodeStatus.Condition, p.NodeStatus.HealthyReason, p.NodeStatus.HealthyMessage = r.Condition, m.Conditions[at].Reason, m.Conditions[at].Message
	case r.Type != temporary:
		return fmt.Errorf("its type is %q, not temporary or permanent", r.Type)
	}
	if err := p.NodeStatus.Check(); err != nil {
		return err
	}
	if m.Plugin == custom {
		return im.addPlugin(m, r, p)
	}
	return im.addPattern(m, r, p)
}

func (im *Importer) addPattern(m *monitor, r *rule, p problem) (err error) {
	p.Title = "A log line matches the rule " + r.Reason
	s := signature{Unless: m.SkipList, Quoted: true, Summary: p.Title + "[: {log.message}]", Lasting: r.Type == permanent}
	if s.Literals, err = literalsOf(r.Pattern); err != nil {
		return err
	}
	// A pattern must match up to the end of the message, which in a file may not be the line's.
	if s.Pattern = r.Pattern; m.Plugin != filelog || strings.HasSuffix(strings.TrimSuffix(m.Config.Message, "$"), "(.*)") {
		s.Pattern += `\z`
	}
	switch writer := model.WriterOf(m.Config.Source); {
	case m.Plugin == kmsg, m.Plugin == filelog && strings.Contains(m.Config.Message, "kernel:"):
		s.Writers = []model.Component{model.Kernel}
	case m.Plugin == filelog && !path.IsAbs(m.LogPath):
		return fmt.Errorf("%s is not an absolute path on Linux", m.LogPath)
	case m.Plugin == filelog:
		s.Log = m.LogPath
		if !strings.HasPrefix(s.Log, "/var/log/") {
			im.note("Mount the directory of " + s.Log + " below /host. The pod sees only the logs in /var/log.")
		}
	case m.Config.Source == "":
		return errors.New("its monitor names no source in the journal")
	case writer == model.Application:
		s.Log = m.Config.Source
	default:
		s.Writers = []model.Component{writer}
	}
	if s.Lasting {
		p.Persistent, p.EndsAtBoot = true, true
		p.Advice = []string{"This stays until the node reboots. If the fault is mended without one, hide it with an ignore rule."}
	} else {
		// It gave only an Event, and may be as harmless as a start of the kubelet.
		p.Severity, p.EndsAfter = "info", 10*time.Second
	}
	if r.Suffix != "" {
		p.Advice = append([]string{r.Suffix}, p.Advice...)
	}
	s.Problem = im.pack.declare(p)
	s.Name = unique("npd-"+strings.ToLower(r.Reason), "-", im.pack.Signatures, func(old signature) string { return old.Name })
	im.pack.Signatures = append(im.pack.Signatures, s)
	return nil
}

func (im *Importer) addPlugin(m *monitor, r *rule, p problem) error {
	// The permanent rule gives the same Event.
	if r.Type == temporary && slices.ContainsFunc(m.Rules, func(other rule) bool {
		return other.Type == permanent && other.Reason == r.Reason && other.Path == r.Path && slices.Equal(other.Args, r.Args)
	}) {
		return nil
	}
	if r.Path == "" || strings.ContainsAny(r.Path, `\:`) {
		return fmt.Errorf("%q is not a path on Linux", r.Path)
	}
	c := check{Command: append([]string{path.Clean(r.Path)}, r.Args...)}
	if !path.IsAbs(r.Path) {
		c.Command[0] = path.Join(im.Dir, r.Path)
	}
	var intervalErr, timeoutErr error
	c.Interval, intervalErr = time.ParseDuration(cmp.Or(r.Interval, m.Config.Interval, "30s"))
	c.Timeout, timeoutErr = time.ParseDuration(cmp.Or(r.Timeout, m.Config.Timeout, "5s"))
	if err := cmp.Or(intervalErr, timeoutErr); err != nil {
		return err
	}
	if path.Base(r.Path) == "health-checker" {
		// It restarts the component unless it is told not to.
		c.Command = append(slices.DeleteFunc(c.Command, func(arg string) bool { return strings.HasPrefix(arg, "--enable-repair") }), "--enable-repair=false")
		im.note("health-checker is given --enable-repair=false, since nodediag repairs nothing.")
	}
	im.note("Give the agent the flag --plugin=" + c.Command[0] + ", and that program.")
	p.Title, p.Advice = "A plugin reports "+r.Reason, []string{"Mend what the plugin reports. The finding ends with its next good run."}
	c.Problem = im.pack.declare(p)
	c.Name = unique(r.Reason, "-", im.pack.Checks, func(old check) string { return old.Name })
	im.pack.Checks = append(im.pack.Checks, c)
	return nil
}

func (im *Importer) note(text string) {
	if !slices.Contains(im.Notes, text) {
		im.Notes = append(im.Notes, text)
	}
}

// Pack returns the pack, headed by the notes and by what it lacks.
func (im *Importer) Pack() ([]byte, error) {
	if len(im.pack.Problems) == 0 {
		return nil, errors.New("no rule could be imported")
	}
	text := bytes.NewBufferString("# Imported from node-problem-detector by nodediag rules import.\n")
	for _, note := range im.Notes {
		fmt.Fprintln(text, "#", safetext.Line(note))
	}
	for _, lack := range im.LeftOut {
		fmt.Fprintln(text, "# Left out:", safetext.Line(lack))
	}
	im.pack.Version = 1
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := encoder.Encode(im.pack); err != nil {
		return nil, err
	}
	return text.Bytes(), rules.CheckPack("the imported pack", text.Bytes())
}
