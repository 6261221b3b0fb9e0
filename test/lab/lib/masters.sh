# shellcheck shell=bash
# Further control-plane nodes, each with an etcd member. The API's balanced
# address is an haproxy in the monitoring namespace.

readonly LAST_NUMBER=9

# No number is used twice, so a replacement has a name and an address of its own.
take_number() {
	local number
	for ((number = 2; number <= LAST_NUMBER; number++)); do
		if mkdir "$JOINED/number-$number" 2>/dev/null; then
			echo "$number" >"$NUMBER_FILE"
			return
		fi
	done
	die "a cluster of the lab has at most $LAST_NUMBER control-plane nodes"
}

api_address() { if [[ -e $JOINED/number-2 ]]; then echo "$MONITOR_IP"; else echo "$API_IP"; fi; }

start_balancer() {
	local number
	{
		printf 'defaults\n mode tcp\n timeout connect 2s\n timeout client 1h\n timeout server 1h\n'
		printf 'listen api\n bind %s:6443\n option httpchk GET /readyz\n' "$MONITOR_IP"
		echo " default-server check check-ssl verify none inter 3s fall 2 rise 1 on-marked-down shutdown-sessions"
		echo " server 1 $API_IP:6443"
		for ((number = 2; number <= LAST_NUMBER; number++)); do echo " server $number 10.200.0.1$number:6443"; done
	} >"$JOINED/root/etc/lab-balancer.cfg"
	on_control_plane exec systemd-run -q -u lab-balancer -p StandardError=null \
		nsenter --net="$MONITOR_MOUNT" haproxy -db -n 500 -f /etc/lab-balancer.cfg
}

# cmd_etcd PATH [JSON]
cmd_etcd() {
	local pki=/etc/kubernetes/pki/etcd
	node curl -sS --fail-with-body -m 10 --cacert $pki/ca.crt --cert $pki/peer.crt --key $pki/peer.key \
		-d "${2:-{\}}" "https://127.0.0.1:2379/v3/$1"
}

members() { on_control_plane etcd cluster/member/list | jq -c '.members[]'; }

own_member() { members | jq -c --arg url "https://$NODE_IP:2380" 'select(.peerURLs[0] == $url) | {ID}'; }

# As kubeadm does it: the member is added as a learner, and promoted once it has caught up.
master_start() {
	local peers
	import_base_images
	import_control_plane_images
	on_control_plane exec systemctl -q is-active lab-balancer || start_balancer
	tar -C "$JOINED/root" -c etc/kubernetes/pki/{{,etcd/,front-proxy-}ca.{crt,key},sa.{key,pub}} | tar -C "$ROOT" -x
	peers=$(members | jq -rs 'map(.name + "=" + .peerURLs[0]) | join(",")')
	write_control_plane "{name: initial-cluster-state, value: existing},
  {name: initial-cluster, value: '$peers,$NODE_NAME=https://$NODE_IP:2380'}"
	sed -i "s|//$NODE_IP:6443|//$MONITOR_IP:6443|" "$ROOT/etc/kubernetes/admin.conf"
	wait_for 60 "etcd taking a learner" on_control_plane etcd cluster/member/add \
		"{\"peerURLs\": [\"https://$NODE_IP:2380\"], \"isLearner\": true}"
	node systemctl start kubelet
	wait_for 300 "etcd promoting the learner" on_control_plane etcd cluster/member/promote "$(own_member)"
	wait_for 600 "a working control plane" cluster_serving
	mark_control_plane
}

# In the order of kubeadm reset: the member, the node's programs, and then its Node.
cmd_leave() {
	is_further_master || die "only a node that came by 'join --control-plane' can leave"
	on_control_plane exec kubectl cordon "$NODE_NAME" >/dev/null
	wait_for 60 "etcd removing the member" on_control_plane etcd cluster/member/remove "$(own_member)"
	node_stop
	on_control_plane exec kubectl delete node "$NODE_NAME" >/dev/null
	cmd_down
}
