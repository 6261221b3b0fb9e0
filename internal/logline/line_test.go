package logline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

var lines = []struct {
	text string
	form Form
	// want is time|host|program|message.
	want string
}{
	{"Jul  3 10:23:51 oak kubelet[1]: a b", Syslog, "2000-07-03 10:23:51|oak|kubelet|a b"},
	{"déc. 03 10:23:51.5 oak etcd: a", Syslog, "2000-12-03 10:23:51.5|oak|etcd|a"},
	{"Thg 11 03 10:23:51 oak etcd: a", Syslog, "2000-11-03 10:23:51|oak|etcd|a"},
	{"十二月 03 10:23:51 oak etcd: a", Syslog, "2000-12-03 10:23:51|oak|etcd|a"},
	{"Jul 03 2019 10:23:51 oak etcd: a", Syslog, "2019-07-03 10:23:51|oak|etcd|a"},
	{"Jul  3 10:23:51 oak kern.warn kernel: [  12.500000] a", Syslog, "2000-07-03 10:23:51|oak|kernel|a"},
	{"<30>Jul  3 10:23:51 <redacted> crio[2]: a", Syslog, "2000-07-03 10:23:51|<redacted>|crio|a"},
	{"<30>1 2019-07-03T10:23:51Z oak kubelet 9 - - a", Syslog, "2019-07-03 10:23:51|oak|kubelet|a"},
	{"Mi 2019-07-03 10:23:51 CEST oak kubelet.service[1]: a", Syslog, "2019-07-03 08:23:51|oak|kubelet.service|a"},
	{"Wed 2019-07-03 10:23:51 CST oak kubelet[1]: a", Syslog, "2019-07-03 10:23:51|oak|kubelet|a"},
	{"Wed 2019-07-03 10:23:51 +03 oak kubelet[1]: a", Syslog, "2019-07-03 07:23:51|oak|kubelet|a"},
	{"2019-07-03T10:23:51+05:30 oak sudo: a", Syslog, "2019-07-03 04:53:51|oak|sudo|a"},
	{"[   12.500000] systemd[1]: a", Syslog, "1970-01-01 00:00:12.5||systemd|a"},
	{"[   12.500000] nginx[7]: segfault", Dmesg, "1970-01-01 00:00:12.5|||nginx[7]: segfault"},
	{"[   12.500000] EXT4-fs error: a", Dmesg, "1970-01-01 00:00:12.5|||EXT4-fs error: a"},
	{"2019-07-03T10:23:51.123456789Z fatal error: a", Stamped, "2019-07-03 10:23:51.123456789|||fatal error: a"},
	{"2019-07-03T10:23:51Z stdout F ", CRI, "2019-07-03 10:23:51|||"},
	{"2019-07-03 10:23:51.500000 W | wal: a", Timed, "2019-07-03 10:23:51.5|||2019-07-03 10:23:51.500000 W | wal: a"},
	{`time="2019-07-03 10:23:51.5+02:00" level=info`, Timed, `2019-07-03 08:23:51.5|||time="2019-07-03 10:23:51.5+02:00" level=info`},
	{`{"ts":1562149431500.0,"msg":"a"}`, JSON, `2019-07-03 10:23:51.5|||{"ts":1562149431500.0,"msg":"a"}`},
	{`{"ts": 1562149431.5}`, JSON, `2019-07-03 10:23:51.5|||{"ts": 1562149431.5}`},
	{`{"ts":1.5621494315e+09}`, JSON, `2019-07-03 10:23:51.5|||{"ts":1.5621494315e+09}`},
	{`{"log":"\"a\"\n","stream":"stderr","time":"2019-07-03T10:23:51Z"}`, Docker, `2019-07-03 10:23:51|||"a"`},
	{"I see this: E0703 10:23:51.500000  1 a.go:1] a", Klog, "2000-07-03 10:23:51.5|||E0703 10:23:51.500000  1 a.go:1] a"},
	{"12:panic: a", Bare, "|||panic: a"},
	{"x509: current time 2019-07-03T10:23:51Z is after", Bare, "|||x509: current time 2019-07-03T10:23:51Z is after"},
	{"  creationTimestamp: 2019-07-03T10:23:51Z", Bare, "|||  creationTimestamp: 2019-07-03T10:23:51Z"},
	{"9999-07-03T10:23:51Z a", Bare, "|||9999-07-03T10:23:51Z a"},
}

func TestParse(t *testing.T) {
	for _, test := range lines {
		line, when := Parse([]byte(test.text)), ""
		if line.Clock.Kind != NoClock {
			when = line.Clock.Time().Format("2006-01-02 15:04:05.999999999")
		}
		if got := fmt.Sprintf("%s|%s|%s|%s", when, line.Host, line.Program, line.Text); got != test.want || line.Form != test.form {
			t.Errorf("%s\n got form %d %s\nwant form %d %s", test.text, line.Form, got, test.form, test.want)
		}
		if !strings.HasPrefix(test.text[line.HostAt:], string(line.Host)) {
			t.Errorf("%s: the host is not at %d", test.text, line.HostAt)
		}
	}
}

func TestEveryMonthNameMeansOneMonth(t *testing.T) {
	for i, names := range monthNames {
		for name := range strings.FieldsSeq(names) {
			if got := monthNumber([]byte(name)); got != i+1 {
				t.Errorf("%s is month %d, want %d", name, got, i+1)
			}
		}
	}
}

func messages(text string) []string {
	var list []string
	for rest := []byte(text); len(rest) > 0; {
		line := Parse(rest)
		rest = line.Split()
		list = append(list, string(line.Text))
	}
	return list
}

func TestSplit(t *testing.T) {
	const klog = "E0703 10:23:51.500000  1 a.go:1] "
	for text, want := range map[string][]string{
		`Jul 03 10:23:51 oak a[1]: "cutJul 03 10:23:52 oak a[1]: two`:           {`"cut`, "two"},
		"[ 1.000000] one [ 2.000000] two [<ffff>] x":                            {"one", "two [<ffff>] x"},
		klog + `err="` + klog + `quoted" ` + klog + "two":                       {klog + `err="` + klog + `quoted"`, klog + "two"},
		klog + `last words:\n` + klog + "quoted":                                {klog + `last words:\n` + klog + "quoted"},
		"2019-07-03T10:23:51.000000001Z now 2019-07-03T10:23:51Z is too late":   {"now 2019-07-03T10:23:51Z is too late"},
		`Jul 03 10:23:51 oak a[1]: out="Jul 03 10:00:00 elm b[2]: quoted" done`: {`out="Jul 03 10:00:00 elm b[2]: quoted" done`},
	} {
		if got := messages(text); !slices.Equal(got, want) {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestParseLead(t *testing.T) {
	for text, want := range map[string]Lead{
		"12:": {}, "> ": {}, "master-0 ": {Word: "master-0"}, "a/b-1.log:": {Path: "a/b-1.log"}, "a/b-1.log:12:": {Path: "a/b-1.log"},
		"a.log-12-": {Path: "a.log"}, `C:\logs\a.log:3:`: {Path: `C:\logs\a.log`}, "3:[pod/etcd-oak/etcd] ": {Pod: "etcd-oak", Container: "etcd"},
	} {
		if got := ParseLead([]byte(text)); got != want {
			t.Errorf("ParseLead(%q) = %+v, want %+v", text, got, want)
		}
	}
}

func TestWriterOf(t *testing.T) {
	for message, want := range map[string]model.Component{
		"E0703 10:23:51.500000  1 pod_workers.go:1] a":                model.Kubelet,
		`{"ts":1,"caller":"kubelet/kubelet.go:2"}`:                    model.Kubelet,
		`{"level":"warn","caller":"etcdserver/util.go:1"}`:            model.Etcd,
		"2019-07-03 10:23:51.500000 W | wal: a":                       model.Etcd,
		"E0703 10:23:51.500000  1 reflector.go:1] a":                  "",
		`{"logger":"etcd-client","caller":"v3/retry_interceptor.go"}`: "",
	} {
		if got := WriterOf([]byte(message)); got != want {
			t.Errorf("WriterOf(%s) = %q, want %q", message, got, want)
		}
	}
}

func FuzzLines(f *testing.F) {
	for _, test := range lines {
		f.Add(test.text + " " + test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for rest := []byte(text); len(rest) > 0; {
			line, before := Parse(rest), len(rest)
			if rest = line.Split(); len(rest) >= before {
				t.Fatalf("splitting %q makes no progress", text)
			}
			ParseLead(line.Lead)
			Dates(line.Text)
			NodeOf(WriterOf(line.Text), line.Text)
		}
	})
}
