import re
import shlex

import format_spec
import pytest
from format_spec import COUNT, TEXT, Row
from known_archive import FIRST_MINUTE, add_minute, each_second, pod_vitals, seconds, whole_minute
from profiles import Archive, flamelog

FACTS = {"kernel": "6.12.1", "arch": "x86_64", "cpu_model": "Z80", "cpus": 4, "memory_bytes": 2**30}
WINDOW = seconds(70, 100)


def tenant(name, pid, second, samples):
    frames = [
        (f"{name}-thread", ""),
        (f"[{name}d+0x10]", f"/opt/{name}/{name}d"),
        (f"handle (/srv/{name}/app.py:3)_[j]", "[python]"),
        ("bill_customer", f"/opt/{name}/{name}d"),
        ("read", "/lib/libc.so.6"),
        ("vfs_read_[k]", "[kernel]"),
    ]
    where = {"pid": pid, "tid": pid, "cgroup": f"/pods/{name}/c", "source": (f"/src/{name}.c", 1)}
    return Row(frames, second, samples, **where)


@pytest.fixture
def host(empty):
    for minute in range(3):
        rows = [tenant("acme", 10, second, 10 + 40 * minute) for second in range(60)]
        rows += [tenant("globex", 20, second, 5) for second in range(60)]
        vitals = [
            each_second("cpu.usr", "0", lambda _: 0.5),
            each_second("cpu.idle", "0", lambda _: 0.5),
        ]
        for name, pid in (("acme", "10"), ("globex", "20")):
            vitals += pod_vitals(f"/pods/{name}", f"{name}-0", f"{name}-prod")
            vitals.append(whole_minute("cgroup.usage", f"/pods/{name}", COUNT, 6 * 10**9))
            vitals.append(whole_minute("process.name", pid, TEXT, f"{name}-thread"))
        notes = [{"pid": 10, "text": "acme lacks a flag"}]
        about = {"host": "acme-node", "labels": {"acme": "acme"}, "scope": "cgroup /pods/acme"}
        add_minute(empty, rows, vitals, number=minute, facts=FACTS, notes=notes, **about)
    return empty


def bundle(archive, *flags):
    path = archive.path.parent / "ticket.flamelog"
    archive.read("bundle", "-o", path, *flags)
    return Archive(path)


def test_a_bundle_answers_as_its_selection_did(host):
    ticket = bundle(host, *WINDOW, "--pod", "acme-0")
    assert ticket.profile().lines == host.profile(*WINDOW, "--pod", "acme-0").lines
    assert (
        ticket.stat("--by", "pod")["rows"]
        == host.stat("--by", "pod", *WINDOW, "--pod", "acme-0")["rows"]
    )
    assert ticket.stat()["rows"][0]["usr"] == 50
    assert (
        "acme-node (Linux 6.12.1, x86_64, 4 CPUs of Z80, 1.0 GiB)" in ticket.read("report").stderr
    )
    assert b"globex" not in format_spec.unpack(ticket.path.read_bytes())


def test_the_suggested_comparison_with_the_baseline_runs(host):
    advice = bundle(host, *WINDOW, "--baseline", "40s").read("report").stderr
    assert flamelog(*shlex.split(re.search(r"flamelog (diff .*)", advice)[1])).stdout
    from_the_start = bundle(host, "--until", WINDOW[3], "--baseline", "40s")
    assert "flamelog diff" not in from_the_start.read("report").stderr


def test_it_has_a_baseline_and_nothing_later(host):
    ticket = bundle(host, *WINDOW, "--baseline", "40s")
    everything = ticket.report("--since", "@1")
    assert (everything["since"][11:19], everything["until"][11:19]) == ("03:12:30", "03:13:40")
    assert ticket.json("diff", "--at", f"@{FIRST_MINUTE + 70}")["all"]["change"] == pytest.approx(
        0.3
    )
    assert (
        bundle(host, *WINDOW, "--baseline", "0").report("--since", "@1")["since"][11:19]
        == "03:13:10"
    )


@pytest.mark.parametrize("flag", ["--redact", "--redact=all"])
def test_redaction_hides_who_and_keeps_the_figures(host, flag):
    ticket = bundle(host, *WINDOW, flag)
    content = format_spec.unpack(ticket.path.read_bytes())
    assert b"acme" not in content and b"globex" not in content
    assert (b"bill_customer" in content) == (flag == "--redact")
    ticket.profile().expect(r"^name-\d+;\[name-\d+\+0x10\];.*;read;vfs_read_\[k\]$", share=1)
    pods = ticket.rows("pod", "pod")
    assert [pod["millicores"] for pod in pods.values()] == [100, 100]
    assert sorted(ticket.profile("--pod", name).total for name in pods) == [150, 1500]


# Each frame, and what is left of it. N stands for a numbered name.
WITH_FILES = {
    "handle (/srv/acme/app.py:12)": "handle (N:12)",
    "Cart.total (/srv/Acme (old)/acme x.py:3)": "Cart.total (N:3)",
    "<module> (acme:1)": "<module> (N:1)",
    "run (<acme>:1)": "run (N:1)",
    "run (acme/views.py)": "run (N)",
    "run(acme/page.tpl)": "run (N)",
    "run:acme/page.tpl:3": "run (N:3)",
    "run (Acme Corp/bin/acme)": "run (N)",
    "run (C:\\Users\\acme\\a.py:7)": "run (N:7)",
    "py::f:/srv/acme/app.py": "py::f (N)",
    "py::Cart.add:acme": "py::Cart.add (N)",
    "JS:*draw /srv/Acme Corp/a.js:1:20": "JS:*draw (N:1:20)",
    "JS:~get size file:///srv/Acme%20Corp/a.mjs:4:2": "JS:~get size (N:4:2)",
    "JS:^ /srv/acme/a.js:1:1": "JS:^ (N:1:1)",
    "JS:*./src/acme.js /srv/bundle.js:1:1": "JS:* (N:1:1)",
    "LazyCompile:*draw Acme Corp/a.js:9": "LazyCompile:*draw (N:9)",
    "JS:*f webpack://acme/./a:9:1": "JS:*f (N:9:1)",
    "RegExp:^acme-[0-9]+$": "RegExp (N)",
    "[JIT] block in each@/srv/acme/a.rb:12": "[JIT] block in each (N:12)",
    "block in total - acme/cart.rb:12": "block in total (N:12)",
    "TRACE-1$/srv/acme/index.php$12": "TRACE-1$ (N)",
    "{closure:/srv/acme/a.php:3}": "{closure (N)",
    "shop.Cart.total(Acme.java:12)": "shop.Cart.total (N:12)",
    "main.run acme/cmd/main.go:40": "main.run (N:40)",
    "sort<(lambda at /src/acme/a.cc:1:2)>": "sort<(lambda at (N)",
    "/srv/Acme Corp/a.js": "(N)",
    "Acme Corp/a.js": "(N)",
    "../acme/run": "(N)",
    "libacme.so.1": "(N)",
    "/srv/acme/app.py:handle:12": "N:handle:12",
    "acmed`main": "N`main",
    "acme.dll!Start": "N!Start",
    "[acmed]": "[N]",
    "[/opt/acme/libacme.so+0x1a]": "[N+0x1a]",
}
WITHOUT_FILES = [
    "operator/",
    "geo::Vector::operator/=(double)",
    "geo::Vector geo::operator/<float>(geo::Vector, float)",
    "(anonymous namespace)::parse",
    "net/http.(*conn).serve",
    "github.com/nats-io/nats.go.(*Conn).flush",
    "github.com/nats-io/nats.go/jetstream.New.func1",
    "slices.Sort[go.shape.struct { A net/url.URL }]",
    "type:.eq.net/url.URL",
    "main.(*Pool).net/http.serve",
    "auto f()::{lambda(auto:1)#1}::operator()<int>(int) const",
    "main.c",
    "java/util/HashMap.get",
    "Ljava/util/HashMap:::get",
    "java/lang/String",
    "int shop.Cart$$Lambda$14/0x0000000800c01200.apply(java.lang.Object)",
    "$lists:map/2",
    "App\\Http\\Kernel::handle",
    "void [Shop] Shop.Cart::Add(int32)[Optimized]",
    "Builtin:ArrayPrototypePush",
    "[libc.so.6+0x1a]",
]
MARKS = ["[gap]", "[unsampled]", "[unknown]", "[jit]", "[vdso]"]


def redacted_leaves(archive, flag="--redact"):
    """By their weights. No byte of the bundle may name the tenant."""
    ticket = bundle(archive, flag)
    assert b"acme" not in format_spec.unpack(ticket.path.read_bytes()).lower()
    leaves = {}
    for line, weight in ticket.profile().lines.items():
        leaves[weight] = re.sub(r"name-\d+", "N", line.partition(";")[2]).removesuffix("_[j]")
    return [leaf for _, leaf in sorted(leaves.items())]


@pytest.mark.parametrize("source", ["perf map", "folded", "perf script"])
def test_no_file_survives_in_a_frame_and_functions_stay_readable(empty, source):
    names = list(enumerate([*WITH_FILES, *WITHOUT_FILES, *MARKS], 1))
    if source == "perf map":
        add_minute(empty, [Row([("app", ""), (f"{n}_[j]", "[jit]")], 0, i) for i, n in names])
    else:
        folded = "".join(f"flamelog /acme;{name} {i}\n" for i, name in names)
        perf = "".join(
            f"kworker/acme 1 1.0: probe_acme:f:\n\t10 {name} ([anon:acme])\n\n" * i
            for i, name in names
            if name != "[unknown]"
        )
        perf += "app 1 1.0: probe_acme:f:\n\t10 [unknown] ([unknown])\n\n" * (len(names) - 2)
        flamelog("import", "--dir", empty.path, input=folded if source == "folded" else perf)
    assert redacted_leaves(empty) == [*WITH_FILES.values(), *WITHOUT_FILES, *MARKS]
    assert redacted_leaves(empty, "--redact=all")[-len(MARKS) :] == MARKS


def test_functions_of_two_files_stay_apart_and_the_kernel_keeps_its_modules(empty):
    stacks = [
        [("__init__ (/acme/a.py:1)_[j]", "[python]")],
        [("__init__ (/acme/a.py:2)_[j]", "[python]")],
        [("__init__ (/acme/b.py:1)_[j]", "[python]")],
        [("nft_do_chain_[k]", "[nf_tables]")],
    ]
    add_minute(empty, [Row([("app", ""), *stack], 0, 1) for stack in stacks])
    rows = bundle(empty, "--redact").report()["rows"]
    assert sorted((row["dso"], row["self"]["samples"]) for row in rows) == [
        ("[nf_tables]", 1),
        ("[python]", 1),
        ("[python]", 2),
    ]


def test_a_bundle_that_was_cut_short_says_so(host):
    ticket = bundle(host)
    ticket.path.write_bytes(ticket.path.read_bytes()[:-10])
    assert "is truncated" in ticket.read("report").stderr


def test_an_empty_selection_makes_no_bundle(host):
    path = host.path / "ticket"
    assert "no samples match" in host.read("bundle", "-o", path, "--comm", "x", status=1).stderr
    assert not path.exists()


def named_bundle(archive, name, *flags):
    return bundle(archive, "--baseline=0", *flags).path.rename(archive.path.parent / name)


def answers(first, *others):
    more = [f"--dir={path}" for path in others]
    questions = (["export"], ["stat", "--json", "--by=pod"], ["stat", "--json", "--vitals"])
    return [Archive(first).read(*each, *more, "--since=@1").stdout for each in questions]


@pytest.mark.parametrize("cut", [WINDOW, ["--pod=acme-0"], ["--redact"], [*WINDOW, "--redact"]])
def test_a_bundle_beside_its_archive_changes_no_answer(host, cut):
    ticket = named_bundle(host, "cut", *cut)
    assert answers(ticket, host.path) == answers(host.path)
    assert answers(ticket, named_bundle(host, "whole")) == answers(host.path)


def test_a_bundle_of_an_open_minute_gives_way_to_the_finished_one(empty):
    early = {"id": "7" * 32, "spans": [[0, 10**9]]}
    add_minute(empty, [tenant("acme", 10, 0, 1)], **early)
    ticket = named_bundle(empty, "early")
    add_minute(empty, [tenant("acme", 10, 0, 1), tenant("acme", 10, 30, 2)], id=early["id"])
    for whole in (empty.path, named_bundle(empty, "late")):
        assert Archive(ticket).profile("--dir", whole).total == 3


def test_a_bundle_that_does_not_name_its_sources(host):
    """Earlier releases wrote these."""
    times = {"baseline": 1, "since": 1, "until": 2 * 10**18}
    about = {"host": "acme-node", "scope": "cgroup /pods/acme", "bundle": times}
    ticket = host.path.parent / "old"
    ticket.write_bytes(format_spec.write(FIRST_MINUTE, [tenant("acme", 10, 0, 10)], **about))
    assert Archive(ticket).profile().total == 10
    assert answers(ticket, host.path) == answers(host.path)


def test_bundles_add_up_unless_different_parts_overlap(host):
    def total(*cuts):
        first, *others = (named_bundle(host, str(n), *cut) for n, cut in enumerate(cuts))
        return Archive(first).profile(*(f"--dir={path}" for path in others)).total

    assert total(seconds(0, 70), seconds(70, 180)) == host.profile().total
    acme = ["--pod=acme-0"]
    assert total([*acme, *seconds(0, 120)], [*acme, *seconds(60, 180)]) == host.profile(*acme).total
    with pytest.raises(AssertionError, match="hold different parts of the minute of 2026-12-25"):
        total(seconds(0, 100), seconds(70, 180))
