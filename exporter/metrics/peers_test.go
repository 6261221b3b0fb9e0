package metrics

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func flood() *model.Report {
	r := &model.Report{}
	for i := range 70 {
		f := model.Finding{
			ID: fmt.Sprint(i), Problem: "DiskFull", Severity: model.Warning, Subject: fmt.Sprint("/mnt/", i), Summary: "root's words",
			Public: model.Wording{Summary: fmt.Sprint("anyone's words ", i, ".")}, Evidence: []model.Evidence{{Source: "journal", Text: strings.Repeat("x", 9000)}},
		}
		if i%2 == 1 {
			f.Problem, f.CausedBy = "PodEviction", new(fmt.Sprint(i-1))
		}
		r.Findings = append(r.Findings, f)
	}
	return r
}

func TestAPeerIsToldNoTextThatAScrapeLacks(t *testing.T) {
	r := flood()
	scrape, shared := scraped(exporter(t, fullConfig(r))), forPeer(r, false, false)
	if len(shared.Findings) != 50 || shared.Omitted != 20 || shared.Detailed {
		t.Fatalf("shared %d findings and omitted %d", len(shared.Findings), shared.Omitted)
	}
	for i, f := range shared.Findings {
		isScraped := strings.Contains(scrape, `subject="`+f.Subject+`"`) && strings.Contains(scrape, f.PublicSummary)
		if !isScraped || f.Summary != "" || f.Evidence != nil || (f.Problem == "PodEviction") != (f.Cause == i && i > 0) {
			t.Errorf("shared %+v", f)
		}
	}
}

func TestATrustedPeerGetsBoundedEvidenceUnlessItAsksForBrevity(t *testing.T) {
	if f := forPeer(flood(), true, false).Findings[0]; f.Summary != "root's words" || len(f.Evidence) != 1 || len(f.Evidence[0].Text) > maxPeerEvidence+10 {
		t.Errorf("shared %+v", f)
	}
	if brief := forPeer(flood(), true, true); len(brief.Findings) != model.BriefPeerFindings || brief.Findings[0].Evidence != nil {
		t.Errorf("shared %+v", brief)
	}
}
