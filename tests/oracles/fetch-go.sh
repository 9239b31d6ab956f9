#!/bin/bash
# Unpacks Go from Debian's backports into DIR. The host's own package state is left alone.
set -euo pipefail

version=1.23
dir=$(realpath -m "$1")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# shellcheck disable=SC2016 # apt expands it
apt-get indextargets --format 'deb $(REPO_URI) bookworm-backports main' 'Codename: bookworm' |
	sort -u >sources.list
mkdir -p lists/partial
apt_options=(-qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
	-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User=root)
apt-get "${apt_options[@]}" update
apt-get "${apt_options[@]}" download "golang-$version-go" "golang-$version-src"
for package in *.deb; do
	dpkg-deb -x "$package" root
done
cp -rL "root/usr/lib/go-$version" go
mv go "$dir"
