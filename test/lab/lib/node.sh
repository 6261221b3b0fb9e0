# shellcheck shell=bash
# The node: a root directory, a cgroup subtree and systemd as PID 1 of a set of
# private namespaces.

readonly NODE_PATH=/usr/local/bin:/opt/programs:/opt/lab/bin:/usr/sbin:/usr/bin

# put FILE: write standard input to FILE in the node.
put() { install -D -m 644 /dev/stdin "$ROOT$1"; }

start_time() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | cut -d' ' -f20; }

# Prints the host PID of the node's init, or of its qemu. The start time guards against reuse.
node_pid() {
	local pid started
	[[ -s $LAB_DIR/init ]] && read -r pid started <"$LAB_DIR/init" &&
		[[ $(start_time "$pid") == "$started" ]] && echo "$pid"
}

# node CMD...: run a command inside the node.
node() (
	pid=$(node_pid) || die "the node is not up"
	if is_vm; then vm_exec "$@"; exit; fi
	cgroups_join_running
	exec nsenter -t "$pid" --mount --net --pid --uts --ipc --cgroup \
		env -i PATH="$NODE_PATH" HOME=/root TERM="${TERM:-dumb}" \
		KUBECONFIG=/etc/kubernetes/admin.conf "$@"
)

write_root() {
	local dir
	mkdir -p "$ROOT"/{dev,etc/default,opt/lab,proc,root,run,sys,tmp,usr,var/{lib,tmp,log}}
	# Without this directory the journal is volatile.
	is_worker || mkdir "$ROOT/var/log/journal"
	for dir in bin lib lib64 sbin; do ln -s "usr/$dir" "$ROOT/$dir"; done
	ln -s ../run "$ROOT/var/run"
	tr -d - </proc/sys/kernel/random/uuid | put /etc/machine-id
	cp -a /etc/alternatives "$ROOT/etc/"
	cp /etc/os-release /etc/protocols "$ROOT/etc/"
	put /etc/hostname <<<"$NODE_NAME"
	put /etc/resolv.conf </dev/null
	printf '127.0.0.1 localhost\n%s %s\n' "$NODE_IP" "$NODE_NAME" | put /etc/hosts
	[[ $NODE_IP == "$API_IP" ]] || echo "$API_IP lab-node" >>"$ROOT/etc/hosts"
	printf '10.200.0.1%s etcd-%s\n' 2 2 3 3 >>"$ROOT/etc/hosts"
	grep -E '^(root|messagebus|nobody):' /etc/passwd | put /etc/passwd
	grep -E '^(root|messagebus|nogroup|systemd-journal):' /etc/group | put /etc/group
	printf '[Journal]\nStorage=auto\nReadKMsg=no\nAudit=no\n' | put /etc/systemd/journald.conf
}

# The agent's advice begins with sudo, and should run here as it is printed.
write_sudo_config() {
	printf 'Defaults !fqdn, secure_path=%s\nroot ALL=(ALL:ALL) ALL\n' "$NODE_PATH" | put /etc/sudoers
	printf '%s required pam_permit.so\n' auth account session | put /etc/pam.d/sudo
}

# The node sees none of the host's units, only these.
write_units() {
	local unit units=/etc/systemd/system
	for unit in {basic,shutdown,sockets}.target dbus.{service,socket} \
		systemd-journald{.service,.socket,-dev-log.socket} systemd-journal-flush.service; do
		sed 's/ systemd-journald-audit.socket//' "/usr/lib/systemd/system/$unit" | put "$units/$unit"
	done
	put "$units/sysinit.target" <<-UNIT
		[Unit]
		Wants=systemd-journald.service systemd-journald-dev-log.socket systemd-journal-flush.service
	UNIT
	put "$units/default.target" <<-UNIT
		[Unit]
		Wants=basic.target dbus.service $(runtime).service
	UNIT
	write_runtime_unit
	put "$units/kubelet.service" <<-UNIT
		[Unit]
		Description=Kubernetes Kubelet
		After=$(runtime).service
		[Service]
		EnvironmentFile=-/etc/default/kubelet
		ExecStart=$(program kubelet /opt/lab/bin) --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf --node-ip=$NODE_IP \$KUBELET_EXTRA_ARGS
		Restart=always
		RestartSec=10
	UNIT
}

mount_dev() {
	local device
	mount -t tmpfs -o mode=755 tmpfs dev
	for device in null zero full random urandom tty; do cp -a "/dev/$device" dev/; done
	mkdir dev/pts dev/shm
	mount -t devpts -o newinstance,ptmxmode=0666 devpts dev/pts
	ln -s pts/ptmx dev/ptmx
	ln -s null dev/kmsg # the kubelet insists on opening it
}

# /proc/sys is read-only apart from the per-namespace net tree. The host-wide
# settings that the kubelet writes are covered with scratch files.
mount_proc() {
	local key scratch
	mount -t proc proc proc
	mount --bind proc/sys proc/sys
	mount --bind proc/sys/net proc/sys/net
	mount -o remount,bind,ro proc/sys
	for key in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops} \
		kernel/keys/root_max{keys,bytes}; do
		scratch=$LAB_DIR/sysctl/$key
		mkdir -p "${scratch%/*}"
		cat "proc/sys/$key" >"$scratch"
		mount --bind "$scratch" "proc/sys/$key"
	done
}

# Runs as PID 1 of the new namespaces and becomes systemd.
node_boot() {
	(($$ == 1)) || die "_boot is internal to 'lab up'"
	ip link set lo up
	mount --bind "$ROOT" "$ROOT"
	cd "$ROOT" || exit
	mount --bind -o ro /usr usr
	mount --bind -o ro "$LAB_TOOLS" opt/lab
	mount -t tmpfs -o mode=755 tmpfs usr/local
	mkdir usr/local/bin
	mount -t tmpfs tmpfs usr/libexec # the kubelet makes its plugin directory here
	cp -a /usr/libexec/sudo usr/libexec/
	mount -t tmpfs tmpfs usr/lib/systemd/system
	mount -t tmpfs tmpfs usr/lib/systemd/system-generators
	mount -t tmpfs -o mode=755 tmpfs run
	mount_dev
	mount_proc
	mount -t sysfs -o ro sysfs sys
	cgroups_mount
	mkdir .host
	pivot_root . .host
	cd /
	umount -l /.host
	rmdir /.host
	mount --make-rshared /
	exec env -i container=nodediag-lab /usr/lib/systemd/systemd --log-target=journal
}

write_node_files() {
	write_root
	write_sudo_config
	write_units
	write_runtime_config
}

node_start() {
	local parent pid
	write_node_files
	cgroups_create
	(
		cgroups_join
		exec setsid unshare --mount --net --pid --uts --ipc --cgroup --fork --kill-child \
			"$LAB_SRC/lab" _boot
	) </dev/null >"$LAB_DIR/boot.log" 2>&1 &
	parent=$!
	wait_for 60 "the node's init (see $LAB_DIR/boot.log)" pgrep -P "$parent"
	pid=$(pgrep -P "$parent")
	echo "$pid $(start_time "$pid")" >"$LAB_DIR/init"
	wait_for 120 "systemd (see $LAB_DIR/boot.log)" grep -qx systemd "/proc/$pid/comm"
	wait_for 120 "$(runtime)" node systemctl is-active "$(runtime)"
}

# The kernel ends every process of a PID namespace along with its init, and the
# mounts, links and firewall rules go with the namespaces.
node_stop() {
	local pid
	if pid=$(node_pid); then kill -KILL "$pid"; fi
	[[ ! -e $LAB_DIR/cgroups ]] || wait_for 60 "the node's cgroups emptying" cgroups_remove
}
