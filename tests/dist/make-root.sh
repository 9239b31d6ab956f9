#!/bin/bash
# make-root.sh SUITE FOLDER: makes a minimal Debian with `make` in it, from the host's mirror.
set -euo pipefail

mirror=$(dirname "$0")/../../packaging/debian-mirror.sh
rm -rf "$2"
mkdir -p "$2"
unshare --mount debootstrap --variant=minbase --include=make,ca-certificates "$1" "$2" \
	"$("$mirror" Debian)" >/dev/null
echo "deb $("$mirror" Debian-Security) $1-security main" >>"$2/etc/apt/sources.list"
