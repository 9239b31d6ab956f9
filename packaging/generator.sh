#!/bin/sh
# A systemd generator. Debian's and Ubuntu's kernels ask for CAP_SYS_ADMIN to open a perf event
# while perf_event_paranoid is above 2. Only then is flamelog.service given it.
set -e

[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 2 ] || exit 0
mkdir -p "$1/flamelog.service.d"
printf '[Service]\nAmbientCapabilities=CAP_SYS_ADMIN\nCapabilityBoundingSet=CAP_SYS_ADMIN\n' \
	>"$1/flamelog.service.d/paranoid.conf"
