#!/bin/bash
# demo.sh FLAMELOG: records ten seconds of Redis and gcc, and shows the result.
set -euo pipefail

flamelog=$1
mix=$(dirname "$0")/mix.sh
warm_up=$(mktemp -d)
trap 'rm -rf "$warm_up"' EXIT

run() {
	printf '\n$ %s\n' "$*" >&2
	"$@"
}

# An always-on recorder has seen a host's programs before. This gives the demo the same start.
echo "Indexing Redis and gcc..." >&2
"$flamelog" record --dir "$warm_up" -- "$mix" 2 2>"$warm_up/log" || {
	cat "$warm_up/log" >&2
	exit 1
}

start=@$(date +%s)
run "$flamelog" record --dir flamelog.data -- "$mix" 10
run "$flamelog" report --dir flamelog.data --since "$start" --sort comm,dso,sym --limit 20
run "$flamelog" flame --dir flamelog.data --since "$start" --title "Redis and gcc" -o flame.svg
[[ -z ${SUDO_UID:-} ]] || chown -h "$SUDO_UID:${SUDO_GID:-}" flame.svg
echo "Open flame.svg in a browser. Click to zoom, and press / to search." >&2
