package signature

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/model"
)

func decode(t *testing.T, text string) (s Signature) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestVerifyNamesTheFault(t *testing.T) {
	const base = "name: x, problem: DiskFull, literals: [volume is full], "
	for _, c := range []struct{ signature, want string }{
		{"problem: DiskFull, literals: [full]", "name is missing"},
		{"name: x, literals: [full]", "exactly one of"},
		{base + "event: boot", "exactly one of"},
		{"name: x, problem: DiskFul, literals: [full]", `unknown problem "DiskFul"`},
		{"name: x, recovery: DiskFul, literals: [full]", `unknown problem "DiskFul"`},
		{"name: x, event: reboot, literals: [full]", `unknown event "reboot"`},
		{"name: x, problem: DiskFull", "literals is missing"},
		{"name: x, problem: DiskFull, literals: [ful]", "at least 4 bytes"},
		{base + "unless: ['']", "empty text"},
		{base + "pattern: '(open'", "pattern: error parsing regexp"},
		{base + "only_because: [Gremlins]", `only_because: unknown problem or component "Gremlins"`},
		{base + "weight: heavy", `unknown weight "heavy"`},
		{base + "about: me", `unknown about "me"`},
		{base + "evidence: diff", `unknown evidence "diff"`},
		{base + "subject: '{volume}'", `subject: unknown value "volume"`},
		{base + "summary: 'a {log.cause'", "{ is never closed"},
		{base + "summary: 'a [b'", "[ is never closed"},
		{base + "when: [log.level]", "write VALUE"},
		{base + "when: [log.level is not]", "nothing follows"},
		{base + "when: [log.level is loud]", `log.level is never "loud"`},
		{base + "when: [field.took over 5]", "not a duration"},
		{base + "examples: [all is well]", "none of the literals"},
		{base + "require: [data], examples: [volume is full]", "nothing from require"},
		{base + "unless: [tmp], examples: [tmp volume is full]", "a text from unless"},
		{base + "pattern: '^data', examples: [tmp volume is full]", "pattern does not match"},
		{base + "when: [log.level is error], examples: [volume is full]", "fails the condition: log.level is error"},
		{base + "subject: '{field.path}', examples: [volume is full]", "no value for {field.path}"},
		{base + `examples: ['"Event occurred" volume is full']`, "set quoted"},
		{base + "harmless: [no volume is full]", "harmless line"},
		{"name: x, event: started, about: unit, literals: [Started], examples: [Started cron.]", "which component"},
	} {
		err := decode(t, "{"+c.signature+"}").Verify(builtinCatalog())
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", c.signature, err, c.want)
		}
	}
}

func TestCompileRefusesARepeatedName(t *testing.T) {
	s := decode(t, "{name: x, problem: DiskFull, literals: [full]}")
	if _, err := Compile([]Signature{s, s}, builtinCatalog()); err == nil || !strings.Contains(err.Error(), "taken") {
		t.Errorf("got %v, want the name refused", err)
	}
}

func TestUserSignature(t *testing.T) {
	matcher := compile(t, decode(t, `
name: backup-slow
problem: DiskFull
writers: [application]
literals: [slow]
pattern: 'volume (?P<volume>\S+)'
when: [field.took over 1s, field.took under 1h, volume is not tmp]
subject: '{volume}'
summary: 'Writing to {volume} took {field.took}[ for {field.user|field.job}]'
lasted: '{field.took}'
weight: proof
severity: info
`))
	for text, want := range map[string]string{
		`slow volume data took=2.349s job="a \"b\""`:  `DiskFull proof info subject="data" for 2.3s: Writing to data took 2.3s for a "b" | Writing to data took [withheld] for [withheld]`,
		`{"msg":"slow volume data ","took":"1m0s"}`:   `DiskFull proof info subject="data" for 1m0s: Writing to data took 1m0s | Writing to data took [withheld]`,
		"slow volume \x1b[2J took=5s":                 `DiskFull proof info subject="\\x1b[2J" for 5s: Writing to \x1b[2J took 5s | Writing to \x1b[2J took [withheld]`,
		`slow volume data took=900ms`:                 "",
		`slow volume data took=2h`:                    "",
		`slow volume data undertook=5s`:               "",
		`slow volume data took=long`:                  "",
		`slow volume tmp took=5s`:                     "",
		`slow volume data note="it took=5s" took=1ms`: "",
	} {
		if got := describeAll(matcher, model.Application, text); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
	if got := describeAll(matcher, model.Kubelet, "slow volume data took=5s"); got != "" {
		t.Errorf("another writer's line gives %s", got)
	}
}

func TestSummaryDefaultsToTheTitle(t *testing.T) {
	matcher := compile(t, decode(t, "{name: x, problem: DiskFull, literals: [full]}"))
	problem, _ := builtinCatalog().Lookup("DiskFull")
	if got := describeAll(matcher, model.Kubelet, "full"); !strings.HasSuffix(got, ": "+problem.Title) {
		t.Errorf("got %s, want the title %q", got, problem.Title)
	}
}
