"""spinner.py CASE SECONDS: burns CPU in Python, under and over native frames."""

import itertools
import os
import sys
import threading
import time


def inner():
    total = 0
    for _ in itertools.repeat(None, 20000):
        total = (total + 3) * 5 % 7 + (total - 1) * 2 % 5  # the hot line
    return total


def sort_key(_item):
    return inner()


class Größe:
    def generate(self):
        yield inner()


def outer(work):
    end = time.thread_time() + float(sys.argv[2])
    while time.thread_time() < end:
        work()


def in_threads():
    workers = [threading.Thread(target=outer, args=(inner,)) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def in_child():
    if os.fork():
        os.wait()
    else:
        outer(inner)


def recurse(depth):
    return recurse(depth - 1) if depth else outer(inner)


def made_on_the_fly():
    """Each function is freed before the next is made, often at the same address."""
    for name in ("first", "later"):
        space = {"outer": outer, "inner": inner}
        exec(f"def {name}():\n    outer(inner)\n{name}()", space)
        space.clear()


CASES = {
    "plain": lambda: outer(inner),
    "callback": lambda: outer(lambda: sorted([1], key=sort_key)),
    "generator": lambda: outer(lambda: list(Größe().generate())),
    "system-call": lambda: outer(lambda: os.urandom(100000)),
    "threads": in_threads,
    "fork": in_child,
    "deep": lambda: recurse(1500),
    "exec": made_on_the_fly,
}

sys.setrecursionlimit(5000)
CASES[sys.argv[1]]()
