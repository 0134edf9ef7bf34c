"""Timing, memory and the table that every benchmark prints."""

import statistics
import subprocess
import sys
import time

from tests.driver import COMMAND

_MEASURED = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
sys.exit(code)
"""


def seconds(work):
    time.sleep(0.15)  # let the last contestant's spinning threads fall asleep
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(*contestants, rounds=7):
    """Each one's median time, taking turns so that all meet the same machine."""
    times = [[seconds(work) for work in contestants] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*times, strict=True)]


def command(*words):
    """Run `mnist-express`, and return its time in seconds and its peak memory in MB."""
    start = time.perf_counter()
    # A small process in between, since a child's peak starts from its parent's size.
    peak = subprocess.check_output([sys.executable, "-c", _MEASURED, COMMAND, *map(str, words)])
    return time.perf_counter() - start, int(peak) / 1e6


def report(what, measured, target="", met=None):
    verdict = {None: "", True: "met", False: "MISSED"}[None if met is None else bool(met)]
    print(f"{what:<58} {measured:<42} {target:<14} {verdict}", flush=True)


def report_speedup(what, ours, theirs, target=None):
    measured = f"{theirs / ours:.2f}x ({1000 * ours:,.1f} ms, peer {1000 * theirs:,.1f} ms)"
    report(what, measured, f">= {target}x" if target else "", target and theirs / ours >= target)


def report_at_most(what, value, limit, form):
    report(what, format(value, form), f"<= {limit:{form}}", value <= limit)
