// Package rendertest has made-up reports for testing the ways of showing them.
package rendertest

import (
	"fmt"
	"reflect"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// Sensitive occurs in the samples' diffs and command lines, and nowhere else.
const Sensitive = "for-root-only"

const (
	manifest = "/etc/kubernetes/manifests/etcd.yaml"
	edit     = "--- before\n+++ after\n@@ -12,3 +12,3 @@\n     - --name=" + Sensitive + "\n-    - --data-dir=/var/lib/etcd\n+    - --data-dir =/var/lib/etcd\n"
)

func at(seconds int) time.Time { return time.Date(2026, 3, 1, 10, 0, seconds, 0, time.UTC) }

func finding(problem model.ProblemName, component model.Component, subject, summary string, from, to int) model.Finding {
	return model.Finding{
		ID: string(problem) + subject, Problem: problem, Severity: model.Critical, Node: "master-0", Component: component,
		Subject: subject, Summary: summary, Since: at(from), LastSeen: at(to), Count: 1,
		Evidence: []model.Evidence{{Time: at(from), Source: "journal kubelet.service", Text: "a line about " + subject}},
		Advice:   []string{"Read the log with `journalctl -u kubelet`."},
		Public:   model.Wording{Summary: summary},
	}
}

// Live is a node whose etcd manifest was edited badly.
func Live() model.Report {
	root := finding("StaticPodBadCommand", model.Etcd, manifest, "Line 13 has a space between --data-dir and its value", 61, 200)
	root.Evidence = []model.Evidence{{Time: at(60), Source: manifest, Line: 13, Text: edit, Kind: model.DiffEvidence}}
	root.Advice = append(root.Advice, "Correct the line. The kubelet restarts the pod as soon as the file is saved, so for etcd do this on one node at a time.")
	loop := finding("StaticPodCrashLoop", model.Etcd, "kube-system/etcd-master-0/etcd", "etcd has crashed 4 times", 75, 200)
	loop.CausedBy, loop.Count, loop.Evidence = &root.ID, 4, append(loop.Evidence, root.Evidence...)
	unready := finding("APIServerNotReady", model.APIServer, "127.0.0.1:6443", "The check etcd fails", 80, 200)
	unready.CausedBy = &loop.ID
	hang := finding("ExecProbeHang", model.Application, "shop/db-0/db", "The liveness probe hangs", 20, 200)
	hang.Severity, hang.Evidence = model.Warning, []model.Evidence{{Source: "/proc/4242", Text: "check " + Sensitive, Kind: model.CommandEvidence}}
	over := finding("KubeletDown", model.Kubelet, "kubelet", "The kubelet is stopped", 0, 30)
	over.ResolvedAt = new(at(30))
	return model.Report{
		Version: model.ReportVersion, Node: "master-0", Time: at(200),
		Findings: []model.Finding{root, loop, unready, over, hang},
		Sources: []model.SourceStatus{
			{Name: "journal", State: model.SourceOK, Detail: "2 files"},
			{Name: "runtime", State: model.SourceFailing, Detail: "permission denied", PublicDetail: "permission denied"},
			{Name: "podlog", State: model.SourceAbsent, Detail: "no such directory"},
		},
		Settling: []model.Grace{{
			Node: "master-0", Component: model.Scheduler, Reason: "is starting", Since: at(190), Until: at(490),
			Holding: []model.ProblemName{"LeaderElectionLost"},
		}},
		Events: []model.TimelineEvent{
			{Time: at(60), Node: "master-0", Kind: model.ManifestChanged, Component: model.Etcd, Subject: manifest, Summary: "manifest changed: " + manifest, Evidence: new(root.Evidence[0])},
			{Time: at(70), Node: "master-0", Kind: model.Crashed, Component: model.Etcd, Summary: "etcd exited"},
		},
	}
}

// Analysis is a cluster in which two etcd members were down together.
func Analysis() model.Report {
	ended := func(problem model.ProblemName, node string, from, to int) model.Finding {
		f := finding(problem, model.Etcd, "etcd", "etcd was not serving", from, to)
		f.ID, f.Node, f.ResolvedAt = f.ID+node, node, new(at(to))
		f.Evidence[0].Source, f.Evidence[0].Line = node+"/journal.txt", from
		return f
	}
	first, second := ended("EtcdMemberDown", "master-0", 100, 400), ended("EtcdMemberDown", "master-1", 250, 500)
	quorum := ended("EtcdQuorumLost", "master-1", 250, 400)
	first.Severity, quorum.CausedBy = model.Info, &second.ID
	stray := finding("StaticPodStrayFile", model.Etcd, manifest+".bak", "The kubelet reads this backup", 0, 0)
	stray.Severity, stray.Since, stray.LastSeen, stray.Evidence = model.Warning, time.Time{}, time.Time{}, nil
	input := &model.Input{
		Files: 3, Lines: 139204, Nodes: []string{"master-0", "master-1", "master-2"}, From: at(0), To: at(36000),
		Assumptions: []string{"the year is 2026"}, Warnings: []string{"logs.tar is cut short"},
		Skipped: []model.Skipped{{Path: "core", Reason: "binary"}},
	}
	for i := range 5 {
		input.Skipped = append(input.Skipped, model.Skipped{Path: fmt.Sprintf("%d.log", i), Reason: "empty"})
	}
	input.Skipped = append(input.Skipped, model.Skipped{Path: "2000 more files", Reason: "empty", Unnamed: 2000})
	return model.Report{
		Version: model.ReportVersion, Time: input.To, Input: input,
		Findings: []model.Finding{second, quorum, stray, first},
		Events: []model.TimelineEvent{
			{Time: at(380), Node: "master-0", Kind: model.Boot, Summary: "the machine booted"},
			{Time: at(30000), Node: "master-2", Kind: model.Started, Component: model.Kubelet, Summary: "kubelet started"},
		},
	}
}

// Crowded has n findings: half are effects of the first, and the rest are roots.
func Crowded(n int) model.Report {
	r := Live()
	r.Findings, r.Settling = []model.Finding{finding("RuntimeUnresponsive", model.Runtime, "runtime", "The runtime does not answer", 0, 200)}, nil
	for i := 1; i < n; i++ {
		f := finding("ContainerCrashLoop", model.Application, fmt.Sprintf("shop/web-%d/web", i), "The container keeps crashing", i%200, 200)
		if f.Severity = model.Warning; i < n/2 {
			f.CausedBy = &r.Findings[0].ID
		}
		r.Findings = append(r.Findings, f)
	}
	return r
}

// Inventory is the static-pod directory of Live.
func Inventory() model.Inventory {
	return model.Inventory{Directory: "/etc/kubernetes/manifests", Files: []model.ManifestFile{
		{Path: manifest, Size: 2406, Modified: at(60), Role: model.RoleRunning, Pod: "kube-system/etcd", Edit: edit},
		{Path: "/etc/kubernetes/manifests/.swp", Size: 12, Role: model.RoleIgnored, Detail: "a dotfile"},
	}}
}

// Exec is the exec processes of Live.
func Exec() []model.ExecProcess {
	return []model.ExecProcess{{
		PID: 4242, Container: "shop/db-0/db", Kind: "probe", State: "sleeping", Started: at(20),
		TimeoutSeconds: 5, Hung: true, Program: "check", Command: "check " + Sensitive,
	}}
}

// Probes is the probe results of Live: successes, then failures.
func Probes() []model.ProbeResult {
	var results []model.ProbeResult
	for second := 0; second <= 200; second += 5 {
		r := model.ProbeResult{Time: at(second), Probe: "apiserver", Target: "127.0.0.1:6443", OK: second < 80}
		r.Stages = []model.ProbeStage{{Name: "tcp", Seconds: 0.0002, OK: true}, {Name: "readyz", Seconds: 0.012, OK: r.OK}}
		if !r.OK {
			r.Detail, r.Stages[1].Seconds = "etcd failed", 2
		}
		results = append(results, r)
	}
	return results
}

// Taint appends text to every plain string that can be reached from the pointers.
func Taint(text string, pointers ...any) {
	for _, pointer := range pointers {
		taint(text, reflect.ValueOf(pointer))
	}
}

func taint(text string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		taint(text, v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			taint(text, v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Name != "ID" && field.Name != "CausedBy" {
				taint(text, value)
			}
		}
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(v.String() + text)
		}
	}
}
