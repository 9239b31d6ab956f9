#!/bin/bash
# Unpacks Debian's 5.10, 6.1 and 6.12 kernels for one architecture into DIR, with an
# initramfs for each. For arm64 it also unpacks a small root file system, which
# serves as the cross compiler's sysroot and as the guest's root.
# The host's own package state is left alone.
set -euo pipefail

arch=$1
mkdir -p "$2"
dir=$(realpath "$2")
here=$(dirname "$(realpath "$0")")
read -ra root_packages <<<"${3:-}"

modules=(virtio_pci 9pnet_virtio 9p overlay dummy crc32_generic)
[ "$arch" != amd64 ] || modules+=(kvm_amd veth tcp_diag)

mkdir -p "$dir"/apt/{lists,archives}/partial
: >"$dir/apt/status"
apt_options=(-qq -o "APT::Architecture=$arch" -o "APT::Architectures=$arch"
	-o "Dir::State=$dir/apt" -o "Dir::State::status=$dir/apt/status"
	-o "Dir::Cache=$dir/apt" -o Debug::NoLocking=1 -o APT::Sandbox::User=root
	-o Acquire::Retries=3)

unpack() {
	local package=$1 into=$2
	(cd "$dir/apt" && apt-get "${apt_options[@]}" download "$package")
	dpkg-deb -x "$dir/apt/${package}_"*.deb "$into"
	rm "$dir/apt/${package}_"*.deb
}

make_guest() {
	local series=$1 meta_package=$2 package release
	local kernel=$dir/kernel initramfs=$dir/initramfs
	package=$(apt-cache "${apt_options[@]:1}" depends "$meta_package" |
		awk '/Depends: linux-image/ { print $2; exit }')
	release=${package#linux-image-}
	rm -rf "$kernel" "$initramfs"
	unpack "$package" "$kernel"
	depmod -b "$kernel" "$release"

	mkdir -p "$initramfs"/{bin,modules}
	cp "$dir/busybox/bin/busybox" "$initramfs/bin/"
	cp "$here/init" "$initramfs/init"
	modprobe -C /dev/null -d "$kernel" -S "$release" --show-depends -a "${modules[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			name=$(basename "${module%.xz}")
			xz -dcf "$module" >"$initramfs/modules/$name"
			echo "$name" >>"$initramfs/modules/order"
		done
	(cd "$initramfs" && find . | cpio --quiet -o -H newc) >"$dir/initrd-$series"
	mv "$kernel/boot/vmlinuz-$release" "$dir/vmlinuz-$series"
	rm -rf "$kernel" "$initramfs"
}

make_root() {
	local root=$dir/root
	apt-get "${apt_options[@]}" install -y --download-only --no-install-recommends \
		"${root_packages[@]}" >/dev/null
	rm -rf "$root"
	for package in "$dir"/apt/archives/*.deb; do
		dpkg-deb -x "$package" "$root"
	done
	# The linker would follow absolute links out of the sysroot.
	find "$root" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$root$(readlink "$link")" "$link"
	done
	mkdir -p "$root"/{proc,sys,dev,tmp,run,mnt}
}

apt-get "${apt_options[@]}" update
unpack busybox-static "$dir/busybox"
make_guest 6.1 "linux-image-$arch"
make_guest 6.12 "linux-image-6.12-$arch"
if ((${#root_packages[@]})); then
	make_root
fi

# Linux 5.10 is Debian 11's, from the mirror that this host uses.
# shellcheck disable=SC2016
mirror=$(apt-get "${apt_options[@]}" indextargets --format '$(REPO_URI)' 'Label: Debian' | sed q)
echo "deb $mirror bullseye main" >"$dir/apt/bullseye.list"
apt_options+=(-o "Dir::Etc::SourceList=$dir/apt/bullseye.list" -o Dir::Etc::SourceParts=/dev/null)
apt-get "${apt_options[@]}" update
make_guest 5.10 "linux-image-$arch"
rm -rf "$dir/apt" "$dir/busybox"
