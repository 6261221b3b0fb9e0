package probes

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/test/harness/sinktest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// node is a scratch host, with what the probes said about it.
type node struct {
	t      testing.TB
	config Config

	mu      sync.Mutex
	pods    []model.StaticPod
	results []model.ProbeResult
	member  *model.EtcdMember
}

func newNode(t testing.TB) *node {
	// A socket's path must be short, which t.TempDir's is not.
	root := must(os.MkdirTemp("", "probes")) //nolint:usetesting // See above.
	t.Cleanup(func() { ok(t, os.RemoveAll(root)) })
	n := &node{t: t}
	n.config = Config{
		Root: hostfs.Root(root), Procfs: filepath.Join(root, "proc"), APIServerAddress: closedAddress(t), speedup: 5,
		StaticPods:  func() (pods []model.StaticPod) { n.locked(func() { pods = n.pods }); return pods },
		Record:      func(r model.ProbeResult) { n.locked(func() { n.results = append(n.results, r) }) },
		PublishEtcd: func(m *model.EtcdMember) { n.locked(func() { n.member = m }) },
	}
	n.write("/etc/hosts", "127.0.0.1 localhost\n")
	return n
}

func (n *node) locked(do func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	do()
}

func (n *node) path(hostPath string) string { return filepath.Join(string(n.config.Root), hostPath) }

func (n *node) write(hostPath, content string) {
	n.t.Helper()
	ok(n.t, os.MkdirAll(filepath.Dir(n.path(hostPath)), 0o700))
	ok(n.t, os.WriteFile(n.path(hostPath), []byte(content), 0o600))
}

func (n *node) setPods(pods ...model.StaticPod) { n.locked(func() { n.pods = pods }) }

// process adds an entry to the scratch /proc.
func (n *node) process(pid int, name, state string, arguments ...string) {
	directory := fmt.Sprintf("/proc/%d/", pid)
	n.write(directory+"stat", fmt.Sprintf("%d (%s) %s 1%s\n", pid, name, state, strings.Repeat(" 0", 48)))
	n.write(directory+"cmdline", strings.Join(append([]string{name}, arguments...), "\x00")+"\x00")
	n.write(directory+"comm", name+"\n")
}

// pod makes a static pod from NAME=VALUE flags.
func pod(component model.Component, flags ...string) model.StaticPod {
	made := model.StaticPod{Component: component}
	for _, flag := range append([]string{"v=2"}, flags...) {
		name, value, _ := strings.Cut(flag, "=")
		made.Flags = append(made.Flags, model.Flag{Container: string(component), Program: string(component), Name: name, Value: value})
	}
	return made
}

// watched is a running probe.
type watched struct {
	t    testing.TB
	sink *sinktest.Sink
	stop func()
}

func (n *node) start(probe func(Config) model.Source) *watched {
	w := &watched{t: n.t, sink: &sinktest.Sink{}}
	w.stop = w.sink.Start(n.t, probe(n.config))
	n.t.Cleanup(func() {
		if all := w.snapshots(); n.t.Failed() {
			n.t.Logf("status: %+v\nlast snapshots: %+v", w.sink.LastStatus(), all[max(len(all)-2, 0):])
		}
	})
	return w
}

func (w *watched) snapshots() []model.Snapshot { return sinktest.All[model.Snapshot](w.sink) }

// await waits for a snapshot, from now on, that satisfies match.
func (w *watched) await(what string, match func(model.Snapshot) bool) (found model.Snapshot) {
	w.t.Helper()
	from := max(len(w.snapshots())-1, 0)
	testenv.Eventually(w.t, what, func() bool {
		fresh := w.snapshots()[from:]
		i := slices.IndexFunc(fresh, match)
		if i >= 0 {
			found = fresh[i]
		}
		return i >= 0
	})
	return found
}

func (w *watched) awaitSymptom(problem model.ProblemName, words string) (found model.Symptom) {
	w.t.Helper()
	w.await(fmt.Sprintf("%s saying %q", problem, words), func(s model.Snapshot) bool {
		return slices.ContainsFunc(s.Symptoms, func(symptom model.Symptom) bool {
			found = symptom
			return symptom.Problem == problem && strings.Contains(textOf(symptom), words)
		})
	})
	return found
}

func (w *watched) awaitWorking(component model.Component) model.Snapshot {
	w.t.Helper()
	return w.await(string(component)+" working", func(s model.Snapshot) bool {
		return len(s.Symptoms) == 0 && slices.Contains(s.Working, component)
	})
}

func (w *watched) awaitStatus(state model.SourceState, words string) {
	w.t.Helper()
	testenv.Eventually(w.t, fmt.Sprintf("status %s saying %q", state, words), func() bool {
		status := w.sink.LastStatus()
		return status.State == state && strings.Contains(safetext.Full(status.Detail), words)
	})
}

// neverBlamed fails if any snapshot from the given one on has a symptom.
func (w *watched) neverBlamed(from int) {
	w.t.Helper()
	for _, snapshot := range w.snapshots()[from:] {
		if len(snapshot.Symptoms) > 0 {
			w.t.Errorf("wrongly blamed: %+v", snapshot.Symptoms)
		}
	}
}

func textOf(symptom model.Symptom) string {
	texts := append([]string{symptom.Summary}, symptom.Advice...)
	for _, piece := range symptom.Evidence {
		texts = append(texts, piece.Text)
	}
	return strings.Join(texts, "\n")
}

func listen(t testing.TB, address string) net.Listener {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", address)
	ok(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// closedAddress is on a loopback address of its own, so that no other test's
// server can come to listen there.
func closedAddress(t testing.TB) string {
	var octets [3]byte
	must(rand.Read(octets[:]))
	listener := listen(t, net.IPv4(127, 1+octets[0]%250, octets[1], 1+octets[2]%250).String()+":0")
	ok(t, listener.Close())
	return listener.Addr().String()
}

func portOf(address string) string { return target{address: address}.port() }

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// server is a real HTTP server that keeps its error log.
type server struct {
	*httptest.Server
	errors lockedBuffer
}

func serve(t testing.TB, address string, certificate *tls.Certificate, handler http.HandlerFunc) *server {
	s := &server{}
	s.Server = &httptest.Server{
		Listener: listen(t, address),
		Config:   &http.Server{Handler: handler, ErrorLog: log.New(&s.errors, "", 0), ReadHeaderTimeout: time.Minute},
	}
	if certificate == nil {
		s.Start()
	} else {
		s.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12}
		s.StartTLS()
	}
	t.Cleanup(s.Close)
	return s
}

func healthy(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }
func silent(_ http.ResponseWriter, r *http.Request)  { <-r.Context().Done() }

const day = 24 * time.Hour

// issue makes a certificate for names, valid from and until the given offsets
// from now. Without an issuer it is a CA.
func issue(issuer *tls.Certificate, from, until time.Duration, names ...string) *tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, NotBefore: time.Now().Add(from), NotAfter: time.Now().Add(until),
		IsCA: issuer == nil, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	for _, name := range names {
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey))
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: must(x509.ParseCertificate(der))}
}

func valid(issuer *tls.Certificate, names ...string) *tls.Certificate {
	return issue(issuer, -day, 364*day, names...)
}

// writePair writes BASE.crt and BASE.key.
func (n *node) writePair(base string, pair *tls.Certificate) {
	n.write(base+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})))
	n.write(base+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
}
