#!/bin/bash
# backports.sh FOLDER: makes FOLDER/{include,libbpf.a,bpftool} from Debian 12's packages.
set -euo pipefail

triplet=$(uname -m)-linux-gnu
"$(dirname "$0")/fetch.sh" "$(dpkg --print-architecture)" "$1" libbpf-dev linux-libc-dev bpftool
cd "$1"

# Only these, because the headers of the other libraries must match the host's libraries.
mkdir include
ln -s ../root/usr/include/{bpf,linux,asm-generic,"$triplet/asm"} include
ln -s "root/usr/lib/$triplet/libbpf.a" .

# bpftool runs on the glibc that it was built for.
cat >bpftool <<END
#!/bin/sh
root=\$(dirname "\$0")/root
exec "\$root"/lib/$triplet/ld-linux-*.so.? \\
	--library-path "\$root/lib/$triplet:\$root/usr/lib/$triplet" "\$root/usr/sbin/bpftool" "\$@"
END
chmod +x bpftool
