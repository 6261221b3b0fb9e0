package host

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"path"
	"slices"

	"github.com/nodediag/nodediag/internal/host/hostfs"
)

// Kubeconfig is what a kubeconfig's current context says, without its secrets.
type Kubeconfig struct {
	Server string
	// Client is the client's certificate, or nil if there is none. ClientFile is
	// the file that holds it, which is the kubeconfig itself if it is embedded.
	Client     *x509.Certificate
	ClientFile string
	// ClientChain is Client and its intermediates. Authorities are those that it trusts, if they are known.
	ClientChain, Authorities []*x509.Certificate
	// ClientErr says why a certificate that it names could not be read.
	ClientErr error
}

// kubeconfigFile is read here because client-go's loader would open the files that
// it names in the agent's file system, and not in the host's.
type kubeconfigFile struct {
	Current  string            `yaml:"current-context"`
	Contexts []kubeconfigEntry `yaml:"contexts"`
	Clusters []kubeconfigEntry `yaml:"clusters"`
	Users    []kubeconfigEntry `yaml:"users"`
}

type kubeconfigEntry struct {
	Name    string                         `yaml:"name"`
	Context struct{ Cluster, User string } `yaml:"context"`
	Cluster struct {
		Server        string `yaml:"server"`
		Authority     string `yaml:"certificate-authority"`
		AuthorityData string `yaml:"certificate-authority-data"`
	} `yaml:"cluster"`
	User struct {
		Certificate     string `yaml:"client-certificate"`
		CertificateData string `yaml:"client-certificate-data"`
	} `yaml:"user"`
}

func entryNamed(entries []kubeconfigEntry, name string) kubeconfigEntry {
	if i := slices.IndexFunc(entries, func(entry kubeconfigEntry) bool { return entry.Name == name }); i >= 0 {
		return entries[i]
	}
	return kubeconfigEntry{}
}

// ReadKubeconfig reads the kubeconfig at a host path.
func ReadKubeconfig(root hostfs.Root, file string) (Kubeconfig, error) {
	var content kubeconfigFile
	if err := readYAML(root, file, &content); err != nil {
		return Kubeconfig{}, err
	}
	context := entryNamed(content.Contexts, content.Current).Context
	cluster, user := entryNamed(content.Clusters, context.Cluster).Cluster, entryNamed(content.Users, context.User).User
	config := Kubeconfig{Server: cluster.Server}
	if config.Server == "" {
		return config, fmt.Errorf("%s names no server in its current context", file)
	}
	_, config.Authorities, _ = kubeconfigCertificates(root, file, cluster.AuthorityData, cluster.Authority) // Then they are unknown.
	config.ClientFile, config.ClientChain, config.ClientErr = kubeconfigCertificates(root, file, user.CertificateData, user.Certificate)
	if len(config.ClientChain) > 0 {
		config.Client = config.ClientChain[0]
	}
	return config, nil
}

// kubeconfigCertificates reads those that a kubeconfig embeds, or else those in the file that it names.
func kubeconfigCertificates(root hostfs.Root, kubeconfig, data, named string) (file string, all []*x509.Certificate, err error) {
	switch {
	case data != "":
		embedded, decodeErr := base64.StdEncoding.DecodeString(data)
		all, err = parseCertificates(kubeconfig, embedded)
		return kubeconfig, all, cmp.Or(err, decodeErr)
	case named == "":
		return "", nil, nil
	case !path.IsAbs(named):
		named = path.Join(path.Dir(kubeconfig), named)
	}
	all, err = ReadCertificates(root, named)
	return named, all, err
}
