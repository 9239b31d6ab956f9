#!/bin/bash
# run.sh BUILD [SCALE]: makes seed inputs, and runs each fuzzer from a fixed seed.
# A larger SCALE runs them that many times longer.
set -euo pipefail

build=$(realpath "$1")
scale=${2:-1}
tests=$(dirname "$(realpath "$0")")/..
workloads=$tests/workloads
rm -rf "$build/corpus"
mkdir -p "$build"/corpus/{elf,go,dotnet,index,text,archive,blocks,import,memory,java,node}
cd "$build/corpus"

small=(-O2 "-Wl,-z,noseparate-code,-z,norelro")
gcc "${small[@]}" -g "$workloads/inlined.c" -o elf/inlined
gcc "${small[@]}" "$workloads/stacks.c" -o elf/stacks
gcc "${small[@]}" -fno-asynchronous-unwind-tables -fno-omit-frame-pointer "$workloads/spinner.c" -o elf/no-cfi
clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared -fno-asynchronous-unwind-tables \
	-fno-unwind-tables -x c - -o elf/arm64 <<<'void g(void); void f(void) { g(); g(); }'
# It has the symbols by which each interpreter is known.
gcc "${small[@]}" -shared -fPIC -x c - -o elf/interpreters <<<'
	int ruby_api_version[] = { 3, 3 }; char PL_version = 36, _PyRuntime[512] = "xdebugpy";
	long Py_Version = 0x030e00f0, PL_curinterp, executor_globals; char api[] = "API20220829,NTS";
	#define F(name) void name(void) { PL_curinterp++; }
	F(rb_iseq_eval) F(rb_id2str) F(execute_ex) F(Perl_runops_standard) F(luaJIT_setmode)
	F(_PyEval_EvalFrameDefault)'
find "$tests"/../build/runtimes/dotnet-8/ -name System.Collections.NonGeneric.dll -path '*/shared/*' \
	-exec cp {} dotnet/ \; 2>/dev/null || echo "ReadyToRun files are not fuzzed: .NET is not installed"
echo 'package main; func main() {}' >empty.go
CGO_ENABLED=0 go build -ldflags='-s -w' -o go/empty empty.go
"$build/../tests/tools/inspect" --index elf/inlined >index/inlined
printf '0x1000 20 a name\n1010 8 T b\nffff0000 T _stext\n' >text/map
printf 'yesterday 03:12:01.5 +01:00' >text/time
printf '{"id":"%032d","minute":60,"slice_ns":1000000000,"spans":[[0,1]],"lost":{"a":0}}' 0 >archive/summary
printf '\6a;b 1\n\1\0\2\0\0\2\0\0\0\1\1\1\0\1\0\1\0\1\0\1\0\1\0\1\1\1\0\1\0\1\0\1\0\1\0\1\1\1\0' >archive/columns
{
	printf '\21\1\1a\0\1\1\0\1\0\0\0\1\0\1\1\1\0'
	printf '\300\204\75\1\0\1\1\1\0\1\0\1\0\1\0\1\0\1\1\1\0\1\5'
	printf '\0\2x\0\1\0\1\0\1\1\1\1\1\1\1\0\1\1\1\2\1\0'
} >blocks/one-row
printf 'a b 12/13 [001] 5.25: 10 cycles:u:\n\tffff f+0x1 (/a (deleted))\n\t10 [unknown] (inlined)\n' >import/perf
printf '\n\t10 a.b->c.d\n  a.c:1 (inlined)\n insn: f3\n             cc1          401000 f ABI:2 4K\n' >import/fields
printf '# hostname : h\na;[incomplete:jit];f_[k] 12\r\nb;c 1.0' >import/folded
head -c 2048 elf/inlined >memory/image
head -c 2048 /dev/zero | tr '\0' '\1' >memory/ones
cp --backup=numbered "$tests"/fixtures/*/*.zst archive/

fuzz() {
	local target=$1 corpus=$2 runs=$(($3 * scale))
	"$build/tests/fuzz/fuzz_$target" -seed=1 -runs="$runs" -timeout=60 -rss_limit_mb=4096 \
		-max_len=4000000 -len_control=0 -artifact_prefix="$build/" "${@:4}" "$corpus" 2>"$corpus.log" || {
		tail -40 "$corpus.log"
		return 1
	}
	echo "fuzz_$target on $corpus: $runs runs, no fault"
}

# libelf and libdw leak on some bad input, in a process that is about to exit.
export ASAN_OPTIONS=allocator_may_return_null=1:detect_leaks=0
fuzz elf elf 4000 -max_len=32768
fuzz elf go 100
fuzz elf dotnet 1000
export ASAN_OPTIONS=
fuzz index index 20000 -max_len=8192
fuzz text text 10000 -max_len=512
fuzz import import 10000 -max_len=512 -close_fd_mask=2
fuzz blocks blocks 30000 -max_len=1024
fuzz archive archive 50000 -max_len=4096
fuzz runtimes memory 10000 -max_len=2048

# Stops the command once it has warmed up, and fuzzes the readers on its memory.
fuzz_stopped() {
	local corpus=$1
	"${@:2}" >/dev/null &
	export FUZZ_PID=$!
	trap 'kill -KILL $FUZZ_PID' EXIT
	sleep 2
	kill -STOP $FUZZ_PID
	fuzz live_runtimes "$corpus" 5000 -max_len=66
}

if [ "$(id -u)" != 0 ]; then
	echo "fuzz_live_runtimes is skipped: it takes root to read another process's memory"
	exit
fi
javac -encoding UTF-8 -d classes "$workloads/runtimes/Cases.java"
(fuzz_stopped java java -cp classes Cases 9999 churn)
(fuzz_stopped node node "$workloads/runtimes/cases.js" 9999 wasm)
