# shellcheck shell=bash
# The cluster: local images and kubeadm.

readonly CONTROL_PLANE=(kube-apiserver kube-controller-manager kube-scheduler)

kubectl() {
	if is_vm; then on_control_plane exec kubectl "$@"; else node kubectl --request-timeout=10s "$@"; fi
}

on_control_plane() { LAB_DIR=$JOINED "$LAB_SRC/lab" "$@"; }

kube_version() { "$LAB_TOOLS/bin/kubeadm" version -o short; }

# cmd_image NAME[:TAG] DIR|BINARY. A directory becomes the image's root. A binary
# goes in /usr/local/bin with the libraries it needs and becomes the entry point.
cmd_image() (
	name=$1 source=$2 entrypoint=
	[[ $name == *:* ]] || name+=:lab
	[[ -e $source ]] || die "$source does not exist"
	work=$(mktemp -d -p "$LAB_DIR")
	trap 'rm -rf "$work"' EXIT
	if [[ ! -d $source ]]; then
		entrypoint=/usr/local/bin/${source##*/}
		install -D "$source" "$work/root$entrypoint"
		# The loader always goes in: ldd calls the kube-* programs static, yet they need it.
		while read -r library; do
			install -D "$library" "$work/root$library"
		done < <(ldd /bin/sh | grep -o '/[^ ]*/ld-[^ ]*'; ldd "$source" 2>/dev/null | grep -o '/[^ ]*')
		source=$work/root
	fi
	tar -C "$source" -cf "$work/layer.tar" .
	digest=$(sha256sum <"$work/layer.tar" | cut -d' ' -f1)
	jq -n --arg layer "sha256:$digest" --arg entrypoint "$entrypoint" \
		--arg arch "$(dpkg --print-architecture)" '{
		architecture: $arch, os: "linux", rootfs: {type: "layers", diff_ids: [$layer]},
		config: {Env: ["PATH=/usr/local/bin:/usr/bin:/bin"],
			Entrypoint: [$entrypoint | select(. != "")]}}' >"$work/config.json"
	jq -n --arg tag "localhost/$name" \
		'[{Config: "config.json", RepoTags: [$tag], Layers: ["layer.tar"]}]' >"$work/manifest.json"
	tar -C "$work" -c manifest.json config.json layer.tar | import_image
	log "imported localhost/$name"
)

import_base_images() {
	local name busybox=$LAB_DIR/busybox
	cmd_image pause "$LAB_TOOLS/bin/pause"
	mkdir -p "$busybox"/{bin,tmp}
	cp /bin/busybox "$busybox/bin/"
	for name in $(/bin/busybox --list); do
		[[ $name == busybox ]] || ln -s busybox "$busybox/bin/$name"
	done
	cmd_image busybox "$busybox"
}

import_control_plane_images() {
	local name
	cmd_image "etcd:$ETCD_VERSION" "$LAB_TOOLS/bin/etcd"
	for name in "${CONTROL_PLANE[@]}"; do cmd_image "$name:$(kube_version)" "$LAB_TOOLS/bin/$name"; done
}

# write_kubeadm_config ETCD-ARGUMENTS
write_kubeadm_config() {
	put /etc/kubeadm.yaml <<CONFIG
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: $NODE_IP, bindPort: 6443}
nodeRegistration: {name: $NODE_NAME, criSocket: "unix://$(runtime_socket)"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $(kube_version)
imageRepository: localhost
encryptionAlgorithm: ECDSA-P256
apiServer: {certSANs: [localhost, 127.0.0.1, $MONITOR_IP]}
etcd: {local: {imageTag: $ETCD_VERSION, extraArgs: [$1]}}
CONFIG
}

write_kubelet_config() {
	put /var/lib/kubelet/config.yaml <<CONFIG
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodPath: /etc/kubernetes/manifests
containerRuntimeEndpoint: unix://$(runtime_socket)
authentication: {x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}}
cgroupDriver: systemd
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi$(! is_vm || echo ', nodefs.available: 10%, nodefs.inodesFree: 5%')}
CONFIG
}

run_kubeadm() {
	node kubeadm init phase "$@" --config /etc/kubeadm.yaml >>"$LAB_DIR/kubeadm.log" 2>&1 ||
		die "kubeadm phase '$*' failed (see $LAB_DIR/kubeadm.log)"
}

cluster_serving() {
	kubectl get --raw /readyz &&
		kubectl wait --timeout=0 --for=condition=Ready "node/$NODE_NAME" &&
		node curl -fsk -m 2 --fail-early https://localhost:{6443,10257,10259}/healthz &&
		kubectl get serviceaccount default
}

# Also waits for the four mirror pods. A boot does not: if the kubelet's first
# try comes before the API server can admit one, its second is 90 seconds later.
cluster_ready() {
	cluster_serving &&
		kubectl -n kube-system get pods -l tier=control-plane --field-selector "spec.nodeName=$NODE_NAME" -o json |
		jq -e '[.items[].status.containerStatuses[]? | select(.ready)] | length == 4'
}

# write_control_plane ETCD-ARGUMENTS
write_control_plane() {
	local kube=$ROOT/etc/kubernetes
	write_kubeadm_config "$1"
	write_kubelet_config
	run_kubeadm certs all
	run_kubeadm kubeconfig all
	run_kubeadm etcd local
	run_kubeadm control-plane all
	mv "$kube/super-admin.conf" "$kube/admin.conf"
	sed -i 's/imagePullPolicy: .*/imagePullPolicy: Never/' "$MANIFESTS"/*.yaml
	# The node's components dial localhost:6443; kubectl keeps the node address.
	sed -i "s|//$NODE_IP:6443|//localhost:6443|" "$kube"/{kubelet,controller-manager,scheduler}.conf
}

cluster_start() {
	import_base_images
	import_control_plane_images
	write_control_plane ''
	node systemctl start kubelet
	wait_for 600 "a working cluster" cluster_serving
	# The API server reaches the kubelet (kubectl exec, logs) as a member of this group.
	kubectl create clusterrolebinding kubeadm:cluster-admins \
		--clusterrole=cluster-admin --group=kubeadm:cluster-admins >/dev/null
	mark_control_plane
}

mark_control_plane() { kubectl label node "$NODE_NAME" node-role.kubernetes.io/control-plane= >/dev/null; }

# A worker has no manifest directory, although its kubelet is told to read one.
write_worker_files() {
	write_kubelet_config
	put /etc/kubernetes/pki/ca.crt <"$JOINED/root/etc/kubernetes/pki/ca.crt"
	on_control_plane exec kubeadm kubeconfig user --config /etc/kubeadm.yaml \
		--client-name "system:node:$NODE_NAME" --org system:nodes |
		sed "s|//$API_IP:6443|//$(api_address):6443|" | put /etc/kubernetes/kubelet.conf
}

worker_start() {
	import_base_images
	write_worker_files
	node systemctl start kubelet
	await_worker
}

await_worker() {
	wait_for 300 "a ready worker" \
		on_control_plane exec kubectl wait --timeout=0 --for=condition=Ready "node/$NODE_NAME"
}
