package setup

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
)

// keyFlags gives, for each flag that names a certificate, the flag for its key.
var keyFlags = map[string]string{
	"tls-cert-file": "tls-private-key-file", "etcd-certfile": "etcd-keyfile", "kubelet-client-certificate": "kubelet-client-key",
	"proxy-client-cert-file": "proxy-client-key-file", "cluster-signing-cert-file": "cluster-signing-key-file",
	"cert-file": "key-file", "peer-cert-file": "peer-key-file",
}

// podSetup checks a control-plane pod. OpenShift's prepare their files as they start, so they are left out.
func (i *inspection) podSetup(ctx context.Context, pod *model.StaticPod) {
	if !pod.Component.IsControlPlane() || pod.Namespace != "kube-system" {
		return
	}
	files := host.FlagFiles(pod)
	for _, file := range files {
		if i.flagFile(pod, file) {
			i.credentials(pod, file, files)
		}
	}
	i.addresses(pod)
	if pod.Component == model.APIServer {
		i.localEtcd(ctx, pod)
	}
}

func (i *inspection) blame(pod *model.StaticPod, flag model.Flag, what, advice string, files ...string) {
	i.report(model.Symptom{
		Problem: staticPodMisconfigured, Subject: pod.Path + " --" + flag.Name, Component: pod.Component,
		Container: model.Container{Namespace: pod.Namespace, Pod: pod.Name},
		Summary:   fmt.Sprintf("%s (--%s, %s line %d)", what, shown(flag.Name), shown(path.Base(pod.Path)), flag.Line), Advice: []string{advice},
	}, files...)
}

// flagFile reports whether the file is where the program will look for it.
func (i *inspection) flagFile(pod *model.StaticPod, file host.FlagFile) bool {
	// An image may have files of its own in these.
	mayBeInImage := slices.ContainsFunc([]string{"/etc/ssl/", "/etc/pki/", "/usr/", "/dev/"}, func(tree string) bool { return strings.HasPrefix(file.Value, tree) })
	switch {
	case file.OnHost != "" && i.look(file.OnHost) == host.Missing:
		i.blame(pod, file.Flag, fmt.Sprintf("%s needs %s, which does not exist on the host", pod.Component, shown(file.OnHost)),
			"Put the file back, or correct the flag. "+host.EditAdvice(pod.Path), pod.Path, path.Dir(file.OnHost))
	case file.OnHost == "" && !mayBeInImage && i.look(file.Value) == host.Present:
		i.blame(pod, file.Flag, fmt.Sprintf("%s exists on the host, but no volume mounts it into %s", shown(file.Value), pod.Component),
			"Add a hostPath volume and a volumeMount for it. "+host.EditAdvice(pod.Path), pod.Path)
	}
	return file.OnHost != "" && i.stamps[file.OnHost] != ""
}

func (i *inspection) credentials(pod *model.StaticPod, file host.FlagFile, all []host.FlagFile) {
	key := slices.IndexFunc(all, func(other host.FlagFile) bool { return other.Name == keyFlags[file.Name] && other.OnHost != "" })
	switch {
	case strings.HasSuffix(file.Name, "kubeconfig"):
		i.kubeconfig(file.OnHost, pod.Component)
	case strings.HasSuffix(file.Name, "ca-file") || file.Name == "etcd-cafile":
		i.authority(pod, file.OnHost)
	case key >= 0 && i.look(all[key].OnHost) == host.Present:
		_, err := host.KeyPair{Certificate: file.OnHost, Key: all[key].OnHost}.Load(i.host.Root)
		if _, isUnread := errors.AsType[*fs.PathError](err); err == nil || isUnread {
			return
		}
		what := "The key %s does not match the certificate %s, so %s cannot start"
		if !strings.Contains(err.Error(), "not match") {
			what = "The key %s or the certificate %s is damaged, so %s cannot start"
		}
		i.blame(pod, all[key].Flag, fmt.Sprintf(what, shown(all[key].OnHost), shown(file.OnHost), pod.Component),
			"Put back the one that was replaced, or issue the two anew. Keep a copy of both first, and restart nothing until they match.", pod.Path, file.OnHost, all[key].OnHost)
	}
}

// authority judges the certificate that lasts longest, since a bundle keeps old ones.
func (i *inspection) authority(pod *model.StaticPod, file string) {
	if bundle, err := host.ReadCertificates(i.host.Root, file); err == nil {
		latest := slices.MaxFunc(bundle, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
		i.judgeDates(latest, pod.Component, file, "The certificate authority in "+shown(file),
			"Renewing the other certificates does not renew it. Follow your distribution's procedure for rotating a CA, and keep a copy of the old one and its key.")
	}
}

func endpointsOf(flag model.Flag) (all []netip.AddrPort) {
	for item := range strings.SplitSeq(strings.ReplaceAll(flag.Value, "localhost", host.LoopbackAddress), ",") {
		_, address, _ := strings.Cut(item, "://")
		if endpoint, err := netip.ParseAddrPort(address); err == nil {
			all = append(all, endpoint)
		} else if alone, err := netip.ParseAddr(item); err == nil {
			all = append(all, netip.AddrPortFrom(alone, 0))
		}
	}
	return all
}

// addresses checks where the pod listens. An advertised address may be a NAT's or a
// balancer's, so it counts only if the node had it before.
func (i *inspection) addresses(pod *model.StaticPod) {
	if anyAddress, _ := os.ReadFile(filepath.Join(i.host.Procfs, "sys/net/ipv4/ip_nonlocal_bind")); string(anyAddress) != "0\n" {
		return
	}
	own := sync.OnceValue(host.Addresses)
	for _, flag := range pod.Flags {
		listens := flag.Name == "bind-address" || strings.HasPrefix(flag.Name, "listen-")
		if !listens && flag.Name != "advertise-address" {
			continue
		}
		for _, endpoint := range endpointsOf(flag) {
			switch address := endpoint.Addr(); {
			case address.IsLoopback() || address.IsUnspecified():
			case host.HasAddress(own(), address):
				i.hadAddress[address] = true
			case listens || i.hadAddress[address]:
				i.blame(pod, flag, fmt.Sprintf("%s uses the address %s, which is on none of this node's interfaces", pod.Component, address),
					"If the node's address has changed, give it the old one back: the certificates and etcd's member list hold it too. Otherwise correct the flag.")
			}
		}
	}
}

// localEtcd checks that an API server that dials etcd on loopback has the right port.
func (i *inspection) localEtcd(ctx context.Context, apiServer *model.StaticPod) {
	etcd := slices.IndexFunc(i.pods, func(pod model.StaticPod) bool { return pod.Component == model.Etcd })
	if etcd < 0 {
		return
	}
	servers, listening := flagOf(apiServer, "etcd-servers"), endpointsOf(flagOf(&i.pods[etcd], "listen-client-urls"))
	for _, server := range endpointsOf(servers) {
		if !server.Addr().IsLoopback() || len(listening) == 0 || slices.ContainsFunc(listening, func(own netip.AddrPort) bool {
			return own == server || own.Addr().IsUnspecified() && own.Port() == server.Port()
		}) {
			continue
		}
		// A proxy may listen there.
		conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", server.String())
		if err == nil {
			_ = conn.Close()
			continue
		}
		i.blame(apiServer, servers, fmt.Sprintf("The API server dials etcd at %s, but etcd listens on %s", server, listening[0]),
			"Correct the API server's flag, or etcd's --listen-client-urls if that is what was changed. "+host.EditAdvice(apiServer.Path),
			apiServer.Path, i.pods[etcd].Path)
	}
}

func flagOf(pod *model.StaticPod, name string) (found model.Flag) {
	if at := slices.IndexFunc(pod.Flags, func(flag model.Flag) bool { return flag.Name == name }); at >= 0 {
		found = pod.Flags[at]
	}
	return found
}
