#!/bin/bash
# rpm.sh FOLDER OUT VERSION MACHINE: makes a package in OUT of what is installed in FOLDER/root.
set -euo pipefail
umask 022

folder=$(realpath "$1")
gzip -9n "$folder/root/usr/share/man/man1/flamelog.1"
rpmbuild --quiet -bb --target "$4-linux" --buildroot "$folder/root" --dbpath "$folder/database" \
	--define "_topdir $folder" --define "_rpmdir $(realpath "$2")" --define "release_version $3" \
	--define '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' \
	"$(dirname "$0")/rpm/flamelog.spec" >/dev/null
