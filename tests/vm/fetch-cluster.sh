#!/bin/bash
# fetch-cluster.sh FOLDER: unpacks the programs of a Kubernetes cluster, which only a guest runs.
# Debian has no Kubernetes servers, so those are conda-forge's.
set -euo pipefail

version=1.34
here=$(dirname "$(realpath "$0")")
command -v micromamba >/dev/null || {
	echo "The cluster's programs come from conda-forge. Install micromamba first." >&2
	exit 1
}
rm -rf "$1"
mkdir -p "$1"
micromamba create -qy -p "$(realpath "$1")/conda" -c conda-forge --no-deps etcd \
	kubernetes-{server,node,client}=$version
"$here/../../packaging/fetch.sh" amd64 "$1/debian" containerd containernetworking-plugins apparmor
