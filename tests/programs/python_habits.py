"""What Python programs do, one habit at a time. Run: python3 python_habits.py HABIT

Each habit's comment has its answer. A line that a test looks for ends in a comment with its name.
"""
import sys
import threading
import time


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(20000):
            pass


# hog holds the GIL for one long call, and all that while patient waits for it.
def hog(ready):
    ready.set()
    start = time.monotonic()
    sum(range(HOG_COUNT))  # holds
    print(int((time.monotonic() - start) * 1e9), file=sys.stderr)


def patient(ready):
    ready.wait()
    time.sleep(0.005)


HOG_COUNT = 15_000_000


def gil():
    ready = threading.Event()
    threads = [
        threading.Thread(target=patient, args=[ready], name="the patient one, by its whole name"),
        threading.Thread(target=hog, args=[ready], name="h\u00f6g"),
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


# All the time is under handle>parse, which blocks the loop, and none is under ticker.
async def parse():
    burn(0.3)


async def handle():
    import asyncio

    await asyncio.sleep(0.02)
    await parse()
    time.sleep(0.15)


async def ticker():
    import asyncio

    for _ in range(5):
        await asyncio.sleep(0.01)


def tasks():
    import asyncio

    async def both():
        await asyncio.gather(handle(), ticker())

    asyncio.run(both())


# Each of three ways of starting workers has 200 ms under its own job.
def forked_job(seconds):
    burn(seconds)


def spawned_job(seconds):
    burn(seconds)


def served_job(seconds):
    burn(seconds)


def pool():
    import multiprocessing

    for method, job in ("fork", forked_job), ("spawn", spawned_job), ("forkserver", served_job):
        workers = multiprocessing.get_context(method).Pool(2)
        workers.map(job, [0.1, 0.1])
        workers.close()
        workers.join()


def multiply(numpy, seconds):
    values, end = numpy.linspace(0, 1, 200000), time.thread_time() + seconds
    while time.thread_time() < end:
        numpy.cumsum(values)  # sums


def arrays():
    import numpy

    multiply(numpy, 0.3)
    global kept
    kept = numpy.ones(1_000_000)  # keeps 8 MB


def descend(depth):
    if depth > 1:
        return descend(depth - 1)
    burn(0.2)
    time.sleep(0.1)


def deep():
    descend(900)


class Parser:
    text = """
class Decoy:
    def feed(self):
"""

    @staticmethod
    def feed():
        def inner():
            yield burn(0.1)

        list(inner())

    class Node:
        def 开始(self):
            burn(0.1)


def compare(left, right):
    burn(0.02)
    return 0


# The C library's qsort stands between order and compare.
def order():
    import ctypes

    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 8)(), ctypes.c_size_t(8), ctypes.c_size_t(4), callback)


def names():
    Parser.feed()
    Parser.Node().开始()
    order()
    exec(compile("def made():\n burn(0.1)\nmade()", "<b>\x1b[31m$(x)\U0001f600", "exec"), globals())


# Each function is freed before the next is made, so they share addresses. job_N only calls step_N.
def reused():
    steps = {}
    for number in range(4):
        exec(f"def step_{number}():\n burn(0.004)\n return bytes(1000)", globals(), steps)
    for number in list(range(4)) * 15:
        scope = dict(steps)
        exec(f"def job_{number}():\n step_{number}()", scope)
        scope[f"job_{number}"]()
        scope.clear()


class Point:
    __slots__ = ("x", "y")


def objects():
    import tracemalloc

    if sys.argv[2:]:
        tracemalloc.start()
    points = [Point() for _ in range(50000)]  # points
    texts = [str(number) * 9 for number in range(50000)]  # texts
    table = dict.fromkeys(range(50000))  # table
    for number in range(50000):
        str(number) * 50  # garbage
    if sys.argv[2:]:
        for each in tracemalloc.take_snapshot().statistics("lineno")[:3]:
            print(each.traceback[0].lineno, each.size)
    print("ok", flush=True)
    __import__("os")._exit(not (points and texts and table))


def collections():
    import gc

    gc.disable()
    for generation in (0, 0, 0, 2, 2):
        gc.collect(generation)  # collects


def spin_until(end):
    while time.monotonic() < end:
        pass


def first_part(start):
    spin_until(start + 0.001)


def second_part(start):
    spin_until(start + 0.002)


def third_part(start):
    spin_until(start + 0.004)


# Each round takes one tick of a kernel at 250 Hz. The parts have 25%, 25% and 50%.
def rounds():
    first = time.monotonic()
    for number in range(600):
        for part in first_part, second_part, third_part:
            part(first + number * 0.004)


# Daemon threads allocate, write and run while the interpreter shuts down.
def brief_job():
    burn(0.001)


def brief_threads():
    for _ in range(400):
        thread = threading.Thread(target=brief_job)
        thread.start()
        thread.join()


def shutdown():
    import os
    import zlib

    def work(out):
        while True:
            os.write(out, zlib.compress(bytes(range(256)) * 20))

    for _ in range(4):
        threading.Thread(target=work, args=[os.open(os.devnull, os.O_WRONLY)], daemon=True).start()
    burn(0.03)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print("ok")
