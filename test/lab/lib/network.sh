# shellcheck shell=bash
# The network: each node's eth0 is a veth into a bridge in the monitoring
# namespace, which faults on a node's loopback do not reach. There is no default
# route and no link to the host.

# Mounted inside the control-plane node, so that it ends with the node.
readonly MONITOR_MOUNT=/run/lab-monitor

# monitor_namespace CONTROL-PLANE-PID
monitor_namespace() { echo "/proc/$1/root$MONITOR_MOUNT"; }

network_create() {
	node touch "$MONITOR_MOUNT"
	node unshare --net="$MONITOR_MOUNT" ip -batch - <<-COMMANDS
		link set lo up
		link add br0 type bridge
		address add $MONITOR_IP/24 dev br0
		link set br0 up
	COMMANDS
	network_join "$(node_pid)"
}

# network_join CONTROL-PLANE-PID
network_join() {
	nsenter --net="$(monitor_namespace "$1")" ip -batch - <<-COMMANDS
		link add $NODE_NAME type veth peer name eth0 netns $(node_pid)
		link set $NODE_NAME master br0 up
	COMMANDS
	node ip -batch - <<-COMMANDS
		address add $NODE_IP/24 dev eth0
		link set eth0 up
		route add $SERVICE_IP/32 dev eth0
	COMMANDS
	service_rules | node nft -f -
}

# One DNAT rule stands in for kube-proxy.
service_rules() {
	local rule
	rule="ip daddr $SERVICE_IP tcp dport 443 dnat to $(api_address):6443"
	cat <<-RULES
		table ip lab-service {
			chain prerouting { type nat hook prerouting priority -100; $rule; }
			chain output { type nat hook output priority -100; $rule; }
		}
	RULES
}
