#!/bin/bash
# licences.sh FOLDER PACKAGE...: prints the copyright files of those packages, which fetch.sh has
# put into FOLDER, and then the full text of each licence that they only refer to.
set -euo pipefail

cd "$1"
shift
heading() { printf '\n======== %s ========\n\n' "$1"; }

declare -A files
for package; do
	if [[ $package = source:* ]]; then
		folder=source/${package#source:}/debian
		title="${package#source:} $(dpkg-parsechangelog -l "$folder/changelog" -S Version)"
	else
		folder=root/usr/share/doc/$package
		title=$(awk -v name="$package" '$1 == name { print $2, $3 }' packages)
	fi
	files[$title]=$folder/copyright
done
mapfile -t titles < <(printf '%s\n' "${!files[@]}" | LC_ALL=C sort)

cat <<'END'
The self-contained flamelog includes code or data from these source packages of Debian 12.
`apt-get source NAME=VERSION` fetches each. A copyright file covers its whole package, and so it
also names the licences of programs, tests and manuals that flamelog does not include.

END
printf '    %s\n' "${titles[@]}"
for title in "${titles[@]}"; do
	heading "$title"
	cat "${files[$title]}"
done
grep -ohP 'common-licenses/\K[\w.-]*\w' "${files[@]}" | LC_ALL=C sort -u | while read -r name; do
	heading "/usr/share/common-licenses/$name"
	cat "root/usr/share/common-licenses/$name"
done
