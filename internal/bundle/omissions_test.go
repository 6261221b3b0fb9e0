package bundle

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func TestEveryLogIsIncludedOrNamed(t *testing.T) {
	const dir = "/var/log/pods/" + etcdLogs
	filler := strings.Repeat(criPrefix+"F routine\n", maxTailBytes/len(criPrefix))
	contents := sample()
	addFiles(t, &contents, map[string]string{
		dir + "2.log":                          "",
		dir + "2.log.20260301-110000":          criPrefix + "F before the rotation\n",
		dir + "2.log.20260301-100000":          criPrefix + "F first words\n" + filler + criPrefix + "F end of the older part\n",
		dir + "2.log.20260301-090000":          criPrefix + "F oldest\n",
		dir + "2.log.20260301-080000.gz":       "",
		dir + "1.log":                          strings.Repeat(criPrefix+"P "+strings.Repeat("word ", 3000)+"\n", 5) + criPrefix + "F end\n",
		dir + "0.log":                          "",
		dir + "core":                           "",
		"/var/log/pods/shop_web_1-2/web/0.log": "",
	})
	contents.Journal = journalOf(strings.Repeat("word ", maxMessageBytes))
	found := members(t, pack(t, contents))
	expectIn(t, found, "pods/"+etcdLogs+"2.log.20260301-110000", "before the rotation")
	expectIn(t, found, "pods/"+etcdLogs+"2.log.20260301-100000", "end of the older part")
	expectIn(t, found, "pods/"+etcdLogs+"1.log", "word [cut]\n")
	expectIn(t, found, "journal.log", "word [cut]\n")
	expectIn(t, found, "omitted.txt", "-100000: its first ", "-090000: it is over the limit", "-080000.gz: ", "1.log: the end of 1 message",
		"/0.log: only a container's last 2 runs", "core: ", "shop_web_1-2: it is an application's", "journal: the end of 1 message", "last 60 minutes")
}

func TestShortenedLogBeginsWithAWholeMessage(t *testing.T) {
	fragment := criPrefix + "P " + strings.Repeat("x", 1000) + "\n"
	rest := criPrefix + "P password=\n" + criPrefix + "F swordfish\n" + criPrefix + "F whole\n"
	contents := sample()
	addFiles(t, &contents, map[string]string{"/var/log/pods/" + etcdLogs + "0.log": strings.Repeat(fragment, 300) + rest})
	if got := members(t, pack(t, contents))["pods/"+etcdLogs+"0.log"]; got != criPrefix+"F whole\n" {
		t.Errorf("got %.200q", got)
	}
}

func TestLogsAreFoundWhereTheNodeKeepsThem(t *testing.T) {
	const docker = "/var/lib/docker/containers/3c7a/3c7a-json.log"
	record := func(text string) string {
		return `{"log":"` + text + `\n","stream":"stderr","time":"2026-03-01T10:29:51Z"}` + "\n"
	}
	contents := sample()
	addFiles(t, &contents, map[string]string{
		"/var/lib/kubelet/config.yaml":     "kind: KubeletConfiguration\npodLogsDir: /data/logs\n",
		"/data/logs/" + etcdLogs + "2.log": criPrefix + "F moved\n",
		docker:                             record("newer"),
		docker + ".1":                      record("older"),
		"/var/log/syslog":                  "today\n",
		"/var/log/syslog.1":                "yesterday\n",
		"/var/log/syslog.2.gz":             "",
	})
	check(t, os.Symlink(docker, string(contents.Host.Root)+"/data/logs/"+etcdLogs+"1.log"))
	contents.LogFiles = []string{"/var/log/syslog", "/var/log/gone.log"}
	found := members(t, pack(t, contents))
	expectIn(t, found, "pods/"+etcdLogs+"2.log", "moved")
	expectIn(t, found, "pods/"+etcdLogs+"1.log", criPrefix+"F newer")
	expectIn(t, found, "pods/"+etcdLogs+"1.log.1", criPrefix+"F older")
	expectIn(t, found, "files/var/log/syslog.1", "yesterday")
	expectIn(t, found, "omitted.txt", "syslog.2.gz: ", "gone.log: ")
}

func TestLargeHistoryKeepsEveryFinding(t *testing.T) {
	contents := sample()
	finding := contents.Report.Findings[0]
	finding.Evidence = []model.Evidence{{Text: strings.Repeat("a line ", 1000)}}
	contents.Report.Findings, contents.History.Findings = nil, nil
	for i := range 1000 {
		finding.ID = fmt.Sprint(i)
		contents.Report.Findings = append(contents.Report.Findings, finding)
	}
	packed := pack(t, contents)
	got, err := Decode(bytes.NewReader(packed))
	if err != nil || len(got.Findings) != 1000 || len(got.Findings[0].Evidence) != 1 || len(got.Findings[999].Evidence) != 0 {
		t.Errorf("got %d findings, %v", len(got.Findings), err)
	}
	expectIn(t, members(t, packed), "omitted.txt", "bundle.json: the evidence of 401 findings")
}
