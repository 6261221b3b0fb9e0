# shellcheck shell=bash
# What the lab needs on the host: Debian's packages and the tools in $LAB_TOOLS.

readonly KUBE_VERSION=1.34.3 ETCD_VERSION=3.6.5 HELM_VERSION=4.2.0
readonly KUBE_PROGRAMS=(kubeadm kubectl kubelet kube-apiserver kube-controller-manager kube-scheduler)
readonly PACKAGES=(buildah busybox-static containerd containernetworking-plugins curl dbus
	haproxy iproute2 iptables jq nftables procps prometheus prometheus-alertmanager runc sudo systemd)

# Builds etcd and the pod sandbox's pause program.
build_go_tools() (
	cd "$(mktemp -d)" || exit
	trap 'rm -rf "$PWD"' EXIT
	export CGO_ENABLED=0 GOFLAGS='-mod=mod -trimpath -buildvcs=false'
	go mod init pause
	echo 'package main; import "syscall"; func main() { for { syscall.Pause() } }' >main.go
	go build -o "$LAB_TOOLS/bin/pause" .
	go get "go.etcd.io/etcd/server/v3@v$ETCD_VERSION"
	go build -ldflags=-s -o "$LAB_TOOLS/bin/etcd" go.etcd.io/etcd/server/v3
)

# The node sees only /usr and $LAB_TOOLS, so the programs are copied.
copy_kube_programs() {
	local name paths=()
	for name in "${KUBE_PROGRAMS[@]}"; do
		paths+=("$(type -P "$name")") ||
			die "$name is not on PATH: install micromamba, or put these on PATH: ${KUBE_PROGRAMS[*]}"
	done
	install -D -t "$LAB_TOOLS/bin" "${paths[@]}"
}

install_kube_programs() {
	if type -P micromamba >/dev/null; then
		micromamba create -y -q -p "$LAB_TOOLS" -c conda-forge \
			kubernetes-{server,node,client}="$KUBE_VERSION"
	else
		copy_kube_programs
	fi
}

# Only the tests of the chart need it.
install_helm() {
	if type -P micromamba >/dev/null; then
		micromamba create -y -q -p "$LAB_TOOLS/helm" -c conda-forge --no-deps "kubernetes-helm=$HELM_VERSION"
		ln -sf ../helm/bin/helm "$LAB_TOOLS/bin/helm"
	elif type -P helm >/dev/null; then
		install -t "$LAB_TOOLS/bin" "$(type -P helm)"
	fi
}

cmd_install() {
	"$LAB_SRC/apt-install" "${PACKAGES[@]}"
	[[ -x $LAB_TOOLS/bin/kubeadm ]] || install_kube_programs
	[[ -x $LAB_TOOLS/bin/helm ]] || install_helm
	[[ -x $LAB_TOOLS/bin/etcd ]] || build_go_tools
	log "tools are in $LAB_TOOLS"
}
