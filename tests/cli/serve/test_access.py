"""Without --token-file, the server answers those who could read the archive or have its link."""

import json
import os
import re
import shutil
import struct
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from browsers import Viewer, download, watched_page
from known_archive import add_minute, row
from machines import FLAMELOG
from playwright.sync_api import expect
from profiles import Archive, parse_folded
from servers import Server, wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")

USER, OTHER, GROUP, NOBODY = 61001, 61002, 61003, 65534
PROXY = {"X-Forwarded-For": "192.0.2.7"}


def as_user(user, groups=()):
    listed = f"--groups={','.join(map(str, groups))}" if groups else "--clear-groups"
    return ["setpriv", f"--reuid={user}", f"--regid={OTHER}", listed]


def curl(who, url, *flags):
    command = [*who, "curl", "-qs", "--noproxy", "*", "-w", "%{http_code}", *flags, url]
    out = subprocess.run(command, capture_output=True, timeout=60).stdout
    return int(out[-3:]), out[:-3]


@pytest.fixture
def private(scratch):
    """As a recorder leaves it, in a place that everyone can reach."""
    archive = Archive(Path(tempfile.mkdtemp(dir=scratch)) / "archive")
    archive.path.mkdir()
    archive.path.parent.chmod(0o755)
    for minute in range(3):
        add_minute(archive, [row("db;main;secret_work", 1)], number=minute)
    change(archive, f"chgrp -R {GROUP} .; chmod 750 . *; chmod 640 */*")
    return archive


def change(archive, script):
    subprocess.run(["sh", "-ec", script], cwd=archive.path, check=True)


def test_a_stranger_gets_nothing_without_the_link(private, serve):
    server, other = serve(private), serve(private)
    stranger = as_user(USER)
    for path in ("api/archive", "api/report", "metrics", "download/profile.folded", "nothing"):
        status, body = curl(stranger, server.url + path)
        assert status == 401
        assert "link that `flamelog serve` printed" in json.loads(body)["error"]
    for token, wanted in ((server.token, 200), (other.token, 401), ("", 401)):
        header = f"Authorization: Bearer {token}"
        status, body = curl(stranger, f"{server.url}api/report", "-H", header)
        assert (status, b"secret_work" in body) == (wanted, wanted == 200)


@pytest.mark.parametrize(
    ("script", "groups", "can_read"),
    [
        ("", [GROUP], True),
        ("", [OTHER], False),
        (f"chown -R {USER} .", [], True),
        ("chmod -R o+rX .", [], True),
        ("chmod 755 .", [], False),
        ("chmod 755 . *", [], False),
        ("chmod -R o+rX .; chmod 700 ..", [], False),
        ("chmod -R o+rX,g= .", [GROUP], False),
        ("chmod 600 */*1300Z*", [GROUP], False),
        ("mkdir -m 700 ../x; f=$(ls */*1300Z*); mv $f ../x/f; ln -s ../../x/f $f", [GROUP], False),
    ],
)
def test_whoever_can_read_the_files_is_answered(private, serve, script, groups, can_read):
    change(private, script)
    expect_as_the_kernel(private, serve(private), as_user(USER, groups), can_read)


def expect_as_the_kernel(archive, server, who, can_read):
    read = subprocess.run([*who, "cat", *archive.files()], capture_output=True)
    assert (read.returncode == 0) == can_read
    status, body = curl(who, f"{server.url}api/report")
    assert (status, b"secret_work" in body) == (200 if can_read else 401, can_read)


@pytest.mark.parametrize(
    ("named", "mask", "others", "can_read"),
    [
        ((2, 5, USER), 5, 0, True),
        ((8, 5, OTHER), 5, 0, True),
        ((2, 5, USER), 1, 0, False),
        ((2, 0, USER), 5, 5, False),
        ((8, 0, OTHER), 5, 5, False),
        ((2, 0, NOBODY), 5, 5, True),
    ],
)
def test_access_control_lists_count(private, serve, named, mask, others, can_read):
    """An entry is a tag (2 for a user, 8 for a group), its rights and an ID."""
    entries = sorted([(1, 7, 0), named, (4, 5, 0), (16, mask, 0), (32, others, 0)])
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    for path in (private.path, *private.path.rglob("*")):
        os.setxattr(path, "system.posix_acl_access", acl)
    expect_as_the_kernel(private, serve(private), as_user(USER), can_read)


def test_a_users_listed_groups_count_and_those_of_one_process_do_not(private, serve):
    server = serve(private)
    with subprocess.Popen(
        [*as_user(USER, [GROUP]), "sh", "-c", "echo; read _"], stdin=-1, stdout=-1
    ) as member:
        member.stdout.readline()
        assert curl(as_user(USER), f"{server.url}metrics")[0] == 401
    change(private, f"chgrp -R {NOBODY} .")
    assert curl(as_user(NOBODY), f"{server.url}metrics")[0] == 200


def test_every_source_must_be_readable(private, archive, serve):
    server = serve(private, "--dir", archive.path)
    assert curl(as_user(USER, [GROUP]), f"{server.url}api/report")[0] == 401


def test_a_server_that_is_not_roots(private):
    program = shutil.copy(FLAMELOG, private.path.parent)
    user = {"user": OTHER, "group": GROUP, "extra_groups": [], "executable": program}
    with closing(Server(private.path, **user)) as server:
        askers = [], as_user(OTHER), as_user(USER, [GROUP]), as_user(USER)
        assert [curl(who, f"{server.url}api/report")[0] for who in askers] == [200, 200, 200, 401]


def test_ipv6_peers_are_known_too(private, serve):
    if (
        not Path("/proc/net/if_inet6").exists()
        or "lo" not in Path("/proc/net/if_inet6").read_text()
    ):
        pytest.skip("this host has no IPv6 loopback")
    url = serve(private, "--listen", "[::1]:0").url + "api/report"
    assert [curl(who, url)[0] for who in ([], as_user(USER, [GROUP]), as_user(USER))] == [
        200,
        200,
        401,
    ]


def test_a_proxy_does_not_lend_its_rights(private, serve):
    server = serve(private)
    for name in ("Forwarded", "via", "X-Forwarded-For", "X-Real-IP"):
        server.get("/api/report", status=401, headers={name: "192.0.2.7"})
    server.get("/api/report", headers={**PROXY, "Authorization": f"Bearer {server.token}"})


@pytest.mark.parametrize(
    ("mode", "is_journal", "has_token"),
    [("w", False, True), ("a", False, False), ("w", True, False)],
)
def test_the_token_is_in_no_log_that_others_read(private, tmp_path, mode, is_journal, has_token):
    log = tmp_path / "log"
    with log.open(mode) as file:
        log.chmod(0o644)
        journal = {"JOURNAL_STREAM": f"{log.stat().st_dev}:{log.stat().st_ino}" * is_journal}
        command = [FLAMELOG, "serve", "--dir", private.path, "--listen", "0"]
        with subprocess.Popen(command, stderr=file, env={**os.environ, **journal}) as server:
            wait_until(lambda: "serving" in log.read_text() or server.poll() is not None)
            server.terminate()
    assert bool(re.search("#token=[0-9a-f]{32}", log.read_text())) == has_token
    assert log.stat().st_mode & 0o777 == (0o600 if has_token else 0o644)


def test_the_link_opens_the_page_and_its_token_goes_nowhere_else(private, serve, browser):
    server, other = serve(private), serve(private)
    with watched_page(browser, extra_http_headers=PROXY) as page:
        asked = []
        page.context.on("request", lambda request: asked.append(request))
        page.goto(server.url)
        expect(page.locator("#welcome")).to_contain_text("Open the link that")
        page.goto(server.link)
        assert Viewer(page).stack_at(0.5)[-1]["name"] == "secret_work"
        assert "token" not in page.url

        tab = page.context.new_page()
        tab.goto(page.url)
        Viewer(tab)
        tab.click("summary")
        saved = download(tab, "Folded stacks", "profile.folded")
        assert list(parse_folded(saved)) == ["db;main;secret_work"]

        tab.goto(other.url)
        expect(tab.locator("#welcome")).to_contain_text("This archive is private")
        assert not page.context.cookies()
        for request in asked:
            assert server.token not in request.url
            assert request.url.startswith(server.url) or server.token not in str(request.headers)
        first_visit = page.context.new_page()
        first_visit.goto(f"{other.link}&tab=functions")
        assert Viewer(first_visit).state["tab"] == "functions"
