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
	Cluster struct{ Server string }        `yaml:"cluster"`
	User    struct {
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
	config := Kubeconfig{Server: entryNamed(content.Clusters, context.Cluster).Cluster.Server}
	if config.Server == "" {
		return config, fmt.Errorf("%s names no server in its current context", file)
	}
	var chain []*x509.Certificate
	switch user := entryNamed(content.Users, context.User).User; {
	case user.CertificateData != "":
		config.ClientFile = file
		embedded, err := base64.StdEncoding.DecodeString(user.CertificateData)
		chain, config.ClientErr = parseCertificates(file, embedded)
		config.ClientErr = cmp.Or(config.ClientErr, err)
	case user.Certificate != "":
		if config.ClientFile = user.Certificate; !path.IsAbs(user.Certificate) {
			config.ClientFile = path.Join(path.Dir(file), user.Certificate)
		}
		chain, config.ClientErr = ReadCertificates(root, config.ClientFile)
	}
	if len(chain) > 0 {
		config.Client = chain[0]
	}
	return config, nil
}
