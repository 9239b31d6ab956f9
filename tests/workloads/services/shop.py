"""shop.py PORT [RELEASE]: a threaded server. A line is a request, or `mode NAME` for a fault."""

import copy
import fcntl
import gc
import json
import logging
import mmap
import os
import re
import select
import socket
import socketserver
import sqlite3
import subprocess
import sys
import threading
import time

RELEASE = sys.argv[2] if len(sys.argv) > 2 else "1"
EMAIL = re.compile(r"^(\w+\.?)+@\w+$" if RELEASE == "2" else r"^[\w.]+@\w+$")
ITEMS = [{"id": number, "name": f"item {number}", "price": number % 97} for number in range(900)]
stock_lock = threading.Lock()
sessions = threading.Semaphore(1)
customers = sqlite3.connect(":memory:", check_same_thread=False)
customers.execute("CREATE TABLE customers (name)")
customers.executemany("INSERT INTO customers VALUES (?)", ((f"name {n}",) for n in range(60000)))
events, event_sink = os.pipe()
mode = "calm"


def validate_email(address):
    return EMAIL.match(address)


def price_cart():
    return sum(item["price"] * 1.2 for _ in range(12) for item in ITEMS)


def render_page():
    return json.dumps(ITEMS)


def reserve_stock():
    with stock_lock:
        if mode == "convoy":
            time.sleep(0.2)


def make_thumbnails():
    for _ in range(12):
        with mmap.mmap(-1, 1 << 21, flags=mmap.MAP_PRIVATE) as image:
            image.madvise(mmap.MADV_NOHUGEPAGE)
            image[::4096] = bytes(512)


def write_audit():
    file = os.open(f"audit-{threading.get_ident()}", os.O_WRONLY | os.O_CREAT)
    for _ in range(60):
        os.pwrite(file, bytes(4096), 0)
        os.fsync(file)
    os.close(file)


def build_report():
    return [json.loads(json.dumps(ITEMS)) for _ in range(12)]


def convert_images():
    for _ in range(12):
        subprocess.run(["true"], check=True)


def log_items():
    for item in ITEMS:
        logging.debug("priced %s", item)


def copy_catalogue():
    return copy.deepcopy(ITEMS)


def charge_card():
    with socket.create_connection(("127.0.0.1", int(os.environ["BANK"]))) as bank:
        bank.sendall(b"charge\n")
        bank.recv(100)


def append_to_journal():
    with open("journal", "a") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)


def publish_event():
    os.write(event_sink, bytes(1 << 15))


def forward_events():
    while os.read(events, 1 << 16):
        while mode == "clog":
            time.sleep(0.1)


def free_memory():
    for _ in range(6):
        gc.collect()


def await_payment():
    until = time.monotonic() + 0.02
    while time.monotonic() < until:
        select.select([events], [], [], 0)


def find_customer():
    return customers.execute("SELECT count(*) FROM customers WHERE name LIKE '%x%'").fetchall()


def drain_orders():
    orders = list(range(12000))
    while orders:
        orders.pop(0)


def render_pdf():
    subprocess.run(["sleep", "0.6"], check=True)


def borrow_session():
    with sessions:
        time.sleep(0.15)


EXTRAS = {
    "mmap": make_thumbnails,
    "audit": write_audit,
    "report": build_report,
    "convert": convert_images,
    "debug": log_items,
    "copy": copy_catalogue,
    "charge": charge_card,
    "journal": append_to_journal,
    "clog": publish_event,
    "collect": free_memory,
    "poll": await_payment,
    "lookup": find_customer,
    "queue": drain_orders,
    "pdf": render_pdf,
    "session": borrow_session,
}


def check_out():
    validate_email("a" * 19 + "!")
    reserve_stock()
    price_cart()
    render_page()
    if extra := EXTRAS.get(mode):
        extra()


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        global mode
        for line in self.rfile:
            if line.startswith(b"mode "):
                mode = line.split()[1].decode()
            else:
                check_out()
            self.wfile.write(b"ok\n")


threading.Thread(target=forward_events, daemon=True).start()
logging.basicConfig(filename="shop.log", level=logging.DEBUG)
socketserver.ThreadingTCPServer.allow_reuse_address = True
socketserver.ThreadingTCPServer.daemon_threads = True
socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
