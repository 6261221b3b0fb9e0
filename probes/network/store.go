package network

const (
	stateFile    = "network.json"
	stateVersion = 1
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
