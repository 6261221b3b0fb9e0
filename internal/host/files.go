package host

import (
	"fmt"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	// EnabledUnits holds a link to each service that systemd starts at boot.
	EnabledUnits = "/etc/systemd/system/multi-user.target.wants"

	maxConfigFile = 1 << 20
)

// Exists reports whether there is a file at hostPath. The error says why that is unknown.
func (v *View) Exists(hostPath string) (bool, error) {
	_, err := v.Root.Stat(hostPath)
	if hostfs.IsMissing(err) {
		return false, nil
	}
	return err == nil, err
}

// isEnabled reports whether systemd starts a service at boot. The link's target
// may lie outside what is mounted, so it is not followed.
func (v *View) isEnabled(service string) bool {
	directory, err := v.Root.Resolve(EnabledUnits)
	if err == nil {
		_, err = os.Lstat(filepath.Join(directory, service+".service"))
	}
	return err == nil
}

func readYAML[T any](root hostfs.Root, file string, into *T) error {
	content, err := root.ReadFile(file, maxConfigFile)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(content, into); err != nil {
		return fmt.Errorf("parse %s: %s", file, safetext.Quote(err.Error()))
	}
	return nil
}
