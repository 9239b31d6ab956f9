"""spinner.py CASE SECONDS: burns CPU in Python, under and over native frames."""

import ctypes
import functools
import importlib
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


class Made:
    def __init__(self):
        inner()


def make():
    Made()


def in_greenlet():
    """It starts deep in the native stack, and is resumed from other depths."""
    from greenlet import getcurrent, greenlet

    hub = getcurrent()

    def task():
        while True:
            inner()
            hub.switch()

    def resume(depth):
        return sorted([depth - 1], key=resume) if depth else started.switch() or 0

    started = greenlet(task)
    resume(2)
    depths = itertools.cycle([0, 1, 4])
    outer(lambda: resume(next(depths)))


def in_gevent():
    import gevent

    def task():
        inner()
        gevent.sleep(0)

    outer(lambda: gevent.joinall([gevent.spawn(task) for _ in range(4)]))


def in_asyncio():
    import asyncio

    async def step():
        await asyncio.sleep(0)
        inner()

    async def task():
        for _ in range(10):
            await step()

    outer(lambda: asyncio.run(task()))


def in_subinterpreter():
    name = "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    interpreters = importlib.import_module(name)
    busy, _idle = interpreters.create(), interpreters.create()
    interpreters.run_string(busy, "def hosted():\n    for _ in range(200000): pass")
    outer(lambda: interpreters.run_string(busy, "hosted()"))


def in_library():
    library = ctypes.CDLL("./library.so")
    outer(lambda: library.spin())


def in_workers():
    """Each of 32 forked workers runs the same 2,000 functions, 50 deep."""
    space = {"inner": inner}
    for number in range(2000):
        callee = f"step{number + 1}" if (number + 1) % 50 else "inner"
        exec(f"def step{number}():\n    {callee}()", space)
    firsts = itertools.cycle(space[f"step{number}"] for number in range(0, 2000, 50))
    for _ in range(32):
        if not os.fork():
            outer(lambda: next(firsts)())
            os._exit(0)
    for _ in range(32):
        os.wait()


CASES = {
    "plain": lambda: outer(inner),
    "chain": lambda: outer(functools.partial(sort_key, 0)),
    "callback": lambda: outer(lambda: sorted([1], key=sort_key)),
    "generator": lambda: outer(lambda: list(Größe().generate())),
    "system-call": lambda: outer(lambda: os.urandom(100000)),
    "threads": in_threads,
    "fork": in_child,
    "deep": lambda: recurse(1500),
    "exec": made_on_the_fly,
    "constructor": lambda: outer(make),
    "greenlet": in_greenlet,
    "gevent": in_gevent,
    "asyncio": in_asyncio,
    "subinterpreter": in_subinterpreter,
    "library": in_library,
    "workers": in_workers,
}

sys.setrecursionlimit(5000)
CASES[sys.argv[1]]()
