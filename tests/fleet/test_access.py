"""Credentials, TLS, what reaches SQL, and mistakes in setting up."""

import gzip
import os
import shlex
import ssl
import subprocess
from pathlib import Path

import pytest
from clickhouses import PASSWORD
from fleets import EVER, NASTY, Database, plain_host
from known_archive import row
from profiles import flamelog
from stand_ins import forward


@pytest.fixture
def host(tmp_path):
    return plain_host(tmp_path / "host", "web", [0, 1])


def environment(**more):
    return {**os.environ, "FLAMELOG_DEBUG": "1", **more}


@pytest.mark.parametrize("form", ["{}", "{}\n", "\ufeff\r\n{}\r\n\r\n"])
def test_credentials_from_a_file_as_people_save_it(host, database, scripted, tmp_path, form):
    (tmp_path / "secret").write_text(form.format(f"shipper:{PASSWORD}"), newline="")
    proxy = scripted(lambda request: forward(request, database.servers[0]))
    flags = ["--credentials", tmp_path / "secret"]
    log = database.ship(host, *flags, through=[proxy], env=environment()).stderr
    assert database.samples() == 14 and "s3cret" not in log
    for request in proxy.requests:
        assert request.headers["Authorization"] and "s3cret" not in request.target


def test_a_user_who_may_only_read_and_one_with_a_wrong_password(host, database):
    reader = environment(CLICKHOUSE_USER="reader", CLICKHOUSE_PASSWORD=PASSWORD)
    database.ship(host)
    answer = database.read("export", *EVER, "--comm=db", "--match=main", env=reader)
    assert answer.stdout == "db;main 140000000\n"
    wrong = {**reader, "CLICKHOUSE_PASSWORD": "s3cret-but-wrong"}
    refusal = database.read("export", *EVER, env=wrong, status=1).stderr
    assert "Wrong password" in refusal and "s3cret" not in refusal


def test_a_running_shipper_shows_no_password(host, database, tmp_path):
    (tmp_path / "secret").write_text(f"shipper:{PASSWORD}")
    with database.follow(host, "--credentials", tmp_path / "secret") as shipper:
        first = shipper.stderr.readline()
        shown = Path(f"/proc/{shipper.pid}/cmdline").read_bytes()
        shipper.terminate()
    assert "sent 2 minutes" in first and b"s3cret" not in shown


@pytest.mark.parametrize("command", ["ship", "maintain", "report", "serve"])
@pytest.mark.parametrize(
    "url", ["http://u:s3cret@127.0.0.1:1", "http://127.0.0.1:1?password=s3cret"]
)
def test_credentials_in_a_url_are_refused_unseen(command, url):
    refusal = flamelog(command, "--clickhouse", url, status=2).stderr
    assert "--credentials" in refusal and "s3cret" not in refusal


def test_https_checks_the_certificate(host, database, scripted, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    proxy = scripted(lambda request: forward(request, database.servers[0]), tls)
    refusal = flamelog("report", "--clickhouse", database.url_at(proxy), status=1)
    assert "certificate" in refusal.stderr and not proxy.requests
    database.ship(host, through=[proxy], env=environment(SSL_CERT_FILE=certificate))
    assert database.samples() == 14


def test_no_name_and_no_filter_is_in_the_text_of_a_query(database, scripted, tmp_path):
    rows = [row(f"{NASTY};{NASTY}", 3, cgroup=f"/{NASTY}")]
    host = plain_host(tmp_path / "a", NASTY, [0, 1], lambda _: rows, labels={NASTY: NASTY})
    proxy = scripted(lambda request: forward(request, database.servers[0]))
    database.ship(host, through=[proxy])
    filters = [f"--{flag}={NASTY}" for flag in ("host", "comm", "cgroup", f"label={NASTY}")]
    question = ["export", "--clickhouse", database.url_at(proxy), *EVER, *filters, "--match=DROP"]
    assert flamelog(*question).stdout == f"{NASTY};{NASTY} 60000000\n"
    assert not [request.sql for request in proxy.requests if "DROP" in request.sql.upper()]
    inserts = [request for request in proxy.requests if "Content-Encoding" in request.headers]
    assert any(NASTY.encode() in gzip.decompress(request.body) for request in inserts)


def test_names_that_another_writer_has_stored_are_made_safe(host, database):
    database.ship(host)
    server, names = database.servers[0], f"{database.name}.names"
    number = server.sql(f"SELECT id FROM {names} WHERE text = 'main'")
    server.sql(f"INSERT INTO {names} VALUES (202512, {number}, 'a;b\\n\\x1b[2J', '', '')")
    server.sql(f"OPTIMIZE TABLE {names} FINAL")
    assert database.lines() == [r"db;a:b\x0a\x1b[2J 14"]


@pytest.mark.parametrize("body", [b"<html>Please log in</html>", b"\xff" * 8, b"\1" * 64])
def test_a_server_that_is_no_clickhouse(scripted, body):
    server = scripted(lambda _: (200, body))
    assert "error: ClickHouse at" in flamelog("report", "--clickhouse", server.url, status=1).stderr


def test_a_database_that_is_missing_empty_or_of_a_later_release(database, host, tmp_path):
    assert "`flamelog ship` makes them" in database.read("report", status=1).stderr
    database.ship(plain_host(tmp_path / "empty", "", []))
    assert "holds no recording" in database.read("report", status=1).stderr
    database.ship(host)
    assert "holds 2025-12-01" in database.read("report", env=environment(TZ="UTC"), status=1).stderr
    database.servers[0].sql(f"INSERT INTO {database.name}.settings VALUES ('schema', 9, 2)")
    assert "upgrade" in database.read("report", *EVER, status=1).stderr


@pytest.mark.parametrize(
    "cluster, words", [("nowhere", "knows no cluster"), ("mirrored", "need Keeper or ZooKeeper")]
)
def test_clusters_that_will_not_do(host, pair, cluster, words):
    with Database(*pair, cluster=cluster).follow(host) as shipper:
        first = shipper.stderr.readline()
        shipper.terminate()
    assert words in first


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("ship", "either --clickhouse URL or --pyroscope URL"),
        ("ship --clickhouse 127.0.0.1:1", "like http://HOST:PORT"),
        ("ship --pyroscope file:///dev/null", "like http://HOST:PORT"),
        ("ship --clickhouse http://127.0.0.1:1/?database=a-b", "letters, digits and _"),
        ('ship --clickhouse http://127.0.0.1:1 --cluster "a\'b"', "a name of letters"),
        ("ship --clickhouse http://127.0.0.1:1 --keep 30", "a day or more"),
        ("ship --clickhouse http://127.0.0.1:1 --clickhouse http://127.0.0.1:2", "one --cluster"),
        ("ship --pyroscope http://127.0.0.1:1 --keep 3d", "go with --clickhouse"),
        ("maintain", "give --clickhouse URL"),
        ("maintain --clickhouse http://127.0.0.1:1 --share 0/2", "a share such as 2/3"),
        ("maintain --clickhouse http://127.0.0.1:1 --share 3", "a share such as 2/3"),
        ("report --clickhouse http://127.0.0.1:1 --dir .", "does not go with --dir"),
        ("diff --base rest --new pod=a", "either --new host=NAME or --new build=ID"),
    ],
)
def test_bad_usage(arguments, words):
    assert words in flamelog(*shlex.split(arguments), status=2).stderr


def test_a_file_of_credentials_in_another_form(tmp_path):
    (tmp_path / "secret").write_text("user = shipper\npassword = s3cret\n")
    flags = ["--clickhouse=http://127.0.0.1:1", "--credentials", tmp_path / "secret"]
    refusal = flamelog("ship", *flags, status=1).stderr
    assert "USER:PASSWORD" in refusal and "s3cret" not in refusal
