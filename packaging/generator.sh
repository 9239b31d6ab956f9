#!/bin/sh
# A systemd generator. It fits flamelog's units to this host, by writing into the folder $1.
set -e

units=$(dirname "$0")/../system

# Prints a unit without the settings that systemd 219 does not know or would misread. For example,
# it would skip @system-service, and so forbid nearly every system call. $2 is added to [Service].
simplified() {
	sed -E -e '/^(#|$)/d; s/^MemoryMax=/MemoryLimit=/; s/^ProtectSystem=.*/ProtectSystem=full/' \
		-e '/^(User|DynamicUser|AmbientCapabilities|CapabilityBoundingSet|OOMPolicy)=/d' \
		-e '/^((State|Cache)Directory|SystemCall(Filter|ErrorNumber)|ReadOnlyPaths)/d' \
		-e '/^(Restrict(Namespaces|Realtime)|LockPersonality|MemoryDenyWriteExecute)=/d' \
		-e '/^Protect(ControlGroups|Clock|KernelTunables)=/d' "$units/$1"
	printf '\n[Service]\n%s\n' "$2"
}

# Amazon Linux 2 has systemd 219, which cannot name CAP_BPF. There the recorder runs as root, and the
# shipper as the user flamelog, who then can only read the archive.
version=$(systemctl --version | sed -n '1s/^systemd \([0-9]*\).*/\1/p')
if [ "${version:-239}" -lt 239 ]; then
	simplified flamelog.service 'Group=flamelog
ExecStartPre=/usr/bin/install -d -m 750 -o root -g flamelog /var/lib/flamelog' >"$1/flamelog.service"
	simplified flamelog-ship.service 'User=flamelog
NoNewPrivileges=yes
ProtectSystem=full
Environment=STATE_DIRECTORY=/var/lib/flamelog-ship
PermissionsStartOnly=yes
ExecStartPre=/usr/bin/install -d -m 700 -o flamelog /var/lib/flamelog-ship' >"$1/flamelog-ship.service"
	simplified flamelog-maintain.service 'User=flamelog
NoNewPrivileges=yes
ProtectSystem=full' >"$1/flamelog-maintain.service"
	exit 0
fi

# Debian's and Ubuntu's kernels ask for CAP_SYS_ADMIN to open a perf event while perf_event_paranoid
# is above 2. Only then is flamelog.service given it.
[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 2 ] || exit 0
mkdir -p "$1/flamelog.service.d"
printf '[Service]\nAmbientCapabilities=CAP_SYS_ADMIN\nCapabilityBoundingSet=CAP_SYS_ADMIN\n' \
	>"$1/flamelog.service.d/paranoid.conf"
