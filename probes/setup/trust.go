package setup

import (
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
)

// trust checks that a kubeconfig and this node's API server accept each other's certificates.
func (i *inspection) trust(file string, config *host.Kubeconfig, of model.Component) {
	at := slices.IndexFunc(i.pods, func(pod model.StaticPod) bool {
		return pod.Component == model.APIServer && pod.Namespace == "kube-system"
	})
	server := endpointsOf(model.Flag{Value: config.Server})
	if at < 0 || len(server) != 1 || fmt.Sprint(server[0].Port()) != flagOf(&i.pods[at], "secure-port").Value {
		return
	}
	pod, address := &i.pods[at], server[0].Addr()
	if !address.IsLoopback() && address.String() != flagOf(pod, "advertise-address").Value {
		return
	}
	fault := func(summary, other string) {
		i.report(model.Symptom{
			Problem: certificateRejected, Subject: server[0].String(), Component: of, Summary: summary,
			Advice: []string{fmt.Sprintf("Put back whichever of %s and %s was replaced, keeping a copy of it, and then restart the program that reads it.", shown(file), shown(other))},
		}, file, other)
	}
	// With SNI the server may have other certificates.
	if served, chain := i.certificatesIn(pod, "tls-cert-file"); flagOf(pod, "tls-sni-cert-key").Name == "" && isUnsigned(chain, config.Authorities) {
		fault(fmt.Sprintf("The CA in %s did not sign the API server's certificate, %s, so %s does not trust it", shown(file), shown(served), of), served)
	}
	if trusted, authorities := i.certificatesIn(pod, "client-ca-file"); isUnsigned(config.ClientChain, authorities) {
		fault(fmt.Sprintf("The client certificate of %s in %s was not signed by the CA that the API server trusts, %s", of, shown(config.ClientFile), shown(trusted)), trusted)
	}
}

// certificatesIn reads the file that a flag names. It returns none if they cannot be known.
func (i *inspection) certificatesIn(pod *model.StaticPod, flag string) (file string, all []*x509.Certificate) {
	for _, named := range host.FlagFiles(pod) {
		if named.Name == flag && named.OnHost != "" && i.look(named.OnHost) == host.Present {
			all, _ = host.ReadCertificates(i.host.Root, named.OnHost) // A damaged file has a finding of its own.
			return named.OnHost, all
		}
	}
	return "", nil
}

func isUnsigned(chain, authorities []*x509.Certificate) bool {
	if len(chain) == 0 || len(authorities) == 0 {
		return false
	}
	_, isUnknown := errors.AsType[x509.UnknownAuthorityError](host.VerifyChain(chain, host.PoolOf(authorities), x509.ExtKeyUsageAny))
	return isUnknown
}
