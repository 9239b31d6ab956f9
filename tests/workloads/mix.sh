#!/bin/bash
# mix.sh SECONDS [redis|gcc]: Redis under load on a Unix socket, beside a loop of gcc.
# Neither has frame pointers.
set -euo pipefail

seconds=$1
parts=${2:-redis gcc}
project=$(dirname "$(realpath "$0")")/../..
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT

if [[ $parts == *redis* ]]; then
	redis-server --port 0 --unixsocket "$work/socket" --dir "$work" --save '' >/dev/null &
	for _ in {1..100}; do
		[[ -S $work/socket ]] || sleep 0.05
	done
	redis-benchmark -s "$work/socket" -q -l -P 16 -r 100000 -t set,get,zadd,hset >/dev/null &
fi
if [[ $parts == *gcc* ]]; then
	for ((end = SECONDS + seconds; SECONDS < end; )); do
		gcc -O2 -c -D_GNU_SOURCE -iquote "$project" -iquote "$project/user" \
			"$project/symbolizer/unwind/cfi.c" -o "$work/out.o"
	done
else
	sleep "$seconds"
fi
