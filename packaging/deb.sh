#!/bin/bash
# deb.sh FOLDER OUT VERSION ARCH: makes a package in OUT of what is installed in FOLDER/debian/flamelog.
set -euo pipefail
umask 022

sources=$(dirname "$(realpath "$0")")/debian
out=$(realpath "$2")
cd "$1"
root=debian/flamelog
version=$3

gzip -9n $root/usr/share/man/man1/flamelog.1
install -D -m 755 -t $root/DEBIAN "$sources"/{postinst,prerm,postrm}
printf '/etc/%s.conf\n' flamelog flamelog-ship flamelog-maintain >$root/DEBIAN/conffiles
(cd $root && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

cp "$sources/control" debian/
printf 'flamelog (%s) stable; urgency=medium\n\n  * Release.\n\n -- %s  %s\n' "$version" \
	"$(sed -n 's/^Maintainer: //p' debian/control)" "$(date -R)" >debian/changelog
DEB_HOST_ARCH=$4 dpkg-gencontrol -P$root
dpkg-deb --root-owner-group -Zgzip --build $root "$out" >/dev/null
