#!/bin/bash
# workload.sh NAME SECONDS FOLDER: runs one of the benchmark's workloads.
# "prepare" builds what they need in the folder. Servers listen on Unix sockets or loopback.
set -euo pipefail

name=$1 seconds=$2
workloads=$(dirname "$(realpath "$0")")/../workloads
postgres=$(find /usr/lib/postgresql/*/bin -maxdepth 0 | tail -1)
as_postgres=(setpriv --reuid postgres --regid postgres --clear-groups)
export PGHOST=$3/database PGUSER=postgres PGDATABASE=postgres
cd "$3"
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT

start_postgres() {
	"${as_postgres[@]}" "$postgres/postgres" -D database -k "$PGHOST" -h '' -F 2>/dev/null &
	for _ in {1..100}; do
		"$postgres/pg_isready" -q && break
		sleep 0.1
	done
}

prepare() {
	chmod 755 .
	gcc -O2 "$workloads/spinner.c" -o spinner
	(cd "$workloads/go" && go build -buildvcs=false -o "$OLDPWD/go")
	rustc -O "$workloads/spinner.rs" -o rust
	javac -d . "$workloads/Spinner.java"
	install -d -o postgres database
	"${as_postgres[@]}" "$postgres/initdb" --no-sync database
	start_postgres
	"$postgres/pgbench" -iq 2>/dev/null
}

start_nginx() {
	port=$(/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
	echo "daemon off; pid nginx.pid; events {}
		http { access_log off; server { listen 127.0.0.1:$port; root $PWD; } }" >nginx.conf
	/usr/sbin/nginx -p "$PWD" -c nginx.conf -e stderr &
	sleep 0.3
}

case $name in
prepare) prepare ;;
redis | gcc) "$workloads/mix.sh" "$seconds" "$name" ;;
postgresql)
	start_postgres
	"$postgres/pgbench" -n -c 2 -T "$seconds"
	;;
nginx)
	start_nginx
	wrk -t 1 -c 16 -d "$seconds" "http://127.0.0.1:$port/nginx.conf"
	;;
openssl) openssl speed -seconds $((seconds / 4)) -bytes 8192 sha256 aes-128-cbc rsa2048 2>&1 ;;
python3) /usr/bin/python3 "$workloads/spinner.py" callback "$seconds" ;;
go) ./go allocate "$seconds" ;;
rust) ./rust "$seconds" ;;
java) java Spinner "$seconds" ;;
node) node "$workloads/spinner.js" "$seconds" ;;
storm) for ((end = SECONDS + seconds; SECONDS < end; )); do ./spinner 0.004; done ;;
clang)
	for ((end = SECONDS + seconds; SECONDS < end; )); do
		clang -O2 -c "$workloads/stacks.c" -o /dev/null
	done
	;;
esac >/dev/null
