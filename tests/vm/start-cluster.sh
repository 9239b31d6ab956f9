#!/bin/bash
# start-cluster.sh PROGRAMS plain|nested: starts a cluster of one node, in a guest only. The working
# folder has the files that tests/support/clusters.py made. A nested node is laid out like one of
# kind: in a container's cgroup, with PIDs, mounts and a cgroup namespace of its own.
set -euo pipefail

grep -q ' scratch=' /proc/cmdline || {
	echo "This changes the whole machine. Run it with: make test-cluster" >&2
	exit 1
}
programs=$1
here=$PWD
address=10.9.0.1
export PATH=$programs/conda/bin:$programs/debian/root/usr/bin:$PATH
# Emulation is slow, and the collector would take much of it.
export GOGC=400

daemon() {
	setsid "$@" >"/var/log/$1.log" 2>&1 &
}

pass_controllers_on() {
	echo +cpu +cpuset +memory +pids +hugetlb +io >"$1/cgroup.subtree_control"
}

prepare_machine() {
	for folder in /var/{lib,log,cache}; do
		mount -t tmpfs -o mode=755 none "$folder"
	done
	for module in veth inet_diag tcp_diag; do
		/run/busybox insmod /run/modules/$module.ko
	done
	ip address add $address/32 dev lo
	hostname node-1
	# As on a Debian node, containerd finds AppArmor and confines containers with it.
	mount -t securityfs none /sys/kernel/security
	(cd "$programs/debian/root" &&
		cp -r --parents etc/apparmor* usr/share/apparmor-features / && cp sbin/apparmor_parser /sbin)
	pass_controllers_on /sys/fs/cgroup
}

start_control_plane() {
	local client=(--kubeconfig "$here/kubeconfig" --leader-elect=false --secure-port 0)

	daemon etcd --data-dir /var/lib/etcd --heartbeat-interval 1000 --election-timeout 5000 \
		--logger zap --log-level error
	daemon kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $address \
		--service-cluster-ip-range 10.96.0.0/24 --token-auth-file "$here/tokens" \
		--tls-cert-file "$here/certificate" --tls-private-key-file "$here/key" \
		--service-account-{key,signing-key}-file="$here/key" --service-account-issuer test \
		--kubelet-preferred-address-types InternalIP --enable-priority-and-fairness=false \
		--disable-admission-plugins TaintNodesByCondition,ServiceAccount --watch-cache=false \
		--endpoint-reconciler-type none --etcd-{count-metric-poll-period,compaction-interval}=0 \
		--admission-control-config-file "$here/admission.json"
	until curl -sfk -H 'Authorization: Bearer admin' https://127.0.0.1:6443/readyz >/dev/null; do
		kill -0 $!
		sleep 5
	done
	daemon kube-controller-manager "${client[@]}" --controllers daemonset,deployment,replicaset,job
	daemon kube-scheduler "${client[@]}"
}

start_node() {
	mount --make-rshared /
	daemon containerd --config "$here/containerd.toml"
	until [ -S /run/containerd/containerd.sock ]; do sleep 1; done
	for image in "$here"/*.tar; do
		ctr --namespace k8s.io images import "$image" >/dev/null
	done
	daemon kubelet --config "$here/kubelet.json" --kubeconfig "$here/kubeconfig" --node-ip $address \
		--housekeeping-interval 20s
	touch /run/node-started
}

case $2 in
plain)
	prepare_machine
	start_control_plane
	start_node
	;;
nested)
	prepare_machine
	start_control_plane
	scope=/sys/fs/cgroup/system.slice/docker-$(openssl rand -hex 32).scope
	mkdir -p "$scope"
	pass_controllers_on /sys/fs/cgroup/system.slice
	# Only the child is to be in the node's cgroup, so the namespace is made after the fork.
	setsid unshare --pid --fork --mount --mount-proc "$0" "$programs" enter "$scope" &
	until [ -e /run/node-started ]; do
		kill -0 $!
		sleep 3
	done
	;;
enter)
	echo $$ >"$3/cgroup.procs"
	exec unshare --cgroup "$0" "$programs" inside
	;;
inside)
	umount /sys/fs/cgroup
	mount -t cgroup2 none /sys/fs/cgroup
	mkdir /sys/fs/cgroup/init.scope
	echo $$ >/sys/fs/cgroup/init.scope/cgroup.procs
	pass_controllers_on /sys/fs/cgroup
	start_node
	# As the node's first process, it stays to reap orphans.
	while sleep 3600; do :; done
	;;
esac
