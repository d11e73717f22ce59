"""What the benchmarks share: timing, peak memory, the large data set and the printed table."""

import atexit
import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
COMMAND = (sys.executable, "-m", "llgc_repro")


def shrunk(rows):
    """`rows`, unless `speed.py --shrink` asks for fewer."""
    return rows // int(os.environ.get("SHRINK", 1))


@cache
def scratch():
    """A folder that lasts as long as this process."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def best_time(work, repeats=3):
    """The shortest of `repeats` runs, in seconds, and the last result. Warm `work` up first."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_gigabytes():
    """This process's peak resident memory since the last call (Linux)."""
    status = Path("/proc/self/status").read_text()
    Path("/proc/self/clear_refs").write_text("5")
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9


def measure(work, repeats=3):
    """Seconds, peak gigabytes of the whole process meanwhile, and the result."""
    peak_gigabytes()
    seconds, result = best_time(work, repeats)
    return seconds, peak_gigabytes(), result


def measure_process(*command, repeats=1, status=0):
    """Seconds and peak gigabytes of a whole command, which must end with `status`."""
    # A small parent, since a child's peak starts from the size of the process that forked it.
    parent = (
        "import resource, subprocess as s, sys, time; start = time.perf_counter();"
        "status = s.call(sys.argv[1:], stdout=s.DEVNULL);"
        "print(time.perf_counter() - start,"
        " resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9); exit(status)"
    )
    arguments, runs = [sys.executable, "-c", parent, *map(str, command)], []
    for _ in range(repeats):
        run = subprocess.run(arguments, capture_output=True, text=True)
        if run.returncode != status:
            raise RuntimeError(f"{command} ended with {run.returncode}: {run.stderr}")
        runs.append(tuple(map(float, run.stdout.split())))
    return min(runs)


def fashion_mnist():
    """70,000 × 784 raw pixels and their classes, from Debian's `dataset-fashion-mnist`."""

    def read(kind, header):
        files = [FASHION_MNIST / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
        raw = b"".join(gzip.decompress(file.read_bytes())[header:] for file in files)
        return np.frombuffer(raw, np.uint8)

    pixels = read("images-idx3", 16).reshape(-1, 784)
    rows = shrunk(len(pixels))
    return pixels[:rows].astype(float), read("labels-idx1", 8)[:rows].astype(int)


def times_as_long(ours, theirs):
    return f"{ours[0] / theirs[0]:.1f} times as long"


def print_header():
    print(
        "| Job | Against | Ours | Theirs | Speed-up | Target | Quality | Peak GB, ours / theirs |"
    )
    print("|---|---|--:|--:|--:|--:|---|--:|")


def print_row(job, peer, ours, theirs, target, quality):
    """`ours` and `theirs` each start with seconds and peak gigabytes."""
    times = f"{ours[0]:.3g} s | {theirs[0]:.3g} s | {theirs[0] / ours[0]:.3g}×"
    memory = f"{ours[1]:.2f} / {theirs[1]:.2f}"
    print(f"| {job} | {peer} | {times} | {target} | {quality} | {memory} |", flush=True)
