package setup

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes/certificates"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// kubeletConfig has the settings that must fit something else.
type kubeletConfig struct {
	Kind         string `yaml:"kind"`
	CgroupDriver string `yaml:"cgroupDriver"`
	FailSwapOn   *bool  `yaml:"failSwapOn"`
}

// kubeletSetup returns the kubelet's cgroup driver, or "" if that is unknown.
func (i *inspection) kubeletSetup(files host.KubeletFiles) (cgroupDriver string) {
	i.kubeletIdentity(files)
	config, isKnown := i.readKubeletConfig(files)
	if !isKnown {
		return ""
	}
	// Without its flags, a setting that the files leave out may be in one of them.
	_, isFlag := files.Flags["fail-swap-on"]
	if files.Flags != nil && !isFlag && (config.FailSwapOn == nil || *config.FailSwapOn) {
		i.noSwap()
	}
	if files.Flags == nil {
		return config.CgroupDriver
	}
	return cmp.Or(files.Flags["cgroup-driver"], config.CgroupDriver, "cgroupfs")
}

var yamlLine = regexp.MustCompile(`line \d+`)

func (i *inspection) readKubeletConfig(files host.KubeletFiles) (config kubeletConfig, isKnown bool) {
	if files.Config == "" {
		return config, false
	}
	fault := func(file, what, reason string) {
		i.report(model.Symptom{
			Problem: kubeletMisconfigured, Subject: file, Summary: "The kubelet's configuration " + shown(file) + " " + what, Reason: reason,
			Advice: []string{host.EditAdvice(file), "Do not restart the kubelet or reboot before that."},
		}, file)
	}
	for _, file := range append([]string{files.Config}, i.host.FilesIn(files.DropIns, ".conf")...) {
		content, ok := i.read(file)
		if !ok {
			if i.look(file) == host.Missing {
				i.report(model.Symptom{
					Problem: kubeletMisconfigured, Subject: file, Summary: "The kubelet's configuration " + shown(file) + " is missing",
					Advice: []string{"Put it back, from a copy or from a node of the same kind, before the kubelet restarts."},
				}, path.Dir(file))
			}
			return config, false
		}
		err := yaml.Unmarshal(content, &config)
		switch {
		case err == nil && config.Kind == "KubeletConfiguration":
			continue
		// The kubelet lets the last of two equal keys win.
		case err != nil && strings.Contains(err.Error(), "already defined"), i.wasAccepted(file, i.host.KubeletProcess(i.host.Kubelet(false))):
		case err != nil:
			fault(file, strings.TrimSuffix("cannot be parsed at "+yamlLine.FindString(err.Error()), " at "), oneline.Sentence(err.Error()))
		default:
			fault(file, "does not have the kind KubeletConfiguration", "")
		}
		return config, false
	}
	return config, true
}

func (i *inspection) noSwap() {
	if i.swap != "" {
		i.report(model.Symptom{
			Problem: kubeletMisconfigured, Subject: "swap",
			Summary: "Swap is on (" + shown(i.swap) + "), and the kubelet does not start with swap unless failSwapOn is false",
			Advice:  []string{"Either turn swap off and take it out of `/etc/fstab`, which needs enough free memory, or set `failSwapOn: false`."},
		})
	}
}

// kubeletIdentity checks the kubelet's client certificate, and the name in it.
func (i *inspection) kubeletIdentity(files host.KubeletFiles) {
	client := i.kubeconfig(files.Kubeconfig, model.Kubelet)
	if client == nil || files.Flags == nil {
		return
	}
	certified, isNode := strings.CutPrefix(client.Subject.CommonName, "system:node:")
	// A cloud provider within the kubelet names the node itself.
	if provider := files.Flags["cloud-provider"]; !isNode || provider != "" && provider != "external" {
		return
	}
	if name := strings.ToLower(cmp.Or(files.Flags["hostname-override"], i.hostName)); name != "" && name != certified {
		var renamedIn string
		if content, _ := i.read("/etc/hostname"); strings.EqualFold(strings.TrimSpace(string(content)), name) {
			renamedIn = "/etc/hostname"
		}
		i.report(model.Symptom{
			Problem: nodeNameMismatch, Subject: "node name",
			Summary: fmt.Sprintf("The host name makes the node's name %s, but the kubelet's certificate is for the node %s", shown(name), shown(certified)),
		}, renamedIn)
	}
}

// kubeconfig judges its certificates, and returns the client's.
func (i *inspection) kubeconfig(file string, of model.Component) *x509.Certificate {
	if file == "" || i.look(file) != host.Present {
		return nil
	}
	config, err := host.ReadKubeconfig(i.host.Root, file)
	if err != nil {
		return nil
	}
	i.trust(file, &config, of)
	if config.ClientFile == "" || i.look(config.ClientFile) != host.Present || config.Client == nil {
		return nil
	}
	i.judgeDates(config.Client, of, config.ClientFile, fmt.Sprintf("The client certificate of %s in %s", of, shown(config.ClientFile)))
	return config.Client
}

func (i *inspection) judgeDates(certificate *x509.Certificate, of model.Component, file, what string, advice ...string) {
	if symptom, isFaulty := certificates.JudgeDates(certificate, what, time.Now()); isFaulty {
		symptom.Subject, symptom.Component, symptom.Advice = file, of, advice
		i.report(symptom)
	}
}
