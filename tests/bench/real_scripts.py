"""Python, Ruby, PHP and .NET programs that others wrote, beside each runtime's own profiler."""

import json
import re
import subprocess
import sys
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import runtimes
from cost import QUIET, running
from machines import BUILD
from profiles import Profile, parse_folded
from real_programs import (
    RATE,
    SECONDS,
    largest_difference,
    own_shares,
    print_heading,
    recorded,
    row,
    to_its_end,
    under_load,
)

PEERS = BUILD / "peers"
REQUEST = "ProcessRequests"
DJANGO = """
import django.conf, django.core.wsgi, django.http, django.template, django.urls
engine = {"BACKEND": "django.template.backends.django.DjangoTemplates"}
django.conf.settings.configure(ROOT_URLCONF="shop", ALLOWED_HOSTS=["*"], TEMPLATES=[engine])
application = django.core.wsgi.get_wsgi_application()
PAGE = "{% for n in items %}<li>{{ n|floatformat:2 }} {{ n|stringformat:'x'|title }}{% endfor %}"
def items(request, number):
    context = django.template.Context({"items": range(number, number + 100)})
    return django.http.HttpResponse(django.template.Template(PAGE).render(context))
urlpatterns = [django.urls.path("items/<int:number>", items)]
"""
TWIG = f"""<?php
require 'Twig/autoload.php';
if ($_GET) {{
    $peer = new ExcimerProfiler();
    $peer->setPeriod(1 / {RATE});
    $peer->setEventType(EXCIMER_CPU);
    $peer->start();
}}
$page = '{{% for n in 1..50 %}}<li>{{{{ (n * 1.5)|number_format(2) }}}}'
    . ' {{{{ name|title }}}}{{% endfor %}}';
for ($i = 0; $i < 100; $i++) {{
    $loader = new Twig\\Loader\\ArrayLoader(['page' => str_repeat($page, 5) . $i]);
    (new Twig\\Environment($loader))->render('page', ['name' => 'a <cart>']);
}}
if ($_GET) {{
    $peer->stop();
    foreach ($peer->getLog() as $entry) {{
        $top = $entry->getTrace()[0];
        $name = isset($top['closure_line']) ? '' : ($top['function'] ?? '');
        $line = "$name {{$top['file']}} {{$entry->getEventCount()}}\\n";
        file_put_contents('peer.folded', $line, FILE_APPEND);
    }}
}}
"""
FPM = """
[global]
error_log = /dev/null
[site]
listen = {folder}/fpm.socket
pm = static
pm.max_children = 2
pm.max_requests = 20
"""


def fetch_peers() -> None:
    if not PEERS.exists():
        packages = ["--no-deps", "py-spy", "rbspy", "dotnet-diagnostics"]
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", PEERS, "-c", "conda-forge", *packages], check=True
        )


def innermost(profile: Profile, pattern: str) -> Iterator[tuple[list[str], int]]:
    """A function's name is all the groups of a match."""
    for line, weight in profile.lines.items():
        yield [" ".join(match.groups("")) for match in re.finditer(pattern, line)], weight


def django(folder: Path) -> None:
    (folder / "shop.py").write_text(DJANGO)
    server = "/usr/bin/python3 -m gunicorn -w 1 -b 127.0.0.1:$0 shop"
    options = f"-s -r {RATE // 4} -d {SECONDS - 2} -f raw -o peer.folded"
    spy = f"{PEERS}/bin/py-spy record {options} -p $$"
    script = f"(sleep 1; {spy}) & exec {server}"
    profile = under_load(folder, ["bash", "-c", script, "PORT"], "/items/7").only("^python")
    time.sleep(3)
    function = r"([^;. ]+) \((?:[^;]*/)?([^;/]+):\d+\)"
    theirs = Profile(parse_folded((folder / "peer.folded").read_text())).without(
        "arbiter.py:\\d+\\)$"
    )
    shares = (own_shares(innermost(each, function)) for each in (profile, theirs))
    row("Django under gunicorn, Python 3.11", profile, largest_difference(*shares))


def rubocop(folder: Path) -> None:
    options = f"--nonblocking --silent -r {RATE // 2} --format collapsed --raw-file peer.raw"
    spy = f"{PEERS}/bin/rbspy record {options} -f peer.folded -p $$"
    linter = "rubocop --cache false --fail-level F /usr/lib/ruby/3.1.0/{net,rdoc}"
    script = f"(sleep 0.2; {spy}) & exec {linter}"
    profile = to_its_end(folder, ["bash", "-c", script]).only("^r(ubocop|uby)")
    time.sleep(3)
    theirs = Profile(parse_folded((folder / "peer.folded").read_text()))

    def shares(of: Profile, pattern: str) -> dict[str, float]:
        """By method and file. A C method counts for its caller, and a block for its method."""
        return own_shares(innermost(of, pattern))

    ours = shares(profile, r"([^;#. ]+) \((?:/[^;]*/)?([^;/ ]+):\d+\)_")
    peer = shares(theirs, r"([^;#. ]+)(?<!\]) - (?:[^;]*/)?([^;/]+):\d+")
    row("RuboCop, Ruby 3.1", profile, largest_difference(ours, peer))


def twig(folder: Path) -> None:
    script = (
        "apt-get download -qq -o APT::Sandbox::User=root php8.2-fpm; dpkg -x php8.2-fpm*.deb fpm"
    )
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True)
    (folder / "page.php").write_text(TWIG)
    (folder / "fpm.conf").write_text(FPM.format(folder=folder))
    (folder / "peer.folded").unlink(missing_ok=True)
    settings = ["-c", "/etc/php/8.2/cli", "-d", "opcache.file_update_protection=0"]
    scan = "PHP_INI_SCAN_DIR=/etc/php/8.2/cli/conf.d"
    request = {
        "SCRIPT_FILENAME": f"{folder}/page.php",
        "REQUEST_METHOD": "GET",
        "QUERY_STRING": "peer=1",
    }
    with recorded(
        folder, ["env", scan, "fpm/usr/sbin/php-fpm8.2", "-FR", "-y", "fpm.conf", *settings]
    ) as server:
        time.sleep(1)
        client = ["/usr/bin/cgi-fcgi", "-bind", "-connect", folder / "fpm.socket"]
        end = time.monotonic() + SECONDS
        while time.monotonic() < end:
            subprocess.run(client, env=request, check=True, stdin=subprocess.DEVNULL, **QUIET)
    counts = Counter()
    for line in (folder / "peer.folded").read_text().splitlines():
        name, _, rest = line.partition(" ")
        path, _, count = rest.rpartition(" ")
        counts[f"{name} {path.rpartition('/')[2]}"] += int(count)
    function = r";(?:[^;]*::)?(?:<module>|\{closure[^;]*\}|([^;:]+?)) \((?:[^;]*/)?([^;/]+):\d+\)_"
    ours = own_shares(innermost(server.profile, function))
    theirs = own_shares(([name], count) for name, count in counts.items())
    row("Twig under FPM, PHP 8.2", server.profile, largest_difference(ours, theirs))


def speedscope_shares(path: Path) -> dict[str, float]:
    """Of the time that threads spent on requests, by its innermost method."""

    def plain(name: str) -> str:
        return re.sub(r"\[.*\]", "", name.partition("!")[2].partition("(")[0])

    trace = json.loads(path.read_text())
    names = [frame["name"] for frame in trace["shared"]["frames"]]
    counts = Counter()
    for thread in trace["profiles"]:
        stack, last = [], 0
        for event in thread["events"]:
            if stack and stack[-1].endswith("_TIME") and any(REQUEST in name for name in stack):
                counts[stack[-2]] += event["at"] - last
            last = event["at"]
            stack = [*stack, names[event["frame"]]] if event["type"] == "O" else stack[:-1]
    return own_shares(([plain(name)], weight) for name, weight in counts.items())


def method_shares(profile: Profile, after: str) -> dict[str, float]:
    return own_shares(innermost(profile, rf";([^;]+\.[^;]+)_\[j\]{after}"))


def names_in_map(recording: Path, perf_map: Path) -> Iterator[str]:
    """Of perf's samples. Its own lookup misses most of the code that .NET maps later."""
    rows = (line.split(maxsplit=2) for line in perf_map.read_text().splitlines())
    code = sorted((int(start, 16), int(size, 16), name) for start, size, name in rows)
    for word in subprocess.check_output(["perf", "script", "-i", recording, "-F", "ip"]).split():
        start, size, name = code[bisect_left(code, (int(word, 16) + 1,)) - 1]
        if 0 <= int(word, 16) - start < size:
            yield name


def aspnet(folder: Path, release: int) -> None:
    runtimes.compile_csharp(runtimes.SOURCES / "Server.cs", folder, "Microsoft.AspNetCore.App")
    dotnet = ["env", runtimes.DOTNET_SETTINGS, runtimes.dotnet_home(release) / "dotnet"]
    port = f"DOTNET_DiagnosticPorts={folder}/peer.socket,nosuspend"
    trace = [
        *("env", "DOTNET_ROLL_FORWARD=Major", *dotnet, *PEERS.glob("libexec/*/dotnet-trace.dll")),
        *("collect", "--diagnostic-port", folder / "peer.socket", "--format", "speedscope"),
        *("--providers", "Microsoft-DotNETCore-SampleProfiler", "-o", folder / "peer.nettrace"),
        *("--duration", f"00:00:{SECONDS - 2}"),
    ]
    with running(trace, stdin=subprocess.PIPE) as peer:
        beside = under_load(folder, ["env", port, *dotnet, "Server.dll", "PORT"], "/items/7")
        peer.wait()
    theirs = speedscope_shares(folder / "peer.speedscope.json")
    difference = largest_difference(method_shares(beside.only(REQUEST), ""), theirs)
    row(f"ASP.NET, .NET {release}, beside dotnet-trace", beside, difference)

    # dotnet-trace samples only where the collector may stop a thread. perf has no such bias.
    settings = "DOTNET_PerfMapEnabled=3 DOTNET_EnableWriteXorExecute=0 DOTNET_ReadyToRun=0"
    perf = f"perf record -q -e cpu-clock -F {RATE + 4} -o peer.data -p $$ -- sleep {SECONDS}"
    server = f"env {settings} {' '.join(map(str, dotnet))} Server.dll $0"
    script = f"echo $$ >pid; {perf} & exec {server}"
    beside = under_load(folder, ["bash", "-c", script, "PORT"], "/items/7").without("^perf")
    perf_map = Path(f"/tmp/perf-{(folder / 'pid').read_text().strip()}.map")
    listing = "\n".join(names_in_map(folder / "peer.data", perf_map))
    perf_map.unlink()
    found = re.findall(r"\] ([^\s\[]+)\S*::([^(\s]+)\(", listing)
    theirs = own_shares(([".".join(name)], 1) for name in found if name[0] != "dynamicClass")
    difference = largest_difference(method_shares(beside, "$"), theirs)
    row(f"ASP.NET, .NET {release}, beside perf", beside, difference)


def run(folder: Path) -> None:
    if not runtimes.dotnet_releases():
        sys.exit("Run tests/install-runtimes.sh first.")
    fetch_peers()
    print_heading()
    django(folder)
    rubocop(folder)
    twig(folder)
    aspnet(folder, runtimes.dotnet_releases()[-1])
