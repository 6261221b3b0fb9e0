package probes

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

func (n *node) enable(service string) { n.write(enabledUnits+"/"+service+".service", "") }

func TestADistributionWhoseDataIsNotMountedIsNotAbsent(t *testing.T) {
	t.Parallel()
	for _, probe := range []func(Config) model.Source{NewAPIServer, NewEtcd, NewRuntime, NewKubelet, NewCertificates} {
		n := newNode(t)
		n.enable("k3s")
		n.start(probe).awaitStatus(model.SourceFailing, k3sData+" is not among the host's files")
	}
}

func TestAnAPIServerThatSystemdRunsIsNotAbsent(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.enable("kube-apiserver")
	w := n.start(NewAPIServer)
	w.awaitStatus(model.SourceFailing, "--apiserver.address")
	api := serve(t, n.config.APIServerAddress, valid(nil), healthy)
	w.awaitWorking(model.APIServer)
	api.Close()
	w.awaitSymptom("APIServerRefused", "refuses")
}

func TestUnreadableHostsFileFailsTheSource(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	ok(t, errors.Join(os.Remove(n.path("/etc/hosts")), os.Mkdir(n.path("/etc/hosts"), 0o700)))
	n.start(NewLoopback).awaitStatus(model.SourceFailing, "/etc/hosts")
}

func TestWhatAServerSaysIsQuoted(t *testing.T) {
	for _, err := range []error{errors.New("malformed HTTP response: hunter2"), &callError{method: "Status", text: "hunter2"}} {
		detail := new(trace).result(&stageError{stage: "status", err: err}).Detail
		if public := safetext.Public(detail); strings.Contains(public, "hunter2") || !strings.HasPrefix(public, "status: ") || !strings.Contains(detail, "hunter2") {
			t.Errorf("got %q", detail)
		}
	}
}
