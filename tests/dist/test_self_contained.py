"""The program of `make dist`, in roots that give it nothing or the wrong thing."""

import re
import shlex
import ssl
import subprocess
import time
from contextlib import closing

import pytest
from known_archive import FIRST_MINUTE, add_minute, row
from profiles import Archive
from roots import MACHINE, SELF_CONTAINED
from stand_ins import Scripted
from terminal import Terminal

REQUEST = r"GET /metrics HTTP/1.0\r\nHost: localhost\r\n\r\n"


def add_known_archive(root):
    (root.path / "known").mkdir()
    add_minute(Archive(root.path / "known"), [row("db;main;std::漢字", 100)])


def test_it_records_and_reports_in_an_empty_root(bare):
    bare.expect_to_record_and_report()


def test_it_records_and_reports_on_debian_11(debian):
    root = debian("bullseye")
    root.add("usr/bin/flamelog", SELF_CONTAINED)
    root.expect_to_record_and_report()


def test_the_terminal_ui_needs_no_terminfo_and_no_locale(bare, tmp_path):
    add_known_archive(bare)
    command = bare.command("flamelog", "top", "--dir", "/known", "-I", "1m", TERM="xterm-256color")
    with closing(Terminal(tmp_path, shlex.join(command))) as top:
        top.expect("std::漢字.*←→ time")
        top.press("Down", "Enter")
        top.expect("Callers of main")
        top.press("q")
        top.expect("status 0")


@pytest.mark.parametrize(
    "name, variables", [("etc/localtime", {}), ("usr/share/zoneinfo/Far/Off", {"TZ": "Far/Off"})]
)
def test_it_uses_the_time_zones_of_the_host(bare, name, variables):
    add_known_archive(bare)
    bare.add(name, SELF_CONTAINED.parent / MACHINE / "debian/root/usr/share/zoneinfo/Asia/Kolkata")
    local = time.strftime("%H:%M", time.gmtime(FIRST_MINUTE + 5.5 * 3600))
    assert local in bare.run("flamelog", "report", "--dir", "/known", **variables).stderr


@pytest.fixture
def https(tmp_path):
    """A server on loopback whose certificate names only server.test."""
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext"
    names = ["subjectAltName=DNS:server.test", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with closing(Scripted(lambda _: (400, b"a secret answer"), tls)) as server:
        server.url, server.certificate = server.url.replace("127.0.0.1", "server.test"), certificate
        yield server


@pytest.mark.parametrize(
    "bundle",
    [
        "etc/ssl/certs/ca-certificates.crt",
        "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "etc/pki/tls/certs/ca-bundle.crt",
        "etc/ssl/ca-bundle.pem",
        "etc/ssl/cert.pem",
    ],
)
def test_https_trusts_the_certificates_of_each_distribution(bare, https, bundle):
    bare.add("etc/hosts", "127.0.0.1 server.test\n")
    ask = ["flamelog", "report", "--clickhouse", https.url]
    assert "certificate" in bare.run(*ask, status=1).stderr and not https.requests
    bare.add(bundle, https.certificate)
    assert "a secret answer" in bare.run(*ask, status=1).stderr


def test_it_asks_dns_and_loads_no_module_that_the_host_names(bare):
    bare.add("etc/nsswitch.conf", "hosts: myhostname resolve [!UNAVAIL=return]\n")
    bare.add("etc/resolv.conf", "nameserver 127.0.0.1\n")
    ask = ["report", "--clickhouse", "http://server.test"]
    # In a network of its own, which has no way out.
    trace = ["unshare", "--net", "strace", "-f", "-e", "trace=openat,connect,chroot"]
    command = [*trace, "chroot", bare.path, "/bin/flamelog", *ask]
    calls = subprocess.run(command, capture_output=True, text=True).stderr
    after_chroot = calls.partition("chroot(")[2]
    assert "htons(53)" in after_chroot and "libnss" not in after_chroot


def test_debuginfod_works_over_https(bare, https):
    program, debug = bare.path / "spinner", bare.path.parent / "spinner.debug"
    subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
    subprocess.run(["strip", program], check=True)

    def serve_debug_file(handler):
        handler.send_response(200)
        handler.send_header("Content-Length", debug.stat().st_size)
        handler.end_headers()
        handler.wfile.write(debug.read_bytes())

    https.server.RequestHandlerClass.do_GET = serve_debug_file
    bare.add("etc/hosts", "127.0.0.1 server.test\n")
    bare.add("etc/pki/tls/certs/ca-bundle.crt", https.certificate)
    bare.expect_to_record_and_report(f"--debuginfod={https.url}")


@pytest.mark.parametrize("members, status", [("reader", 200), ("other", 401)])
def test_serve_finds_the_groups_of_a_user(bare, members, status):
    add_known_archive(bare)
    subprocess.run(["chgrp", "-R", "4321", bare.path / "known"], check=True)
    (bare.path / "known").chmod(0o750)
    bare.add("etc/nsswitch.conf", "passwd: sss systemd\ngroup: sss systemd\n")
    bare.add("etc/passwd", "reader:x:43210:43210::/:/bin/false\n")
    bare.add("etc/group", f"flamelog:x:4321:{members}\n")
    command = bare.command("flamelog", "serve", "--dir", "/known", "--listen", "0")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(m[1] for line in server.stderr if (m := re.search(r":(\d+)/", line)))
            ask = f"exec 3<>/dev/tcp/127.0.0.1/{port}; printf '{REQUEST}' >&3; head -1 <&3"
            reply = subprocess.check_output(
                ["bash", "-c", ask], user=43210, group=43210, extra_groups=[], cwd="/", text=True
            )
        finally:
            server.terminate()
    assert f" {status} " in reply


def test_the_licences_cover_each_library():
    text = SELF_CONTAINED.with_suffix(".licences").read_text()
    headings = re.findall(r"^======== (\S+)", text, re.MULTILINE)
    assert {"glibc", "elfutils", "libmicrohttpd", "curl", "openssl", "uPlot,"} <= set(headings)
    assert "/usr/share/common-licenses/LGPL-3" in headings
