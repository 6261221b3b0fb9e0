# shellcheck shell=bash
# The container runtime: Debian's containerd, or what LAB_PROGRAMS holds.

readonly PROGRAMS=$LAB_DIR/programs

# The list outlasts the root of a virtual machine, which becomes its disk.
copy_programs() {
	touch "$PROGRAMS"
	[[ -n ${LAB_PROGRAMS:-} ]] || return 0
	[[ -d $LAB_PROGRAMS ]] || die "LAB_PROGRAMS=$LAB_PROGRAMS is not a directory"
	install -D -t "$ROOT/opt/programs" "$LAB_PROGRAMS"/*
	ls "$LAB_PROGRAMS" >"$PROGRAMS"
}

# program NAME USUAL-DIRECTORY: its path in the node.
program() { if grep -qx "$1" "$PROGRAMS"; then echo "/opt/programs/$1"; else echo "$2/$1"; fi; }

runtime() { if grep -qx crio "$PROGRAMS"; then echo crio; else echo containerd; fi; }

runtime_socket() { echo "/run/$(runtime)/$(runtime).sock"; }

write_runtime_unit() {
	put "/etc/systemd/system/$(runtime).service" <<-UNIT
		[Unit]
		Description=$(runtime) container runtime
		After=dbus.service
		[Service]
		Type=notify
		Environment=PATH=$NODE_PATH
		ExecStart=$(program "$(runtime)" /usr/bin)
		Delegate=yes
		KillMode=process
		Restart=always
		TasksMax=infinity
	UNIT
}

write_containerd_config() {
	put /etc/containerd/config.toml <<-CONFIG
		version = 2
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "localhost/pause:lab"
		restrict_oom_score_adj = true
		disable_apparmor = true
		cni.bin_dir = "/usr/lib/cni"
		[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
		runtime_type = "io.containerd.runc.v2"
		options.SystemdCgroup = true
	CONFIG
}

write_crio_config() {
	put /etc/crio/crio.conf.d/10-lab.conf <<-CONFIG
		[crio.image]
		pause_image = "localhost/pause:lab"
		pause_command = "/usr/local/bin/pause"
		signature_policy = "/etc/containers/policy.json"
		[crio.network]
		plugin_dirs = ["/usr/lib/cni"]
		[crio.runtime]
		default_runtime = "runc"
		[crio.runtime.runtimes.runc]
		runtime_path = "/etc/crio/runc"
		runtime_root = "/run/runc"
	CONFIG
	# CRI-O has no restrict_oom_score_adj.
	install -m 755 /dev/stdin "$ROOT/etc/crio/runc" <<-'SCRIPT'
		#!/bin/sh
		for argument; do
			[ "$last" != --bundle ] || sed -i -E 's/("oomScoreAdj": ?)-[0-9]+/\10/' "$argument/config.json"
			last=$argument
		done
		exec /usr/sbin/runc "$@"
	SCRIPT
	put /etc/containers/policy.json <<<'{"default": [{"type": "insecureAcceptAnything"}]}'
	printf '[storage]\ndriver = "overlay"\nrunroot = "/run/containers/storage"\ngraphroot = "/var/lib/containers/storage"\n' |
		put /etc/containers/storage.conf
}

write_runtime_config() {
	"write_$(runtime)_config"
	jq -n --arg subnet "$POD_CIDR" '{cniVersion: "1.0.0", name: "lab", plugins: [{
		type: "bridge", bridge: "cni0", isGateway: true, isDefaultGateway: true,
		ipam: {type: "host-local", subnet: $subnet}}]}' | put /etc/cni/net.d/10-lab.conflist
}

# A virtual machine reads it from a shared directory, since emulated ssh is slow.
import_image() {
	if is_vm; then
		cat >"$VM/share/image.tar"
		on_control_plane _import <"$VM/share/image.tar"
		load_image /share/image.tar
	else
		put /var/tmp/image.tar
		load_image /var/tmp/image.tar
		rm "$ROOT/var/tmp/image.tar"
	fi
}

load_image() {
	case $(runtime) in
	crio) node buildah pull -q "docker-archive:$1" ;;
	containerd) node ctr -n k8s.io images import "$1" ;;
	esac >/dev/null
}
