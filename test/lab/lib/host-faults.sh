# shellcheck shell=bash
# Faults of the host. They change kernel-wide settings, the clock or the memory, so they
# run only in a virtual machine. Each culprit is the pod batch/hog.
# shellcheck disable=SC2016,SC2034 # The scripts are expanded in the node, and faults.sh reads the list.

readonly HOST_FAULTS=(memory-pressure cpu-pressure disk-saturated oom-node oom-limit disk-filling
	disk-read-only mount-hang pids files inotify conntrack neighbours link-down link-flap address-lost
	route-lost dns-down forwarding-off bridge-filter-off kube-proxy-freeze clock-step panic reset busy churn)

# start_hog SCRIPT [CONTAINER-JSON]. The script waits for release_hog.
start_hog() {
	kubectl create namespace batch --dry-run=client -o json | kubectl apply -f -
	wait_for 60 "the namespace's account" kubectl -n batch get serviceaccount default
	node rm -f /var/tmp/hog/go
	jq -n --arg node "$NODE_NAME" --arg script "until [ -e /data/go ]; do sleep 1; done; $1; sleep infinity" --argjson extra "${2:-{\}}" '{
		apiVersion: "v1", kind: "Pod", metadata: {name: "hog", namespace: "batch"},
		spec: {nodeName: $node, dnsPolicy: "Default", terminationGracePeriodSeconds: 0, restartPolicy: "Never",
			automountServiceAccountToken: false, priorityClassName: "system-cluster-critical",
			volumes: [{name: "data", hostPath: {path: "/var/tmp/hog", type: "DirectoryOrCreate"}}],
			containers: [{name: "work", image: "localhost/busybox:lab", imagePullPolicy: "Never",
				command: ["sh", "-c", $script], volumeMounts: [{name: "data", mountPath: "/data"}]} + $extra]}}' |
		kubectl apply -f -
	kubectl -n batch wait --timeout=180s --for=condition=Ready pod/hog
}

release_hog() { node touch /var/tmp/hog/go; }

# The kubelet may be too starved to end the pod, so its cgroup is killed first.
stop_hog() {
	local uid
	uid=$(kubectl -n batch get pod hog -o 'jsonpath={.metadata.uid}')
	node bash -c 'shopt -s nullglob; for kill in /sys/fs/cgroup/kubepods.slice/{,*/}*"$0".slice/cgroup.kill; do echo 1 >"$kill"; done
		rm -rf /var/tmp/hog/*' "${uid//-/_}"
	kubectl -n batch delete pod hog
}

# set_sysctl STATE-FILE KEY VALUE, undone by restore_sysctl STATE-FILE.
set_sysctl() {
	node sysctl "$2" | tr -d ' ' >>"$1"
	node sysctl -q "$2=$3"
}
restore_sysctl() {
	local setting
	for setting in $(<"$1"); do node sysctl -q "$setting"; done
}

# The pod fills a tmpfs until the programs' own pages no longer fit in memory.
prepare_memory_pressure() {
	start_hog 'mount -t tmpfs -o size=2g tmpfs /tmp; fallocate -l $(($(awk "/MemAvailable/ {print \$2}" /proc/meminfo) - 60000))k /tmp/base
		while sleep 1; do [ $(awk "/^Cached/ {c=\$2} /^Shmem:/ {print c-\$2}" /proc/meminfo) -lt 45000 ] || fallocate -l 6m /tmp/$((++i)); done' \
		'{"securityContext": {"privileged": true}}'
}
fault_memory_pressure() { release_hog; }
heal_memory_pressure() { stop_hog; }

# Real-time tasks are not held to their cgroup's share.
prepare_cpu_pressure() { start_hog 'while :; do :; done'; }
fault_cpu_pressure() {
	set_sysctl "$1" kernel.sched_rt_runtime_us 800000
	release_hog
	node sh -c 'chrt -f -p 1 $(pgrep -of "^sh -c until")'
}
heal_cpu_pressure() { stop_hog && restore_sysctl "$1"; }

prepare_disk_saturated() {
	start_hog 'for i in 1 2 3 4 5 6 7 8; do while dd if=/dev/zero of=/data/$i bs=8M count=8 oflag=direct conv=notrunc 2>/dev/null; do :; done & done'
}
fault_disk_saturated() { release_hog; }
heal_disk_saturated() { stop_hog; }

prepare_oom_node() { start_hog 'echo 1000 >/proc/self/oom_score_adj; dd if=/dev/zero of=/dev/null bs=1400M count=1'; }
fault_oom_node() { release_hog; }
heal_oom_node() { stop_hog; }

prepare_oom_limit() { start_hog 'dd if=/dev/zero of=/dev/null bs=128M count=1' '{"resources": {"limits": {"memory": "64Mi"}}}'; }
fault_oom_limit() { release_hog; }
heal_oom_limit() { stop_hog; }

# It leaves 11%, just above the kubelet's threshold, and 8 MiB of that go to its log.
prepare_disk_filling() {
	start_hog 'yes $(printf %04000d 0) | head -c 8000000; set -- $(stat -fc "%a %b %S" /data); fallocate -l $((($1 - $2 * 11 / 100) * $3)) /data/export'
}
fault_disk_filling() { release_hog; }
heal_disk_filling() { stop_hog; }

fault_disk_read_only() { node sh -c 'sync; echo u >/proc/sysrq-trigger'; }
heal_disk_read_only() { cmd_reboot; }

# A FUSE mount whose daemon never answers, left behind by a pod.
readonly DEAD_MOUNT=/var/lib/kubelet/pods/0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60/volumes
fault_mount_hang() {
	node systemd-run -q --collect -u lab-mount sh -c 'exec 3<>/dev/fuse; until mkdir -p $0 &&
		mount -ict fuse.s3fs -o fd=3,rootmode=40000,user_id=0,group_id=0,allow_other uploads $0; do :; done; exec sleep infinity' "$DEAD_MOUNT"
}
heal_mount_hang() { node systemctl stop lab-mount && node umount -lc "$DEAD_MOUNT"; }

prepare_pids() { start_hog 'for i in $(seq 500); do read -r _ </dev/ptmx & done'; }
fault_pids() {
	release_hog
	wait_for 120 "the pod's processes" node sh -c '[ $(pgrep -cx sh) -gt 500 ]'
	set_sysctl "$1" kernel.threads-max "$(($(node cut -d/ -f2 /proc/loadavg | cut -d' ' -f1) * 100 / 93))"
}
heal_pids() { restore_sysctl "$1" && stop_hog; }

prepare_files() { start_hog 'ulimit -n 9000; for i in $(seq 10 5000); do eval "exec $i</dev/null"; done; touch /data/done; while sleep 999; do :; done'; }
fault_files() {
	release_hog
	wait_for 120 "the pod's files" node test -e /var/tmp/hog/done
	set_sysctl "$1" fs.file-max "$(($(node cut -f1 /proc/sys/fs/file-nr) * 100 / 95))"
}
heal_files() { restore_sysctl "$1" && stop_hog; }

# The host's tail uses one inotify instance, and busybox has nothing that does.
prepare_inotify() { start_hog 'for i in $(seq 128); do chroot /data/root /usr/bin/tail -f /file >/dev/null 2>&1 & done'; }
fault_inotify() {
	node sh -c 'cd /var/tmp/hog; mkdir root; touch root/file; cp -L --parents /usr/bin/tail $(ldd /usr/bin/tail | grep -o "/[^ ]*") root'
	release_hog
}
heal_inotify() { stop_hog; }

# busybox cannot send UDP, so bash does in the pod's network.
prepare_conntrack() { start_hog :; }
fault_conntrack() {
	set_sysctl "$1" net.netfilter.nf_conntrack_max 1000
	set_sysctl "$1" net.netfilter.nf_conntrack_udp_timeout 90
	node sh -c 'nsenter -n -t $(pgrep -of "^sh -c until") bash -c "for port in {2000..2929}; do echo >/dev/udp/10.244.2.1/\$port; done"'
}
heal_conntrack() { restore_sysctl "$1" && stop_hog; }

prepare_neighbours() { start_hog 'while :; do for i in $(seq 100 160); do nc -w2 10.244.2.$i 80 & done; wait; done 2>/dev/null'; }
fault_neighbours() {
	set_sysctl "$1" net.ipv4.neigh.default.gc_thresh3 32
	release_hog
}
heal_neighbours() { restore_sysctl "$1" && stop_hog; }

restore_route() { node ip route replace default via "$MONITOR_IP"; }

fault_link_down() { node ip link set eth0 down; }
heal_link_down() { node ip link set eth0 up && restore_route; }

fault_link_flap() {
	local state
	for state in off on off on off on; do tell_qemu "set_link node $state" && sleep 1.5; done
}
heal_link_flap() { :; }

fault_address_lost() { node ip address delete "$NODE_IP/24" dev eth0; }
heal_address_lost() { node ip address add "$NODE_IP/24" dev eth0 && restore_route; }

fault_route_lost() { node ip route delete default; }
heal_route_lost() { restore_route; }

fault_dns_down() { on_control_plane exec systemctl stop lab-dns; }
heal_dns_down() { start_name_server; }

prepare_forwarding_off() { start_hog :; }
fault_forwarding_off() { set_sysctl "$1" net.ipv4.ip_forward 0; }
heal_forwarding_off() { restore_sysctl "$1" && stop_hog; }

prepare_bridge_filter_off() { start_hog :; }
fault_bridge_filter_off() { node rmmod br_netfilter; }
heal_bridge_filter_off() { node /etc/lab/modprobe br_netfilter && stop_hog; }

prepare_kube_proxy_freeze() {
	node systemd-run -q --collect -u kube-proxy kube-proxy --kubeconfig /etc/kubernetes/admin.conf --proxy-mode nftables
	wait_for 180 kube-proxy node curl -fsm 5 http://127.0.0.1:10256/livez
	sleep 20 # for the agent to see it work
}
fault_kube_proxy_freeze() { node systemctl kill -s STOP kube-proxy; }
heal_kube_proxy_freeze() { node systemctl stop kube-proxy; }

fault_clock_step() { node date -s '+2 minutes'; }
heal_clock_step() { node date -s '-2 minutes'; }

fault_panic() { reboot_by sh -c 'sync; echo c >/proc/sysrq-trigger'; }
heal_panic() { cmd_reboot; }

fault_reset() { reboot_by sh -c 'sync; echo b >/proc/sysrq-trigger'; }
heal_reset() { cmd_reboot; }

# These two are no faults, and the agent must stay quiet: load near the limits, and a pod that comes and goes.
fault_busy() {
	start_hog 'set -- $(stat -fc "%a %b %S" /data); fallocate -l $((($1 - $2 * 16 / 100) * $3)) /data/export
		dd if=/dev/zero of=/dev/null bs=780M count=1000000 &
		while dd if=/dev/zero of=/data/log bs=1M count=32 conv=notrunc,fsync 2>/dev/null; do sleep 4; done' \
		'{"resources": {"requests": {"cpu": "100m"}, "limits": {"memory": "800Mi", "cpu": "900m"}}}'
	release_hog
}
heal_busy() { stop_hog; }

fault_churn() {
	kubectl run churn --image=localhost/busybox:lab --image-pull-policy=Never --restart=Never \
		--overrides="{\"spec\": {\"nodeName\": \"$NODE_NAME\", \"terminationGracePeriodSeconds\": 1}}" -- sleep infinity
	kubectl wait --timeout=300s --for=condition=Ready pod/churn
}
heal_churn() { kubectl delete pod churn --timeout=300s; }
