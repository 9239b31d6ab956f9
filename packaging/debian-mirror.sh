#!/bin/bash
# debian-mirror.sh LABEL: prints the address at which this host's apt finds the archive with that
# label, which is Debian or Debian-Security.
set -euo pipefail

# shellcheck disable=SC2016 # apt fills in the field.
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Label: $1" 'Identifier: Packages' | sed -n 1p)
if [ -z "$mirror" ]; then
	echo "apt knows no archive labelled $1. On Debian: sudo apt-get update" >&2
	exit 1
fi
echo "$mirror"
