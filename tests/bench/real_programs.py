"""Java and Node programs that others wrote: how many stacks are whole, and how many right."""

import json
import re
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice, pairwise, takewhile
from pathlib import Path

import gauges
import runtimes
from cost import QUIET, recorder, running
from machines import WORKLOADS
from profiles import Profile, parse_folded

SECONDS = 30
RATE = 499
TOP = 20
ARTIFACTS = [
    "org.apache.commons:commons-math3:3.6.1:jar:sources",
    "org.eclipse.jetty:jetty-runner:9.4.57.v20241219",
    "tools.profiler:async-profiler:4.1",
]
PACKAGES = ["typescript@5.6.3", "express@4.21.2", "rxjs@7.8.1", "@types/node@20.16.5"]
EXPRESS = """
const app = require("express")();
app.get("/items/:id", (request, response) =>
  response.json({ id: request.params.id, query: request.query, list: [...Array(50).keys()] }));
app.listen(Number(process.argv[2]), "127.0.0.1");
process.on("SIGTERM", () => process.exit());
"""


def fetch_java(folder: Path) -> None:
    if (folder / "sources").exists():
        return
    for artifact in ARTIFACTS:
        copy = ["mvn", "-q", "dependency:copy", f"-Dartifact={artifact}", "-DoutputDirectory=."]
        subprocess.run(copy, cwd=folder, check=True, **QUIET)
    script = f"""
        unzip -q commons-math3*.jar -d math; find math -name '*.java' >sources
        unzip -qj async-profiler*.jar 'linux-x64/*.so'; mv jetty-runner*.jar jetty.jar
        mkdir site; head -c 4000 sources >site/page.txt
        javac --release 8 -d . {WORKLOADS}/runtimes/Compile.java
    """
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True)


def fetch_node(folder: Path) -> None:
    (folder / "package.json").write_text("{}")
    subprocess.run(["npm", "install", "--silent", *PACKAGES], cwd=folder, check=True)
    (folder / "server.js").write_text(EXPRESS)


def javac(folder: Path, release: str, seconds: int, out: str = "out", *flags: str) -> list[object]:
    (folder / out).mkdir(exist_ok=True)
    options = ["-nowarn", "-encoding", "ISO-8859-1", "-d", out, "@sources"]
    return [runtimes.path_of("java", release), *flags, "Compile", seconds, *options]


def tsc(release: str, *flags: str) -> list[object]:
    options = "--outDir js --target es2020 --moduleResolution node --lib es2020,dom --types node"
    return [
        *(runtimes.path_of("node", release), *flags, "node_modules/typescript/lib/tsc.js"),
        *(*options.split(), "node_modules/rxjs/src/index.ts"),
    ]


@contextmanager
def recorded(folder: Path, command: list[object]) -> Iterator[subprocess.Popen]:
    """Gives the running process, which has a `profile` afterwards."""
    with (
        gauges.own_cgroup() as group,
        recorder(folder, "--cgroup", group, "-F", RATE) as tool,
        running(gauges.inside(group, *command), cwd=folder) as process,
    ):
        yield process
    process.profile = tool.archive.profile().user_part()


def to_its_end(folder: Path, command: list[object]) -> Profile:
    with recorded(folder, command) as process:
        process.wait()
    return process.profile


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def under_load(folder: Path, command: list[object], path: str) -> Profile:
    """A free port takes the place of the word "PORT" in the command."""
    port = free_port()
    with recorded(folder, [port if word == "PORT" else word for word in command]) as process:
        while socket.socket().connect_ex(("127.0.0.1", port)) and process.poll() is None:
            time.sleep(0.1)
        load = ["wrk", "-t1", "-c16", f"-d{SECONDS}", f"http://127.0.0.1:{port}{path}"]
        assert "Non-2xx" not in subprocess.check_output(load, text=True)
    return process.profile


def own_shares(stacks: Iterator[tuple[list[str], int]]) -> dict[str, float]:
    """Each sample counts for its innermost function, of those samples that have one."""
    counts = Counter()
    for names, weight in stacks:
        if names:
            counts[names[-1]] += weight
    return {name: 100 * count / counts.total() for name, count in counts.items()}


def java_shares(profile: Profile, suffix: str) -> dict[str, float]:
    """async-profiler leaves hidden classes their addresses, and stubs are no methods."""

    def methods(line: str) -> list[str]:
        found = re.findall(rf";([\w/.$]+\.[\w$<>]+){suffix}(?=;|$)", line)
        return [re.sub(r"(\$\d+)?\.0x\w+", "", name.replace("/", ".")) for name in found]

    return own_shares((methods(line), weight) for line, weight in profile.lines.items())


def script_shares(profile: Profile) -> dict[str, float]:
    """V8's profiler counts collections apart, and has stopped when exit() writes its file."""

    def functions(line: str) -> list[str]:
        found = re.findall(r";([^;]+) \((?:[^;]*/)?([^;/]+):\d+\)_\[j\]", line)
        return [f"{re.sub('^<(module|anonymous).*', '', name)} {file}" for name, file in found]

    lines = profile.without(r"Heap::CollectGarbage|;exit \(node:").lines
    return own_shares((functions(line), weight) for line, weight in lines.items())


def cpu_profile_shares(path: Path) -> dict[str, float]:
    profile = json.loads(path.read_text())
    parents = {child: node for node in profile["nodes"] for child in node.get("children", [])}
    counts = Counter(profile["samples"])

    def innermost(node: dict | None) -> list[str]:
        while node and not node["callFrame"]["url"]:
            node = parents.get(node["id"])
        if not node:
            return []
        name, url = node["callFrame"]["functionName"], node["callFrame"]["url"]
        return [f"{re.sub('^[gs]et ', '', name)} {url.rpartition('/')[2]}"]

    return own_shares((innermost(node), counts[node["id"]]) for node in profile["nodes"])


def largest_difference(ours: dict[str, float], theirs: dict[str, float]) -> str:
    """Among the top functions of either."""
    top = {name for shares in (ours, theirs) for name, _ in Counter(shares).most_common(TOP)}
    points, name = max((abs(ours.get(n, 0) - theirs.get(n, 0)), n) for n in top)
    return f"{points:.1f} ({name}: {ours.get(name, 0):.1f} to {theirs.get(name, 0):.1f})"


def calls_not_in_bytecode(profile: Profile, release: str) -> str:
    """Counts samples in which a method of javac calls one that its bytecode never names."""
    pattern = re.compile(r"(com\.sun\.tools\.javac\.[\w.$]+)\.([\w$<>]+)_\[j\]")
    classes = {name for line in profile.lines for name, _ in pattern.findall(line)}
    home = runtimes.path_of("java", release).resolve().parents[1]
    javap = [home / "bin/javap", "-cp", home / "lib/tools.jar", "-p", "-c"]
    listing = subprocess.check_output([*javap, *(c for c in classes if "$$" not in c)], text=True)
    invoked, owner, method = {}, "", ""
    for line in listing.splitlines():
        if match := re.match(r"(?:\w+ )*(?:class|interface) ([\w.$]+)", line):
            owner = match[1]
        elif match := re.match(r"  \S.*?([\w.$]+)\(|  static \{\}", line):
            method = "<clinit>" if not match[1] else "<init>" if match[1] == owner else match[1]
            invoked.setdefault(f"{owner}.{method}_[j]", set())
        elif match := re.search(r'Method (?:\S*\.)?"?([\w$<>]+)"?:', line):
            invoked[f"{owner}.{method}_[j]"].add(match[1])
    wrong = Counter()
    for line, weight in profile.lines.items():
        for caller, callee in pairwise(line.split(";")):
            match = pattern.fullmatch(callee)
            if match and caller in invoked and match[2] not in invoked[caller]:
                wrong[caller, callee] += weight
    examples = (" calls ".join(name.split(".", 5)[-1][:-4] for name in pair) for pair in wrong)
    return " ".join([str(wrong.total()), *(f"({each})" for each in islice(examples, 3))])


def calls_not_in_source(profile: Profile, source: Path) -> str:
    """The same for tsc, with the functions that it only ever calls by name, and callers' lines."""
    text = source.read_text()
    lines = ["", *text.splitlines()]
    passed_around = set(re.findall(r"\b(\w+)\b(?!\()", text))
    called_by_name = set(re.findall(r"(?m)^ *function (\w+)\(", text)) - passed_around
    pattern = re.compile(r"(.*) \([^;]*/tsc\.js:(\d+)\)_\[j\]")
    wrong = Counter()

    @cache
    def statement_at(number: int) -> str:
        """With its block, since Maglev gives some code in a loop the loop's own line."""
        indent = re.match(" *", lines[number])[0] + " "
        block = takewhile(lambda line: line.startswith(indent), islice(lines, number + 1, None))
        return "".join([lines[number], *block])

    for line, weight in profile.lines.items():
        frames = (frame for frame in line.split(";") if not frame.startswith("Builtins_"))
        for caller, callee in pairwise(map(pattern.fullmatch, frames)):
            is_checked = caller and callee and callee[1] in called_by_name
            if is_checked and f"{callee[1]}(" not in statement_at(int(caller[2])):
                wrong[f"({caller[1]}:{caller[2]} calls {callee[1]})"] += weight
    return " ".join([str(wrong.total()), *islice(wrong, 3)])


def row(name: str, profile: Profile, difference: str, wrong: str = "") -> None:
    own = profile.only(r"_\[j\]|\[incomplete")
    shares = [
        sum(n for line, n in each.lines.items() if runtimes.is_whole_and_named(line)) / each.total
        for each in (profile, own)
    ]
    cells = [name, profile.total, *(f"{share:.1%}" for share in shares), difference, wrong]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def java_programs(folder: Path, release: str) -> None:
    peer = folder / "peer.folded"
    options = f"start,event=ctimer,interval=2ms,collapsed,ann,file={peer}"
    agent = f"-agentpath:{folder}/libasyncProfiler.so={options}"
    server = ["-jar", "jetty.jar", "--host", "127.0.0.1", "--port", "PORT", "site"]
    java = runtimes.path_of("java", release)
    programs = {
        "javac": lambda *flags: to_its_end(folder, javac(folder, release, SECONDS, "out", *flags)),
        "Jetty": lambda *flags: under_load(folder, [java, *flags, *server], "/page.txt"),
    }
    for name, record in programs.items():
        ours = java_shares(record(agent), r"_\[j\]")
        theirs = java_shares(Profile(parse_folded(peer.read_text())), r"_\[[ij01]\]")
        alone = record()
        wrong = calls_not_in_bytecode(alone, release) if name == "javac" else ""
        row(
            f"{name}, Java {runtimes.java_version(release)}",
            alone,
            largest_difference(ours, theirs),
            wrong,
        )


def node_programs(folder: Path, release: str) -> None:
    peer = ["--cpu-prof", "--cpu-prof-name=peer.json"]
    node = runtimes.path_of("node", release)
    programs = {
        "tsc": lambda *flags: to_its_end(folder, tsc(release, *flags)),
        "Express": lambda *flags: under_load(
            folder, [node, *flags, "server.js", "PORT"], "/items/7?a=1&b[c]=2"
        ),
    }
    version = subprocess.check_output([node, "--version"], text=True)[1:3]
    to_its_end(folder, [node, "-e", "setTimeout(() => {}, 3000)"])
    for name, record in programs.items():
        ours = script_shares(record(*peer))
        difference = largest_difference(ours, cpu_profile_shares(folder / "peer.json"))
        alone = record()
        source = folder / "node_modules/typescript/lib/tsc.js"
        wrong = calls_not_in_source(alone, source) if name == "tsc" else ""
        row(f"{name}, Node {version}", alone, difference, wrong)


def print_heading() -> None:
    print(f"\nReal programs with default flags, at {RATE} Hz\n")
    print("| program | samples | whole and named | of its own code | from the peer | impossible |")
    print("|---|--:|--:|--:|---|---|")


def run(folder: Path) -> None:
    print_heading()
    fetch_java(folder)
    for release in runtimes.releases("java"):
        java_programs(folder, release)
    fetch_node(folder)
    for release in runtimes.releases("node"):
        node_programs(folder, release)
