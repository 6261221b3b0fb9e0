package host

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"path"

	"github.com/nodediag/nodediag/internal/host/hostfs"
)

// KeyPair holds the host paths of a certificate and its key.
type KeyPair struct{ Certificate, Key string }

// KeyPairAt names the files NAME.crt and NAME.key in a directory.
func KeyPairAt(directory, name string) KeyPair {
	return KeyPair{Certificate: path.Join(directory, name+".crt"), Key: path.Join(directory, name+".key")}
}

// Load reads the pair, and fails if the key does not fit the certificate.
func (p KeyPair) Load(root hostfs.Root) (*tls.Certificate, error) {
	certificate, err := root.ReadFile(p.Certificate, maxConfigFile)
	if err != nil {
		return nil, err
	}
	key, err := root.ReadFile(p.Key, maxConfigFile)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", p.Certificate, err)
	}
	return &pair, nil
}

// ReadCertificates returns the one or more certificates in a PEM file.
func ReadCertificates(root hostfs.Root, file string) ([]*x509.Certificate, error) {
	content, err := root.ReadFile(file, maxConfigFile)
	if err != nil {
		return nil, err
	}
	return parseCertificates(file, content)
}

func parseCertificates(file string, content []byte) ([]*x509.Certificate, error) {
	var all []*x509.Certificate
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			all = append(all, certificate)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no certificate", file)
	}
	return all, nil
}

// PoolOf makes a pool of the certificates.
func PoolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

// VerifyChain checks a leaf, followed by its intermediates, but not its names.
func VerifyChain(chain []*x509.Certificate, roots *x509.CertPool, usage x509.ExtKeyUsage) error {
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: PoolOf(chain[1:]), KeyUsages: []x509.ExtKeyUsage{usage}})
	return err
}
