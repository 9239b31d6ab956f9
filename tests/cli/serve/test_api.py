"""The API gives what the commands give."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from known_archive import FIRST_MINUTE, add_minute, row
from profiles import flamelog, parse_folded

SIDES = {"base": f"until=@{FIRST_MINUTE + 60}", "new": f"since=@{FIRST_MINUTE + 60}"}


def flags(query):
    return [f"--{key}={value}" if value != "" else f"--{key}" for key, value in query.items()]


def lines_of(flame):
    """Folds a flame graph's columns again."""
    frames, path, lines = flame["frames"], [], {}
    for function, depth, own in zip(
        frames["function"], frames["depth"], frames["self"], strict=True
    ):
        named = flame["functions"][function]
        path[depth:] = [named["symbol"] + ("_[k]" if named["kind"] == "kernel" else "")]
        if own:
            lines[";".join(path)] = own
    return lines


@pytest.mark.parametrize(
    ("command", "query"),
    [
        ("report", {}),
        ("report", {"comm": "db", "since": f"@{FIRST_MINUTE + 1}", "children": ""}),
        ("report", {"callers": "memcpy", "host": "web-2"}),
        ("timeline", {"interval": "10s", "by": "comm"}),
        ("diff", {**SIDES, "all": ""}),
        ("stat", {"by": "process"}),
        ("locks", {}),
        ("explain", {"around": f"@{FIRST_MINUTE + 30}"}),
    ],
)
def test_routes_answer_as_commands_do(archive, serve, command, query):
    assert serve(archive).json(f"/api/{command}", **query) == archive.json(command, *flags(query))


def test_the_flame_graph_holds_every_stack(archive, serve):
    flame = serve(archive).json("/api/flame", weight="samples")
    assert lines_of(flame) == archive.profile().lines
    assert (flame["samples"], flame["cut"]) == (63, False)


def test_a_cut_graph_keeps_the_widest_frames_and_searches_all(archive, serve):
    flame = serve(archive).json("/api/flame", weight="samples", frames=3, search="SORT")
    assert flame["cut"] and flame["frames"]["total"] == [48, 32, 32]
    assert flame["matched"] == {"samples": 4, "share": pytest.approx(4 / 63, rel=1e-5)}


def test_the_archive_and_its_names_are_described(node, serve):
    server = serve(node)
    described = server.json("/api/archive")
    assert described["since"].startswith("2026-12-25T03:12:00")
    assert described["until"].startswith("2026-12-25T03:13:00")
    assert (described["host"], described["growing"], described["slice_seconds"]) == (
        "web-1",
        False,
        1,
    )
    names = server.json("/api/names")
    assert names["comm"] == [{"name": "cart", "share": 1}]
    assert [each["name"] for each in names["namespace"]] == ["shop"]


def test_the_timeline_has_steal_time(node, serve):
    timeline = serve(node).json("/api/timeline", interval="10s")
    assert timeline["steal"]["values"] == [0, 0.5, 0, 0, 0, 0]


def test_downloads_are_the_commands_files(archive, serve, tmp_path):
    server = serve(archive)
    folded = server.get("/download/profile.folded", {"comm": "db"})
    assert parse_folded(folded.body.decode()) == archive.profile("--comm", "db", weight="cpu").lines
    assert folded.headers["Content-Disposition"] == 'attachment; filename="profile.folded"'
    assert server.get("/download/flame.svg").body.decode() == archive.read("flame").stdout
    archive.read("diff", *flags(SIDES), "-o", tmp_path / "diff.svg")
    assert server.get("/download/diff.svg", SIDES).body == (tmp_path / "diff.svg").read_bytes()
    archive.read("export", "--format", "pprof", "-o", tmp_path / "p.pb.gz")
    profile = server.get("/download/profile.pb.gz").body
    assert gzip.decompress(profile) == gzip.decompress((tmp_path / "p.pb.gz").read_bytes())


def test_a_bundle_is_served(archive, serve, tmp_path):
    expected = archive.report()["rows"]
    flamelog("bundle", "--dir", archive.path, "-o", tmp_path / "incident.flamelog")
    archive.path = tmp_path / "incident.flamelog"
    assert serve(archive).json("/api/report")["rows"] == expected


@pytest.mark.parametrize(
    ("status", "path", "query", "words"),
    [
        (404, "/api/report", {"comm": "none"}, "no samples match"),
        (404, "/api/nothing", {}, "nothing at /api/nothing"),
        (400, "/api/report", {"since": "noon-ish"}, "noon-ish"),
        (400, "/api/report", {"tree": "yes please"}, "tree must be"),
        (400, "/api/report", {"comm": "a\0b"}, "NUL"),
        (400, "/api/flame", {"match": "("}, "regular expression"),
        (422, "/api/timeline", {"interval": "300ms"}, "slice"),
    ],
)
def test_errors_name_their_cause(archive, serve, status, path, query, words):
    assert words in serve(archive).error(status, path, query)


def test_files_that_come_later_are_served(empty, serve):
    server = serve(empty)
    server.error(404, "/api/archive")
    add_minute(empty, [row("db;main", 7)])
    assert server.json("/api/report")["samples"] == 7


def test_twenty_clients_each_get_their_own_answer(empty, serve):
    add_minute(empty, [row(f"t{n};main", n + 1) for n in range(20)])
    server = serve(empty)

    def samples_of(n):
        return {
            json.loads(server.get("/api/flame", {"comm": f"t{n}"}).body)["samples"]
            for _ in range(5)
        }

    with ThreadPoolExecutor(20) as clients:
        assert list(clients.map(samples_of, range(20))) == [{n + 1} for n in range(20)]
