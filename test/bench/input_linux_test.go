package bench

import (
	"bufio"
	_ "embed"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/nodediag/nodediag/internal/model"
)

// patternsFile holds what one would give grep to find what the signatures do.
const patternsFile = "testdata/patterns.txt"

// Each line of these is a program's name and a message with {PLACEHOLDERS}.
var (
	//go:embed testdata/routine.txt
	routineForms string
	//go:embed testdata/problems.txt
	problemForms string
	//go:embed testdata/patterns.txt
	patternLines string
)

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

type pod struct{ namespace, name, app, uid, containerID string }

// podNumber makes up a pod, the same for the same number.
func podNumber(i int) pod {
	namespaces := []string{"shop", "payments", "monitoring", "ingress-system", "batch"}
	apps := []string{"cart", "checkout-api", "frontend", "queue-worker", "search-indexer", "postgres", "gateway"}
	r := rand.New(rand.NewPCG(uint64(i), 2))
	hex := fmt.Sprintf("%016x%016x%016x%016x%016x%016x", r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64())
	app := apps[i%len(apps)]
	return pod{
		namespace: namespaces[i%len(namespaces)], name: fmt.Sprintf("%s-%s-%05d", app, hex[:10], i), app: app, containerID: hex[32:],
		uid: strings.Join([]string{hex[:8], hex[8:12], hex[12:16], hex[16:20], hex[20:32]}, "-"),
	}
}

// form is a message split at its placeholders, which have the odd indexes.
type form struct {
	program string
	parts   []string
}

func parseForms(text string) (forms []form) {
	placeholder := regexp.MustCompile(`\{([A-Z][A-Z0-9]*)\}`)
	for _, line := range lines(text) {
		program, message, _ := strings.Cut(line, " ")
		forms = append(forms, form{program, strings.Split(placeholder.ReplaceAllString(message, "\x00$1\x00"), "\x00")})
	}
	return forms
}

func (f form) fill(at time.Time, p pod, random *rand.Rand) string {
	text := make([]byte, 0, 400)
	for i, part := range f.parts {
		if i%2 == 0 {
			text = append(text, part...)
			continue
		}
		switch part {
		case "T":
			text = append(at.AppendFormat(text, "0102 15:04:05.000000"), "     812"...)
		case "RFC":
			text = at.AppendFormat(text, time.RFC3339Nano)
		case "NS":
			text = append(text, p.namespace...)
		case "POD":
			text = append(text, p.name...)
		case "APP":
			text = append(text, p.app...)
		case "UID":
			text = append(text, p.uid...)
		case "ID":
			text = append(text, p.containerID...)
		case "H5":
			text = strconv.AppendInt(text, 1<<16+random.Int64N(15<<16), 16)
		case "N":
			text = strconv.AppendInt(text, 1000+random.Int64N(9000), 10)
		case "IP":
			text = fmt.Appendf(text, "10.128.%d.%d", random.IntN(256), random.IntN(256))
		default:
			panic("unknown placeholder " + part)
		}
	}
	return string(text)
}

// crashLoop is a line that alone proves a problem of the pod with this number.
func crashLoop() func(number int) string {
	f := parseForms(problemForms)[0]
	return func(number int) string { return f.fill(time.Now().UTC(), podNumber(number), nil) }
}

type logLine struct {
	at               time.Time
	program, message string
	problem          bool
}

const (
	problemEvery = 100
	// logSpan keeps a backlog within the agent's look-back while the benchmarks run.
	logSpan = 4 * time.Minute
)

// nodeLog is the log of a node with 250 pods, until end. A tenth of it is
// containerd's and the rest the kubelet's.
func nodeLog(count int, end time.Time) iter.Seq[logLine] {
	return func(yield func(logLine) bool) {
		random, problems := rand.New(rand.NewPCG(1, 1)), parseForms(problemForms)
		routine := map[string][]form{}
		for _, f := range parseForms(routineForms) {
			routine[f.program] = append(routine[f.program], f)
		}
		pods := make([]pod, 250)
		for i := range pods {
			pods[i] = podNumber(i)
		}
		for i := range count {
			line := logLine{at: end.UTC().Add(-logSpan / time.Duration(count) * time.Duration(count-i)), problem: i%problemEvery == problemEvery-1}
			forms := routine["kubelet"]
			if line.problem {
				forms = problems
			} else if i%10 == 0 {
				forms = routine["containerd"]
			}
			f := forms[random.IntN(len(forms))]
			line.program, line.message = f.program, f.fill(line.at, pods[random.IntN(len(pods))], random)
			if !yield(line) {
				return
			}
		}
	}
}

// writeText saves a log as `journalctl` prints it, and returns its size.
func writeText(b *testing.B, path string, log iter.Seq[logLine]) (size int) {
	file, err := os.Create(path)
	must(b, err)
	out := bufio.NewWriterSize(file, 1<<20)
	for line := range log {
		n, _ := out.WriteString(line.at.Format("Jan 02 15:04:05") + " node-1 " + line.program + "[812]: " + line.message + "\n")
		size += n
	}
	must(b, out.Flush())
	must(b, file.Close())
	return size
}

func TestTheInputIsAsDescribedAndBothSidesFindTheSameLines(t *testing.T) {
	const count = 20_000
	matcher, err := rules.Default().Matcher, error(nil)
	must(t, err)
	patterns := lines(patternLines)
	anyPattern := regexp.MustCompile(strings.Join(patterns, "|"))
	var size, kubelet, seen int
	for line := range nodeLog(count, time.Now()) {
		if size += len(line.message); line.program == "kubelet" {
			kubelet++
		}
		var symptom bool
		matcher.Match(&model.Line{Writer: model.WriterOf(line.program), Text: []byte(line.message)}, func(o model.Observation) {
			_, is := o.(model.Symptom)
			symptom = symptom || is
		})
		// Go's expressions are slow, so they see only a sample of the routine lines.
		if seen++; symptom != line.problem || (line.problem || seen < 500) && anyPattern.MatchString(line.message) != line.problem {
			t.Fatalf("problem: %t, but signatures say %t and patterns %t: %s", line.problem, symptom, anyPattern.MatchString(line.message), line.message)
		}
	}
	if mean := size / count; len(patterns) != 60 || mean < 195 || mean > 210 || kubelet != count*9/10 {
		t.Errorf("%d patterns, %d bytes a message, %d of %d from the kubelet", len(patterns), mean, kubelet, count)
	}
}
