# shellcheck shell=bash
# The node's cgroups, listed in $LAB_DIR/cgroups as "MOUNT OPTIONS DIRECTORY".
# Behind its cgroup namespace the node takes each directory for a root.

# Against other work on the host, the node counts as this many processes. As one,
# a compiler beside it would starve etcd and cause faults that nobody injected.
# A virtual machine needs a whole core.
cpu_weight() { if is_vm; then echo 100; else echo 16; fi; }

is_cgroup_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

cgroups_create() {
	local name
	name=nodediag-lab-$(cksum <<<"$LAB_DIR" | cut -d' ' -f1)
	if is_cgroup_v2; then cgroups_create_v2 "$name"; else cgroups_create_v1 "$name"; fi
}

# One cgroup per hierarchy, below the caller's own so that its limits still apply.
cgroups_create_v1() {
	local controllers path mount dir file
	while IFS=: read -r _ controllers path; do
		mount=${controllers#name=}
		mount=${mount:-unified}
		[[ -d /sys/fs/cgroup/$mount ]] || continue
		dir=/sys/fs/cgroup/$mount${path%/}/$1
		mkdir -p "$dir"
		echo "$mount ${controllers:-v2} $dir" >>"$LAB_DIR/cgroups"
		if [[ $mount == cpuset ]]; then
			for file in cpuset.cpus cpuset.mems; do cat "$dir/../$file" >"$dir/$file"; done
		fi
		[[ ! -e $dir/cpu.shares ]] || echo $((1024 * $(cpu_weight))) >"$dir/cpu.shares"
	done </proc/self/cgroup
}

# A v2 cgroup that holds processes, as the caller's does, cannot pass controllers
# on. So the node's goes directly below the root.
cgroups_create_v2() {
	local controller root=/sys/fs/cgroup
	for controller in cpu cpuset memory pids; do
		if grep -qw "$controller" "$root/cgroup.controllers"; then
			echo "+$controller" >"$root/cgroup.subtree_control"
		else
			log "the host's cgroup v2 lacks the $controller controller, which the kubelet needs"
		fi
	done
	mkdir -p "$root/$1"
	[[ ! -e $root/$1/cpu.weight ]] || echo $((100 * $(cpu_weight))) >"$root/$1/cpu.weight"
	echo ". v2 $root/$1" >"$LAB_DIR/cgroups"
}

# cgroups_join [LEAF]
cgroups_join() {
	local dir
	while read -r _ _ dir; do echo "$BASHPID" >"$dir/${1:-.}/cgroup.procs"; done <"$LAB_DIR/cgroups"
}

# For the same reason, a command in a running v2 node joins systemd's own leaf.
cgroups_join_running() {
	if is_cgroup_v2; then cgroups_join init.scope; else cgroups_join; fi
}

# Runs in the node's root directory, before it becomes "/".
cgroups_mount() {
	local mount options
	if is_cgroup_v2; then
		mount -t cgroup2 cgroup2 sys/fs/cgroup
		return
	fi
	mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
	while read -r mount options _; do
		mkdir "sys/fs/cgroup/$mount"
		if [[ $options == v2 ]]; then
			mount -t cgroup2 cgroup2 "sys/fs/cgroup/$mount"
		else
			mount -t cgroup -o "$options" cgroup "sys/fs/cgroup/$mount"
		fi
	done <"$LAB_DIR/cgroups"
	mount -o remount,ro sys/fs/cgroup
}

cgroups_remove() {
	local dir
	while read -r _ _ dir; do
		[[ ! -d $dir ]] || find "$dir" -depth -type d -delete || return 1
	done <"$LAB_DIR/cgroups"
}
