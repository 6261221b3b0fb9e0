package network

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/statefile"
)

const (
	stateFile    = "network.json"
	stateVersion = 1
	diskLimit    = 2 * time.Second
)

// lastGood is what the node's network last had. An empty field is something that it never had.
type lastGood struct {
	Version int    `json:"version"`
	Address string `json:"address,omitempty"`
	Link    string `json:"link,omitempty"`
	// DefaultRoute is as `ip route` gives it: "via 192.0.2.1 dev eth0".
	DefaultRoute string   `json:"default_route,omitempty"`
	NameServers  []string `json:"name_servers,omitempty"`
	// Sysctls are the settings that were on.
	Sysctls   []string `json:"sysctls,omitempty"`
	KubeProxy string   `json:"kube_proxy,omitempty"`
}

// store keeps lastGood across restarts and reboots. With no directory it keeps nothing.
type store struct {
	path  string
	saved []byte
	disk  blocking.Gate
}

// load starts afresh if the file cannot be used, and keeps that file beside the new one.
func (s *store) load(dir string) *lastGood {
	fresh := &lastGood{Version: stateVersion}
	if dir == "" {
		return fresh
	}
	path := filepath.Join(dir, stateFile)
	content, err := blocking.Call(&s.disk, diskLimit, func() ([]byte, error) { return os.ReadFile(path) })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fresh
	}
	var good lastGood
	if err == nil && json.Unmarshal(content, &good) == nil && good.Version == stateVersion {
		s.path, s.saved = path, content
		return &good
	}
	if err == nil {
		if _, err := statefile.SetAside(path, ".unreadable", time.Now()); err != nil {
			return fresh
		}
	}
	s.path = path
	return fresh
}

func (s *store) save(good *lastGood) error {
	content, err := json.Marshal(good)
	if err != nil || s.path == "" || bytes.Equal(content, s.saved) {
		return err
	}
	if err = blocking.Do(&s.disk, diskLimit, func() error { return statefile.Write(s.path, content) }); err == nil {
		s.saved = content
	}
	return err
}
