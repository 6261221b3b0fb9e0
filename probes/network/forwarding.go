package network

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

const bridgeFilter = "net.bridge.bridge-nf-call-iptables"

// judgeForwarding reports a setting that was on and is off. A network plugin that does
// without a bridge has no use for its filter.
func (c *check) judgeForwarding() (symptoms []model.Symptom) {
	for _, key := range []string{"net.ipv4.ip_forward", "net.ipv6.conf.all.forwarding", bridgeFilter} {
		value, wasOn := c.env.Host.Sysctl(key), slices.Contains(c.good.Sysctls, key)
		if value == "1" && !wasOn {
			c.good.Sysctls = append(c.good.Sysctls, key)
		}
		if value == "1" || !wasOn || key == bridgeFilter && !c.hasPodBridge() {
			continue
		}
		symptom := model.Symptom{
			Problem: forwardingOff, Subject: key, Summary: fmt.Sprintf("%s is %s and was 1, so pods' packets are not forwarded", key, value),
			Advice: []string{fmt.Sprintf("Switch it on with `sudo sysctl %s=1`, and find what resets it with `sudo systemd-analyze cat-config sysctl.d`.", key)},
		}
		switch {
		case key == bridgeFilter && value == "":
			symptom.Summary = "The module br_netfilter is no longer loaded, so " + key + ", which was 1, is gone and Services fail between pods of this node"
			symptom.Advice = []string{"Load it with `sudo modprobe br_netfilter`, and name it in a file in `/etc/modules-load.d`."}
		case key == bridgeFilter:
			symptom.Summary = key + " is 0 and was 1, so Services fail between pods of this node"
		case value == "":
			continue
		}
		symptoms = append(symptoms, symptom)
	}
	return symptoms
}

func (c *check) hasPodBridge() bool {
	ports, _ := filepath.Glob(filepath.Join(c.sysfs, "class/net/*/brif/veth*")) // The pattern is sound.
	return slices.ContainsFunc(ports, func(port string) bool { return !strings.Contains(port, "/docker0/") })
}
