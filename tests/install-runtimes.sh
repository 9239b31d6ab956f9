#!/bin/bash
# install-runtimes.sh [all]: installs releases that Debian lacks from conda-forge, for the tests.
# Without "all" it installs the few that `make test` should have. A test without its release skips.
set -euo pipefail
build=$(dirname "$(realpath "$0")")/../build

install() {
	[ -e "$build/$1" ] || micromamba create -qy -p "$build/$1" -c conda-forge "${@:2}" ||
		echo "$1 could not be installed" >&2
}

install pythons/3.8 python=3.8 greenlet
install pythons/3.13 python=3.13 greenlet
install pythons/3.14t python=3.14 python-freethreading greenlet
install runtimes/java-25 --no-deps openjdk=25
install runtimes/node-24 nodejs=24
install runtimes/ruby-4.0 ruby=4.0
install runtimes/php-8.5 php=8.5
install runtimes/dotnet-8 --no-deps dotnet-sdk=8 dotnet-runtime=8 dotnet-aspnetcore=8
install runtimes/dotnet-10 --no-deps dotnet-runtime=10 dotnet-aspnetcore=10 dotnet-sdk=10
[ "${1:-}" = all ] || exit 0

for version in 3.9 3.10 3.12 3.14; do
	install pythons/$version python=$version greenlet
done
install pythons/3.13t python=3.13 python-freethreading
install pythons/3.15 python=3.15
for version in 8 11 21; do
	install runtimes/java-$version --no-deps openjdk=$version
done
for version in 18 22 26; do
	install runtimes/node-$version nodejs=$version
done
for version in 3.2 3.3 3.4; do
	install runtimes/ruby-$version ruby=$version
done
install runtimes/php-8.1 php=8.1
install runtimes/perl-5.32 perl=5.32
install runtimes/perl-5.44 perl=5.44
install runtimes/luajit-2.1 luajit
install runtimes/dotnet-9 --no-deps dotnet-runtime=9 dotnet-aspnetcore=9 dotnet-sdk=9
