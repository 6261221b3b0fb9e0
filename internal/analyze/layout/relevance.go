package layout

import (
	"path"
	"regexp"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

var (
	logFile     = regexp.MustCompile(`(?i)(?:\.(?:log|journal~?)|^(?:messages|syslog|journal|dmesg))(?:[._-][\d-]+)*(?:\.(?:gz|xz|zst|bz2))?$`)
	archiveFile = regexp.MustCompile(`(?i)\.(?:tar(?:\.\w+)*|tgz|txz|tbz2?|zip(?:\.\d+)?|z\d\d|log\.\w+|gpg|enc|part\d*)$`)
	// unrelated names pictures, documents, keys, settings, programs, databases,
	// login records and audit logs.
	unrelated = regexp.MustCompile(`(?i)(?:\.(?:png|jpe?g|gif|svg|webp|ico|bmp|mp4|mov|pdf|` +
		`key|crt|pem|csr|pub|p12|kubeconfig|conf|cfg|ini|toml|env|repo|rules|socket|timer|target|mount|` +
		`sh|py|go|js|css|so|ko|exe|dll|rpm|deb|db|wal|snap|pcap|pprof|prof|sock|pid|lock|swp)|` +
		`/(?:kubeconfig|license|copying|copyright|changelog[^/]*|event-filter\.html|\.ds_store|\._[^/]*|\.git|lost\+found|(?:[bw]tmp|lastlog|faillog|tallylog)[.\d-]*|audit(?:-[^/]*)?\.log[^/]*)|` +
		`/var/log/(?:audit|sa|sysstat|private))$|/\.git/|/var/log/(?:audit|sa|sysstat)/`)
	system = regexp.MustCompile(`^/(?:bin|boot|dev|etc|lib|lib64|proc|run|sbin|sys|usr|var/(?:cache|lib|lock|run|spool))(?:/|$)`)
	// ofNode is what lies within those and holds logs or manifests, and the way there.
	ofNode = regexp.MustCompile(`^/(?:etc(?:/kubernetes|/origin(?:/node)?)?|run|var/lib)$|` +
		`^/(?:etc/kubernetes/manifests|etc/origin/node/pods|run/log|var/lib/rancher)(?:/|$)`)
)

// IsLogFile reports whether a file's name leaves no doubt that it is a log.
func IsLogFile(file string) bool { return logFile.MatchString(path.Base(file)) }

// IsArchiveFile reports whether a file is named like an archive, a part of one, or a packed log.
func IsArchiveFile(file string) bool { return archiveFile.MatchString(file) }

// IsAmongManifests reports whether a file lies where a kubelet would read it.
func IsAmongManifests(file string) bool {
	place := Of(file)
	return !strings.HasPrefix(path.Base(file), ".") &&
		(place.ManifestDirectory != "" || !place.Parked && strings.HasSuffix(path.Dir(file), "manifests"))
}

// IsUnrelated reports whether a path alone shows that its content cannot tell of
// a node's fault. An application's numbered logs can: they count its restarts.
func IsUnrelated(file string) bool {
	if place := Of(file); place.Container.Pod != "" {
		return place.Writer == model.Application && !place.Numbered
	}
	return unrelated.MatchString(file) && !IsAmongManifests(file)
}

// IsSystemPath reports whether a path on a host is a part of its operating system
// that holds neither logs nor static pods.
func IsSystemPath(onHost string) bool {
	return system.MatchString(onHost) && !ofNode.MatchString(onHost)
}
