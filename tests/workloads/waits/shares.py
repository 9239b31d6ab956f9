"""shares.py SECONDS: does what shares.c does."""

import os
import random
import sys
import threading
import time

mutex, asked, held = threading.Lock(), threading.Semaphore(0), threading.Semaphore(0)
hold_for = [0.0]
file = os.open("synced", os.O_WRONLY | os.O_CREAT, 0o600)


def hold():
    while asked.acquire():
        with mutex:
            held.release()
            time.sleep(hold_for[0])


def running(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def sleeping(seconds):
    time.sleep(seconds)


def locking(seconds):
    hold_for[0] = seconds
    asked.release()
    held.acquire()
    with mutex:
        pass


def syncing(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        os.pwrite(file, bytes(4096), 0)
        os.fsync(file)


def main():
    shares = {running: 0.2, sleeping: 0.35, locking: 0.3, syncing: 0.15}
    spent = dict.fromkeys(shares, 0.0)
    threading.Thread(target=hold, daemon=True).start()
    end = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < end:
        for part, share in shares.items():
            start = time.monotonic()
            part(share * random.uniform(0.2, 0.4))
            spent[part] += time.monotonic() - start
    for part, seconds in spent.items():
        print(part.__name__, seconds)


main()
