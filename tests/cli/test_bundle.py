import format_spec
import pytest
from format_spec import COUNT, TEXT, Row
from known_archive import FIRST_MINUTE, add_minute, each_second, pod_vitals, seconds, whole_minute
from profiles import Archive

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


def test_a_bundle_that_was_cut_short_says_so(host):
    ticket = bundle(host)
    ticket.path.write_bytes(ticket.path.read_bytes()[:-10])
    assert "is truncated" in ticket.read("report").stderr


def test_an_empty_selection_makes_no_bundle(host):
    path = host.path / "ticket"
    assert "no samples match" in host.read("bundle", "-o", path, "--comm", "x", status=1).stderr
    assert not path.exists()
