# shellcheck shell=bash
# Faults. NAME is injected by fault_NAME, after any prepare_NAME, and undone by heal_NAME.

readonly FAULTS=(mcdorig etcd-typo etcd-split-flag apiserver-drop apiserver-stop
	apiserver-freeze loopback-down lo-link-down exec-hang runtime-freeze
	kubelet-stop kubelet-freeze etcd-freeze etcd-names partition foreign-data)
readonly ACTIVE=$LAB_DIR/faults # one file per active fault, holding what heal needs

check_fault_name() {
	local name
	for name in "${FAULTS[@]}"; do [[ $name != "$1" ]] || return 0; done
	for name in "${HOST_FAULTS[@]}"; do
		[[ $name == "$1" ]] || continue
		is_vm || die "$1 changes the kernel, so it needs LAB_KIND=vm"
		return 0
	done
	die "no fault named '$1'; choose from: ${FAULTS[*]}"
}

cmd_fault() {
	check_fault_name "$1"
	[[ ! -e $ACTIVE/$1 ]] || die "$1 is already active"
	mkdir -p "$ACTIVE"
	if declare -F "prepare_${1//-/_}" >/dev/null; then "prepare_${1//-/_}" >&2; fi
	node systemd-cat -t lab echo "fault $1"
	date +%s.%N
	"fault_${1//-/_}" "$ACTIVE/$1" >&2
	touch "$ACTIVE/$1"
}

cmd_heal() {
	check_fault_name "$1"
	[[ -e $ACTIVE/$1 ]] || die "$1 is not active"
	node systemd-cat -t lab echo "heal $1"
	"heal_${1//-/_}" "$ACTIVE/$1"
	rm -f "$ACTIVE/$1"
	[[ -n $(ls "$ACTIVE") ]] || is_worker || wait_for 600 "a ready cluster" cluster_ready
}

# edit_manifest FILE SED-SCRIPT. Edits outside the watched directory and renames
# into it, because the kubelet would read the temporary file of 'sed -i'.
edit_manifest() {
	sed "$2" "$MANIFESTS/$1" >"$ROOT/etc/kubernetes/.edit"
	mv "$ROOT/etc/kubernetes/.edit" "$MANIFESTS/$1"
}

fault_mcdorig() {
	cp "$MANIFESTS/etcd.yaml" "$MANIFESTS/etcd.yaml.mcdorig"
	edit_manifest etcd.yaml 's/--snapshot-count=10000$/--snapshot-count=20000/'
}
heal_mcdorig() {
	rm -f "$MANIFESTS/etcd.yaml.mcdorig"
	edit_manifest etcd.yaml 's/--snapshot-count=20000$/--snapshot-count=10000/'
}

fault_etcd_typo() { edit_manifest etcd.yaml 's/--listen-metrics-urls=/--listen-metrics-ulrs=/'; }
heal_etcd_typo() { edit_manifest etcd.yaml 's/--listen-metrics-ulrs=/--listen-metrics-urls=/'; }

fault_etcd_split_flag() { edit_manifest etcd.yaml 's/--listen-metrics-urls=/--listen-metrics-urls\n    - =/'; }
heal_etcd_split_flag() { edit_manifest etcd.yaml '/--listen-metrics-urls$/{N;s/\n    - =/=/}'; }

# drop_input TABLE MATCH
drop_input() {
	node nft -f - <<-RULES
		table inet $1 {
			chain input { type filter hook input priority 0; $2 drop; }
		}
	RULES
}

fault_apiserver_drop() { drop_input lab-apiserver-drop 'ip daddr 127.0.0.1 tcp dport 6443'; }
heal_apiserver_drop() { node nft delete table inet lab-apiserver-drop; }

fault_loopback_down() { drop_input lab-loopback-down 'iif lo'; }
heal_loopback_down() { node nft delete table inet lab-loopback-down; }

fault_lo_link_down() { node ip link set lo down; }
heal_lo_link_down() { node ip link set lo up; }

fault_apiserver_stop() { mv "$MANIFESTS/kube-apiserver.yaml" "$1"; }
heal_apiserver_stop() { mv "$1" "$MANIFESTS/kube-apiserver.yaml"; }

# PIDs here are those of the node's PID namespace.
fault_apiserver_freeze() {
	local pid
	pid=$(node pgrep -xo kube-apiserver) || die "kube-apiserver is not running"
	node kill -STOP "$pid"
	echo "$pid" >"$1"
}
# The kubelet may have replaced the frozen process by now.
heal_apiserver_freeze() { node kill -CONT "$(<"$1")" 2>/dev/null || true; }

fault_etcd_freeze() { node pkill -STOP -x etcd; }
heal_etcd_freeze() { node pkill -CONT -x etcd || true; }

# Of these names, only the first is in its member's certificate.
readonly ETCD_NAMES=https://lab-node:2379,https://etcd-2:2379,https://etcd-3:2379
fault_etcd_names() { edit_manifest kube-apiserver.yaml "s|--etcd-servers=.*|--etcd-servers=$ETCD_NAMES|"; }
heal_etcd_names() { edit_manifest kube-apiserver.yaml 's|--etcd-servers=.*|--etcd-servers=https://127.0.0.1:2379|'; }

# The node still reaches the monitoring namespace, and so the balancer.
fault_partition() { drop_input lab-partition "iif eth0 ip saddr != $MONITOR_IP"; }
heal_partition() { node nft delete table inet lab-partition; }

# The data is that of a new cluster of one, as a snapshot restored on one node leaves it.
prepare_foreign_data() {
	node timeout 4 etcd --name "$NODE_NAME" --data-dir /var/lib/foreign-etcd --log-level error \
		--{listen,advertise}-client-urls=http://127.0.0.1:12379 \
		--listen-peer-urls=http://127.0.0.1:12380 --initial-cluster-token other \
		--initial-advertise-peer-urls="https://$NODE_IP:2380" --initial-cluster "$NODE_NAME=https://$NODE_IP:2380" || (($? == 124))
}
# swap_etcd_data FROM TO
swap_etcd_data() {
	node pkill -STOP -x etcd || true
	node mkdir -p "$2"
	node mv /var/lib/etcd/member "$2"
	node mv "$1/member" /var/lib/etcd
	node pkill -KILL -x etcd || true
}
fault_foreign_data() { swap_etcd_data /var/lib/foreign-etcd /var/lib/own-etcd; }
heal_foreign_data() { swap_etcd_data /var/lib/own-etcd /var/lib/foreign-etcd; }

fault_runtime_freeze() { node systemctl kill --kill-whom=main -s STOP "$(runtime)"; }
heal_runtime_freeze() { node systemctl kill --kill-whom=main -s CONT "$(runtime)"; }

fault_kubelet_stop() { node systemctl stop kubelet; }
heal_kubelet_stop() { node systemctl start kubelet; }

fault_kubelet_freeze() { node systemctl kill --kill-whom=main -s STOP kubelet; }
heal_kubelet_freeze() { node systemctl kill --kill-whom=main -s CONT kubelet; }

# probed_container NAME PROBE-COMMAND...
probed_container() {
	printf '%s\n' "${@:2}" | jq -Rn --arg name "$1" '{
		name: $name, image: "localhost/busybox:lab", imagePullPolicy: "Never",
		command: ["sleep", "infinity"],
		livenessProbe: {exec: {command: [inputs]},
			periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 1000}}'
}

# One container for each way in which a probe hangs; README.md tells them apart.
fault_exec_hang() {
	{
		probed_container killed sleep 86401
		probed_container leaking sh -c 'sleep 86402 >/dev/null 2>&1; echo ok'
		probed_container wedged sh -c 'sleep 86403; echo ok'
	} | jq -s --arg node "$NODE_NAME" '{apiVersion: "v1", kind: "Pod", metadata: {name: "exec-hang"},
		spec: {nodeName: $node, containers: ., dnsPolicy: "Default", terminationGracePeriodSeconds: 1}}' |
		kubectl apply -f -
	kubectl wait --request-timeout=0 --timeout=180s --for=condition=Ready pod/exec-hang
}
heal_exec_hang() { kubectl delete --request-timeout=0 pod exec-hang --ignore-not-found --timeout=180s; }
