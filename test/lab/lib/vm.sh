# shellcheck shell=bash
# The second kind of node: a worker in a virtual machine, with a kernel of its own and
# cgroup v2. qemu runs in the monitoring namespace of its control plane. Commands arrive
# by ssh on a second network card, which faults on eth0 do not reach.

readonly VM=$LAB_DIR/vm KERNEL=$LAB_TOOLS/kernel
readonly VM_PACKAGES=(cpio dnsmasq-base dropbear-bin e2fsprogs kmod openssh-client qemu-system-x86)
readonly BOOT_MODULES=(virtio_pci virtio_blk virtio_net 9pnet_virtio 9p crc32c_generic ext4 ramoops)
# The kernel keeps its last words here across a reset.
readonly PSTORE_ADDRESS=0x50000000 PSTORE_SIZE=0x100000

is_vm() { [[ -d $VM ]]; }

# The package is unpacked and not installed, so the host's own boot stays as it is.
unpack_kernel() (
	work=$(mktemp -d -p "$LAB_TOOLS")
	trap 'rm -rf "$work"' EXIT
	cd "$work" || exit
	apt-get -qq -o DPkg::Lock::Timeout=300 update
	package=$(apt-cache depends linux-image-amd64 | awk '/Depends:/ {print $2; exit}')
	apt-get -qq -o APT::Sandbox::User=root download "$package"
	dpkg-deb -x ./*.deb kernel
	depmod -b kernel "${package#linux-image-}"
	mv kernel/boot/vmlinuz-* kernel/vmlinuz
	mv -T kernel "$KERNEL"
)

vm_install() {
	"$LAB_SRC/apt-install" "${VM_PACKAGES[@]}"
	[[ -e $KERNEL/vmlinuz ]] || unpack_kernel
}

in_monitor() { nsenter --net="$(monitor_namespace "$(on_control_plane pid)")" "$@"; }

vm_exec() {
	nsenter -t "$(node_pid)" --net ssh -F none -p 2222 -i "$VM/key" -o BatchMode=yes -o LogLevel=error \
		-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o ConnectTimeout=20 \
		-o ServerAliveInterval=10 -o ServerAliveCountMax=12 \
		-o ControlMaster=auto -o ControlPersist=yes -o ControlPath="$VM/ssh" root@127.0.0.1 \
		"export PATH=$NODE_PATH KUBECONFIG=/etc/kubernetes/admin.conf; ${*@Q}"
}

vm_hang_up() { ssh -F none -O exit -o ControlPath="$VM/ssh" vm 2>/dev/null || true; }

write_initramfs() {
	local tree=$VM/initramfs module release
	release=$(ls "$KERNEL/lib/modules")
	mkdir -p "$tree"/{bin,dev,modules,root}
	cp /bin/busybox "$tree/bin/"
	modprobe -d "$KERNEL" -S "$release" -C /dev/null --show-depends -a "${BOOT_MODULES[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ {print $2}' | while read -r module; do
		cp "$module" "$tree/modules/"
		echo "${module##*/}" >>"$tree/modules/order"
	done
	install -m 755 /dev/stdin "$tree/init" <<-INIT
		#!/bin/busybox sh
		/bin/busybox --install -s /bin
		mount -t devtmpfs dev /dev
		for module in \$(cat /modules/order); do
			options=
			[ \$module != ramoops.ko ] || options="mem_address=$PSTORE_ADDRESS mem_size=$PSTORE_SIZE record_size=0x10000"
			insmod /modules/\$module \$options
		done
		mount -t ext4 -o errors=remount-ro /dev/vda /root
		share() { mount -t 9p -o ro,trans=virtio,msize=512000,cache=\$3 \$1 /root\$2; }
		share usr /usr loose
		share tools /opt/lab loose
		share share /share none
		for dir in local libexec lib/systemd/system lib/systemd/system-generators; do mount -t tmpfs -o mode=755 tmpfs /root/usr/\$dir; done
		cp -a /root/opt/libexec/. /root/usr/libexec/
		mkdir /root/usr/local/bin
		exec switch_root /root /usr/lib/systemd/systemd --log-target=journal
	INIT
	(cd "$tree" && find . | cpio --quiet -o -H newc) >"$VM/initrd"
}

write_vm_units() {
	local unit units=/etc/systemd/system
	for unit in {reboot,final,umount}.target systemd-{reboot,pstore}.service; do
		put "$units/$unit" <"/usr/lib/systemd/system/$unit"
	done
	put "$units/default.target.d/vm.conf" <<-UNIT
		[Unit]
		Wants=lab-setup.service lab-ssh.service lab-debug.socket systemd-pstore.service kubelet.service
	UNIT
	put "$units/lab-setup.service" <<-UNIT
		[Unit]
		Before=$(runtime).service kubelet.service lab-ssh.service
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=/bin/sh -e /etc/lab/setup
	UNIT
	# Commands must get through while the node is starved.
	put "$units/lab-ssh.service" <<-UNIT
		[Service]
		ExecStart=/usr/sbin/dropbear -F -E -R -s
		StandardError=null
		Slice=lab.slice
		OOMScoreAdjust=-1000
	UNIT
	printf '[Slice]\nCPUWeight=10000\nMemoryMin=48M\n' | put "$units/lab.slice"
	printf '[Socket]\nListenStream=10.0.2.15:9744\nFreeBind=yes\n' | put "$units/lab-debug.socket"
	printf '[Service]\nExecStart=/usr/lib/systemd/systemd-socket-proxyd /run/nodediag/debug.sock\nSlice=lab.slice\n' |
		put "$units/lab-debug.service"
}

write_vm_root() {
	mkdir -p "$ROOT"/{share,opt/libexec,etc/dropbear,var/log/journal}
	cp -a /usr/libexec/sudo "$ROOT/opt/libexec/"
	# The kernel counts the wait for a program's pages as pressure only if they come from a disk.
	install -D "$LAB_TOOLS/bin/kubelet" "$ROOT/opt/bin/kubelet"
	sed -i s,/opt/lab/bin/kubelet,/opt/bin/kubelet, "$ROOT/etc/systemd/system/kubelet.service"
	cp /etc/ld.so.cache /etc/shells "$ROOT/etc/"
	printf '[Journal]\nAudit=no\nSyncIntervalSec=5s\n' | put /etc/systemd/journald.conf
	put /etc/resolv.conf <<<"nameserver $MONITOR_IP"
	ssh-keygen -q -t ed25519 -N '' -f "$VM/key"
	put /root/.ssh/authorized_keys <"$VM/key.pub"
	printf '#!/bin/sh\nexec /usr/sbin/modprobe -d /opt/lab/kernel "$@"\n' | install -D -m 755 /dev/stdin "$ROOT/etc/lab/modprobe"
	put /etc/lab/setup <<-SCRIPT
		sysctl -q kernel.modprobe=/etc/lab/modprobe kernel.panic=1 kernel.sysrq=1 net.ipv4.ip_forward=1
		/etc/lab/modprobe -a overlay br_netfilter veth fuse
		ip -batch - <<COMMANDS
		address add 10.0.2.15/24 dev eth1
		link set eth1 up
		address add $NODE_IP/24 dev eth0
		link set eth0 up
		route add default via $MONITOR_IP
		COMMANDS
		nft -f /etc/lab/services.nft
	SCRIPT
	service_rules | put /etc/lab/services.nft
	put /etc/kubernetes/admin.conf <"$JOINED/root/etc/kubernetes/admin.conf"
	write_vm_units
}

# The monitoring namespace is its gateway and name server, and forwards nothing.
create_vm_network() {
	in_monitor ip -batch - <<-COMMANDS
		tuntap add $NODE_NAME mode tap
		link set $NODE_NAME master br0 up
	COMMANDS
	start_name_server
}

start_name_server() {
	on_control_plane exec systemd-run -q --collect -u lab-dns nsenter --net="$MONITOR_MOUNT" \
		dnsmasq -k -C /dev/null --no-resolv --no-hosts --pid-file= -u root -g root
}

# The disk is slow enough for one pod to saturate it.
start_qemu() {
	local share=security_model=none,readonly=on,multidevs=remap
	in_monitor qemu-system-x86_64 -accel tcg -cpu qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+cx16 -m 1536 -nodefaults -display none \
		-kernel "$KERNEL/vmlinuz" -initrd "$VM/initrd" -serial "file:$LAB_DIR/boot.log" \
		-append "console=ttyS0 quiet mitigations=off net.ifnames=0 memmap=$PSTORE_SIZE\$$PSTORE_ADDRESS" \
		-drive "file=$VM/disk,format=raw,if=virtio,cache=unsafe,throttling.iops-read=300,throttling.bps-write=$((16 << 20)),throttling.bps-write-max=$((64 << 20)),throttling.bps-write-max-length=5" \
		-virtfs "local,path=/usr,mount_tag=usr,$share" -virtfs "local,path=$LAB_TOOLS,mount_tag=tools,$share" \
		-virtfs "local,path=$VM/share,mount_tag=share,$share" \
		-netdev "tap,id=node,ifname=$NODE_NAME,script=no,downscript=no" -device virtio-net-pci,netdev=node,romfile= \
		-netdev user,id=lab,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:2222-:22,hostfwd=tcp:127.0.0.1:9744-:9744 \
		-device virtio-net-pci,netdev=lab,romfile= -monitor tcp:127.0.0.1:4444,server=on,wait=off -daemonize -pidfile "$VM/pid"
	echo "$(<"$VM/pid") $(start_time "$(<"$VM/pid")")" >"$LAB_DIR/init"
}

# shellcheck disable=SC2016 # The inner shell expands it.
tell_qemu() { in_monitor bash -c 'exec 3<>/dev/tcp/127.0.0.1/4444; echo "$0" >&3; sleep 0.2' "$1"; }

vm_ready() { node systemctl is-active "$(runtime)" && node curl -fsm 5 http://127.0.0.1:10248/healthz; }

vm_up() {
	vm_install
	mkdir -p "$VM/share"
	LAB_KIND=namespaces LAB_DIR=$LAB_DIR/control "$LAB_SRC/lab" up
	ln -s control "$JOINED"
	load_identity
	write_node_files
	write_worker_files
	write_vm_root
	write_initramfs
	mke2fs -q -t ext4 -d "$ROOT" "$VM/disk" 4G >/dev/null
	rm -rf "$ROOT"
	create_vm_network
	cgroups_create
	(cgroups_join && start_qemu)
	wait_for 600 "the virtual machine (see $LAB_DIR/boot.log)" node systemctl is-active "$(runtime)"
	import_base_images
	await_worker
}

boot_id() { node cat /proc/sys/kernel/random/boot_id; }

has_booted_since() { vm_hang_up && [[ $(boot_id) != @(|"$1") ]] && vm_ready; }

# reboot_by CMD...: run a command that ends this boot, and wait for the next.
reboot_by() {
	local before
	before=$(boot_id)
	node systemd-run -q --on-active=1 --timer-property=AccuracySec=100ms "$@"
	wait_for 600 "the next boot (see $LAB_DIR/boot.log)" has_booted_since "$before"
}

cmd_reboot() {
	is_vm || die "only a node with LAB_KIND=vm can reboot"
	reboot_by systemctl start reboot.target --job-mode=replace-irreversibly --no-block
}

vm_down() {
	vm_hang_up
	node_stop
	LAB_DIR=$LAB_DIR/control "$LAB_SRC/lab" down
}
