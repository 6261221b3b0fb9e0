package bench

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

const pki = "/etc/kubernetes/pki"

// serve stands in for the node's components. They speak the real protocols,
// with kubeadm's key size, and are always healthy.
func (n *node) serve() {
	pair := n.writeCertificates()
	n.serveHTTP("127.0.0.1:6443", &tls.Config{Certificates: pair}, n.answerAsAPIServer)
	n.serveHTTP("127.0.0.1:2379", &tls.Config{Certificates: pair, ClientAuth: tls.RequireAnyClientCert}, answerAsEtcd)
	n.serveHTTP("127.0.0.1:2381", nil, answerAsEtcd)
	n.serveHTTP("127.0.0.1:10248", nil, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") })

	socket := n.Path("/run/crio/crio.sock")
	must(n.b, os.MkdirAll(filepath.Dir(socket), 0o755))
	listener, err := net.Listen("unix", socket)
	must(n.b, err)
	server := grpc.NewServer()
	cri.RegisterRuntimeServiceServer(server, runtimeService{})
	go func() { _ = server.Serve(listener) }()
	n.b.Cleanup(server.Stop)
}

func (n *node) serveHTTP(address string, secure *tls.Config, answer http.HandlerFunc) {
	listener, err := net.Listen("tcp", address)
	must(n.b, err)
	server := &http.Server{Handler: answer, TLSConfig: secure}
	if secure != nil {
		go func() { _ = server.ServeTLS(listener, "", "") }()
	} else {
		go func() { _ = server.Serve(listener) }()
	}
	n.b.Cleanup(func() { _, _ = server.Close(), listener.Close() })
}

// writeCertificates uses one self-signed certificate in every role.
func (n *node) writeCertificates() []tls.Certificate {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(n.b, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{{127, 0, 0, 1}},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(n.b, err)
	n.write(pki+"/node.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	n.write(pki+"/node.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	return []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}
}

func (n *node) answerAsAPIServer(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path != "/api/v1/pods":
		fmt.Fprint(w, "ok")
	case r.URL.Query().Has("watch"):
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	default:
		items := make([]string, n.containers)
		for i := range items {
			p := podNumber(i)
			items[i] = fmt.Sprintf(`{"metadata":{"namespace":%q,"name":%q,"uid":%q},"spec":{"containers":[{"name":%[4]q,`+
				`"livenessProbe":{"exec":{"command":["/bin/check"]},"timeoutSeconds":5,"periodSeconds":10}}]},`+
				`"status":{"phase":"Running","containerStatuses":[{"name":%[4]q,"containerID":"cri-o://%s"}]}}`,
				p.namespace, p.name, p.uid, p.app, p.containerID)
		}
		fmt.Fprintf(w, `{"metadata":{"resourceVersion":"1"},"items":[%s]}`, strings.Join(items, ","))
	}
}

func answerAsEtcd(w http.ResponseWriter, r *http.Request) {
	const member = 0xa1
	number := func(field protowire.Number, value uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value)
	}
	nested := func(field protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), value)
	}
	reply := func(message []byte) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/grpc")
		_, _ = w.Write(append([]byte{0, 0, 0, 0, byte(len(message))}, message...))
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
	}
	switch r.URL.Path {
	case "/etcdserverpb.Maintenance/Status":
		reply(append(nested(1, number(2, member)), number(4, member)...))
	case "/etcdserverpb.Cluster/MemberList":
		reply(nested(2, append(number(1, member), nested(2, []byte("node-a"))...)))
	case "/metrics":
		fmt.Fprintf(w, "etcd_server_has_leader 1\netcd_server_id{server_id=\"%x\"} 1\n", member)
		// A real member has about as many other series.
		for i := range 1800 {
			fmt.Fprintf(w, "grpc_server_handled_total{grpc_code=\"OK\",grpc_method=\"Call%d\",grpc_service=\"etcdserverpb.KV\",grpc_type=\"unary\"} 0\n", i)
		}
	default:
		fmt.Fprint(w, `{"health":"true","reason":""}`)
	}
}

type runtimeService struct {
	cri.UnimplementedRuntimeServiceServer
}

func (runtimeService) Version(context.Context, *cri.VersionRequest) (*cri.VersionResponse, error) {
	return &cri.VersionResponse{RuntimeName: "cri-o", RuntimeVersion: "1.34.0"}, nil
}

func (runtimeService) Status(context.Context, *cri.StatusRequest) (*cri.StatusResponse, error) {
	conditions := []*cri.RuntimeCondition{{Type: cri.RuntimeReady, Status: true}, {Type: cri.NetworkReady, Status: true}}
	return &cri.StatusResponse{Status: &cri.RuntimeStatus{Conditions: conditions}}, nil
}

func (runtimeService) ListContainers(context.Context, *cri.ListContainersRequest) (*cri.ListContainersResponse, error) {
	return &cri.ListContainersResponse{}, nil
}
