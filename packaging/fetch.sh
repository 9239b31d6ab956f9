#!/bin/bash
# fetch.sh ARCH FOLDER PACKAGE...: unpacks Debian 12's packages, and those that they depend on,
# into FOLDER/root. A PACKAGE written as source:NAME is unpacked into FOLDER/source/NAME, with
# Debian's patches. FOLDER/packages lists each package with its source package and that one's
# version. apt checks the signatures, and the host's own package state is left alone.
set -euo pipefail

suite=bookworm
arch=$1
here=$(dirname "$(realpath "$0")")
mirror=${DEBIAN_MIRROR:-$("$here/debian-mirror.sh" Debian)}
security_mirror=${DEBIAN_SECURITY_MIRROR:-$("$here/debian-mirror.sh" Debian-Security)}
rm -rf "$2"
mkdir -p "$2"/{root,source,apt/{lists,archives}/partial}
cd "$2"
shift 2

binaries=() sources=() kinds=(deb)
for package; do
	case $package in
	source:*) sources+=("${package#source:}") kinds=(deb deb-src) ;;
	*) binaries+=("$package") ;;
	esac
done

signed='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
for kind in "${kinds[@]}"; do
	echo "$kind $signed $mirror $suite main"
	echo "$kind $signed $security_mirror $suite-security main"
done >apt/sources.list
: >apt/status
apt=(apt-get -qq -o "APT::Architecture=$arch" -o "APT::Architectures=$arch"
	-o "Dir::State=$PWD/apt" -o "Dir::State::status=$PWD/apt/status" -o "Dir::Cache=$PWD/apt"
	-o "Dir::Cache::pkgcache=pkgcache.bin" -o "Dir::Cache::srcpkgcache=srcpkgcache.bin"
	-o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
	-o Acquire::GzipIndexes=false -o Acquire::Languages=none -o Acquire::Retries=3
	-o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")

"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends "${binaries[@]}" >/dev/null
for package in apt/archives/*.deb; do
	dpkg-deb -x "$package" root
	# shellcheck disable=SC2016 # dpkg-deb fills in the fields.
	dpkg-deb -W --showformat '${Package} ${source:Package} ${source:Version}\n' "$package"
done >packages

# The linker would follow absolute links out of the root.
find root -type l -lname '/*' | while read -r link; do
	ln -sfnr "root$(readlink "$link")" "$link"
done

for name in "${sources[@]}"; do
	(cd apt && "${apt[@]}" source --download-only "$name" >/dev/null)
	dpkg-source -q --no-check --no-copy -x "apt/${name}_"*.dsc "source/$name" >/dev/null
done
rm -rf apt
