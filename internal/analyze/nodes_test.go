package analyze

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/model"
)

func TestOneNodeIsDiagnosedWithAllTheOthers(t *testing.T) {
	whole := run(t, Options{Paths: []string{twoMembersDown}})
	for _, node := range whole.Input.Nodes {
		got := run(t, Options{Paths: []string{twoMembersDown}, Nodes: []string{node}})
		equal(t, "nodes", got.Input.Nodes, []string{node})
		for _, finding := range whole.Findings {
			has := func(id string) bool {
				return slices.ContainsFunc(got.Findings, func(f model.Finding) bool { return f.ID == id })
			}
			if finding.Node == node && (!has(finding.ID) || !finding.IsRoot() && !has(*finding.CausedBy)) {
				t.Errorf("%s lost %s or its cause: %q", node, finding.Problem, outline(got))
			}
		}
	}
	got := run(t, Options{Paths: []string{twoMembersDown}, Nodes: []string{"master-0"}})
	equal(t, "quorum", find(t, got, "EtcdQuorumLost").Summary, find(t, whole, "EtcdQuorumLost").Summary)
	if slices.ContainsFunc(got.Findings, func(f model.Finding) bool { return f.Problem == "APIServerTimeout" }) {
		t.Errorf("another node's own trouble is shown: %q", outline(got))
	}
}

func TestTheClusterCanBeSelectedInNodesLogs(t *testing.T) {
	got := run(t, Options{Paths: []string{twoMembersDown}, Nodes: []string{"cluster"}})
	mentions(t, places(got), "EtcdQuorumLost on cluster")
	equal(t, "start", got.Input.From, run(t, Options{Paths: []string{twoMembersDown}}).Input.From)
}

// memberBundles has a bundle for each member, which was down for ten minutes from
// the given minute, or never if that is negative. A size of 0 is left unsaid.
func memberBundles(t *testing.T, size int, minutes ...int) tree {
	t.Helper()
	files := tree{}
	for i, minute := range minutes {
		node, since := fmt.Sprint("master-", i), began.Add(time.Duration(minute)*time.Minute)
		contents := bundle.Contents{EtcdMembers: size, Report: model.Report{
			Version: model.ReportVersion, Node: node, Time: began.Add(time.Hour), Sources: []model.SourceStatus{{Name: "etcd", State: model.SourceOK}},
		}}
		if minute >= 0 {
			contents.History.Findings = []model.Finding{{
				ID: node, Problem: "EtcdMemberDown", Severity: model.Warning, Node: node, Subject: "etcd",
				Since: since, LastSeen: since, ResolvedAt: new(since.Add(10 * time.Minute)),
			}}
		}
		var archive strings.Builder
		if err := bundle.Write(&archive, contents); err != nil {
			t.Fatal(err)
		}
		files[node+".tar.gz"] = archive.String()
	}
	return files
}

func TestQuorumIsOfTheClusterAndNotOfTheBundlesAtHand(t *testing.T) {
	equal(t, "two of five", places(memberBundles(t, 5, 0, 6).analyze(t, Options{})), []string{"EtcdMemberDown on master-0", "EtcdMemberDown on master-1"})
	mentions(t, places(memberBundles(t, 5, 0, 6, 7).analyze(t, Options{})), "EtcdQuorumLost on cluster")
	mentions(t, places(memberBundles(t, 3, 0, 6).analyze(t, Options{})), "EtcdQuorumLost on cluster")
}

func TestBundlesShowLostQuorum(t *testing.T) {
	loss := find(t, memberBundles(t, 0, 0, 6, -1).analyze(t, Options{}), "EtcdQuorumLost")
	mentions(t, []string{loss.Summary}, "from 2024-03-05 10:06:00 to 2024-03-05 10:10:00 UTC (4m0s): master-0 and master-1")
	for name, minutes := range map[string][]int{"in turn": {0, 11, -1}, "two of five": {0, 6, -1, -1, -1}} {
		equal(t, name, places(memberBundles(t, 0, minutes...).analyze(t, Options{})), []string{"EtcdMemberDown on master-0", "EtcdMemberDown on master-1"})
	}
}

func TestANarrowedReportRecordsItsFilter(t *testing.T) {
	files := tree{"kubelet.log": render(outage(), short)}
	equal(t, "filter of a whole report", files.analyze(t, Options{}).Input.Filter, nil)
	got := files.analyze(t, Options{Nodes: []string{"master-0"}, Since: began.In(time.FixedZone("", 3600))})
	equal(t, "filter", got.Input.Filter, &model.Filter{Nodes: []string{"master-0"}, Since: began})
}

func TestLinesPastTheLimitOnSubjectsAreUnseen(t *testing.T) {
	var log strings.Builder
	for i := range 4007 {
		fmt.Fprintf(&log, "2026-03-01T10:00:00+00:00 master-0 kernel: EXT4-fs (dm-%d): Remounting filesystem read-only\n", i)
	}
	got := tree{"journal.log": log.String()}.analyze(t, Options{}).Input.Warnings
	if len(got) != 1 || !strings.Contains(got[0], "7 lines of FilesystemReadOnly") {
		t.Errorf("warnings: %q", got)
	}
}
