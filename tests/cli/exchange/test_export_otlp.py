"""OTLP profiles. tests/collector checks that the real Collector reads them the same way."""

import pytest
from format_spec import PERIOD, TEXT, Row
from known_archive import FIRST_MINUTE, SECOND, add_minute, pod_vitals, row, seconds, whole_minute
from profiles import Archive
from protobufs import by_stack, samples_in


@pytest.fixture
def empty(tmp_path):
    return Archive(tmp_path)


def exported(archive, *selection):
    archive.read("export", "-o", archive.path / "out.otlp", *selection)
    return samples_in((archive.path / "out.otlp").read_bytes())


def test_each_sample_has_its_thread_and_its_time(archive):
    samples = exported(archive)
    assert by_stack(samples) == {
        **{"db;main;query;memcpy": 1, "db;main;query": 2, "db;main;sort;sort;sort": 4},
        **{"db;main;query;read;vfs_read": 8, "web;main;serve;memcpy": 16},
        "web;[incomplete:no-cfi];memcpy": 32,
    }
    assert {(s.type, s.period_type) for s in samples} == {("samples/count", "cpu/nanoseconds")}
    assert sum(sample.weight for sample in samples) == 63 * PERIOD
    (query,) = (sample for sample in samples if sample.stack == "db;main;query")
    assert query.thread == {"thread.name": "db", "thread.id": 11}
    assert query.times == [(FIRST_MINUTE + 1) * SECOND] * 2
    assert sum(by_stack(exported(archive, *seconds(1, 31))).values()) == 2 + 8


def test_another_weight_is_written_as_values(archive):
    samples = exported(archive, "--weight", "page-faults")
    assert {sample.type for sample in samples} == {"page-faults/count"}
    assert sorted(by_stack(samples).values()) == [1, 5, 7]


def test_samples_and_time_are_both_exact_when_the_rate_changes(empty):
    add_minute(empty, [row("db;a", 3, weight=3 * PERIOD + 2), row("db;b", 2, weight=8 * PERIOD)])
    samples = exported(empty)
    assert by_stack(samples) == {"db;a": 3, "db;b": 2}
    assert by_stack(samples, "weight") == {"db;a": 3 * PERIOD + 2, "db;b": 8 * PERIOD}


def test_an_imported_sum_is_not_spelt_out_in_timestamps(empty):
    add_minute(empty, [row("db;a", 10**9)])
    (sample,) = exported(empty)
    assert (sample.type, sample.weight) == ("cpu/nanoseconds", 10**9 * PERIOD)


def test_a_process_has_the_standard_attributes(empty):
    names = {"workload": "cart", "container": "app", "container_id": "c0ffee", "runtime": "crio"}
    vitals = [whole_minute(f"id.{key}", "/p/c", TEXT, text) for key, text in names.items()]
    rows = [
        row("cart;main", 1, pid=7, cgroup="/p/c", program=("/bin/cart", "9c04")),
        row("kworker/0:1;worker_thread_[k]", 1, pid=8),
    ]
    fields = {"labels": {"zone": "a", "host.name": "forged"}}
    fields["facts"] = {"kernel": "6.1.0", "arch": "aarch64"}
    add_minute(empty, rows, vitals + pod_vitals("/p", "cart-0"), **fields)
    host = {"host.name": "web-1", "host.arch": "arm64", "os.type": "linux", "os.version": "6.1.0"}
    cart, worker = sorted((s.resource for s in exported(empty)), key=lambda r: r["process.pid"])
    assert cart == host | {
        **{"service.name": "cart", "service.namespace": "shop", "flamelog.workload": "cart"},
        **{"k8s.namespace.name": "shop", "k8s.pod.name": "cart-0", "k8s.container.name": "app"},
        **{"k8s.pod.uid": "uid-of-cart-0", "container.name": "app", "container.id": "c0ffee"},
        **{"container.runtime.name": "crio", "process.pid": 7, "process.linux.cgroup": "/p/c"},
        **{"process.executable.name": "cart", "process.executable.path": "/bin/cart"},
        **{"process.executable.build_id.gnu": "9c04", "zone": "a"},
    }
    assert worker["service.name"] == "kworker" and "container.id" not in worker


def test_a_frame_has_a_type_only_if_the_archive_shows_it(empty):
    types = {
        ("[incomplete:jit]", ""): None,
        ("imported", ""): None,
        ("main", "/bin/app"): "native",
        ("Cart.total_[j]", "[java]"): "jvm",
        ("work (a.py:3)_[j]", "[python]"): "cpython",
        ("serve (a.js:4)_[j]", "[javascript]"): "v8js",
        ("mapped_[j]", "[jit]"): None,
        ("vfs_read_[k]", "[kernel]"): "kernel",
    }
    add_minute(empty, [Row([("app", ""), *types])])
    (sample,) = exported(empty)
    assert [location.type for location in reversed(sample.locations)] == list(types.values())


def test_lines_stay_with_their_own_functions(empty):
    native = [("app", ""), ("main", "/bin/app"), ("add_[i]", "/bin/app")]
    script = [("py", ""), ("f (x) (/a:b.py:3)_[j]", "[python]"), ("PyDict_Get", "/bin/python3")]
    rows = [Row(native, source=("add.c", 9), address=0x40), Row(script, source=("/a:b.py", 3))]
    add_minute(empty, rows)
    inlined, lent = sorted(exported(empty), key=lambda sample: sample.stack)
    (location,) = inlined.locations
    assert location.lines == [("add", "add.c", 9), ("main", "", 0)]
    assert (location.file, location.address) == ("/bin/app", 0x40)
    lines = [location.lines for location in lent.locations]
    assert lines == [[("PyDict_Get", "", 0)], [("f (x)", "/a:b.py", 3)]]


def test_names_are_valid_utf_8(empty):
    add_minute(empty, [Row([("d\udcffb", ""), ("f\udcc3", "")])], labels={"k\x1b": "v\x1b"})
    (sample,) = exported(empty)
    assert sample.stack == r"d\xffb;f\xc3" and sample.resource[r"k\x1b"] == r"v\x1b"
