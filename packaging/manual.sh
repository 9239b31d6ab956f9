#!/bin/bash
# manual.sh FLAMELOG: prints the man page. Commands and flags come from --help.
set -euo pipefail

flamelog=$1

# shellcheck disable=SC2016 # The backquotes are those of the help text.
as_roff() {
	sed -E '
		s/\\/\\e/g; s/-/\\-/g; s/`([^`]*)`/\\fB\1\\fP/g; s/^[.'\'']/\\\&&/
		/^$/d
		s/^Usage: (.*)/\\fB\1\\fP\n.PP/
		s/^[A-Z][^.]*:$/.PP\n&/
		s/^ +((\\-., )?\\-\\-[a-z\\-]+)(\[=[^ ]*| [A-Z][A-Z=|\\-]*)? +(.*)/.TP\n\\fB\1\\fP\\fI\3\\fP\n\4/'
}

cat <<END
.TH FLAMELOG 1 "" "$("$flamelog" --version)"
.nh
.ad l
.SH NAME
flamelog \\- always-on CPU profiler
.SH SYNOPSIS
\\fBflamelog\\fP \\fICOMMAND\\fP [\\fIFLAGS\\fP]
.SH DESCRIPTION
\\fBrecord\\fP samples the CPUs with eBPF and writes one file a minute.
The other commands ask those files what the CPUs were doing, and need no more than the right to
read them.
.SH COMMANDS
END
for command in $("$flamelog" --help | sed -nE 's/^  ([a-z]+) .*/\1/p'); do
	echo ".SS $command"
	"$flamelog" "$command" --help | as_roff
done
cat <<'END'
.SH ENVIRONMENT
.TP
.B FLAMELOG_DIR
The archive, where \fB\-\-dir\fP is not given.
.TP
.B FLAMELOG_DEBUG
Shows libbpf's messages, and each indexing job.
.SH FILES
.TP
.I /etc/flamelog.conf
The flags of the service, as lines of \fINAME\fP = \fIVALUE\fP.
.TP
.I /var/lib/flamelog
The archive of an endless recording. The group \fBflamelog\fP may read the service's.
.TP
.I /var/cache/flamelog
Indexes of binaries. The service's are in \fI/var/cache/flamelog-service\fP. Both can be deleted
at any time.
.SH EXIT STATUS
0 on success, 1 on failure and 2 for bad usage.
With a command to run, \fBrecord\fP and \fBstat\fP exit as it does.
.SH EXAMPLES
.nf
flamelog explain
flamelog report \-\-around 03:12 \-\-sort comm,sym
sudo flamelog record \-\- make \-j8
.fi
.SH SEE ALSO
.BR perf (1),
and the manual in \fIshare/doc/flamelog\fP.
END
