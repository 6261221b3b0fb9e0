package probes

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/nodediag/nodediag/internal/host/hostfs"
)

// keyPair holds the host paths of a certificate and its key.
type keyPair struct{ certificate, key string }

func keyPairAt(directory, name string) keyPair {
	return keyPair{path.Join(directory, name+".crt"), path.Join(directory, name+".key")}
}

func (p keyPair) load(root hostfs.Root) (*tls.Certificate, error) {
	certificate, err := root.ReadFile(p.certificate, maxConfigFile)
	if err != nil {
		return nil, err
	}
	key, err := root.ReadFile(p.key, maxConfigFile)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", p.certificate, err)
	}
	return &pair, nil
}

// readCertificates returns the one or more certificates in a PEM file.
func readCertificates(root hostfs.Root, file string) ([]*x509.Certificate, error) {
	rest, err := root.ReadFile(file, maxConfigFile)
	if err != nil {
		return nil, err
	}
	var all []*x509.Certificate
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			all = append(all, certificate)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no certificate", file)
	}
	return all, nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

// verifyChain checks a leaf, followed by its intermediates, but not its names.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool, usage x509.ExtKeyUsage) error {
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: poolOf(chain[1:]), KeyUsages: []x509.ExtKeyUsage{usage}})
	return err
}

// identity picks a client certificate that the member will accept, since it logs
// an error for each one that it rejects. The result is nil if none is needed.
func (e *etcdLayout) identity(root hostfs.Root) (*tls.Certificate, error) {
	if e.ca == "" || !e.client.secure && !e.web.secure {
		return nil, nil
	}
	authorities, err := readCertificates(root, e.ca)
	if err != nil {
		return nil, fmt.Errorf("no client certificate for etcd: %w", err)
	}
	var reason error
	for _, candidate := range e.identities {
		if candidate.certificate == "" {
			continue
		}
		chain, err := readCertificates(root, candidate.certificate)
		if err == nil {
			if err = verifyChain(chain, poolOf(authorities), x509.ExtKeyUsageClientAuth); err != nil {
				err = fmt.Errorf("%s: %w", candidate.certificate, err)
			}
		}
		if err == nil {
			var pair *tls.Certificate
			if pair, err = candidate.load(root); err == nil {
				return pair, nil
			}
		}
		if reason == nil || errors.Is(reason, fs.ErrNotExist) {
			reason = err
		}
	}
	return nil, fmt.Errorf("no client certificate for etcd: %w", cmp.Or(reason, fs.ErrNotExist))
}
