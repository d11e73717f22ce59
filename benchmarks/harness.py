"""What the benchmarks share: timing, peak memory, the large data set and the printed table."""

import gzip
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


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


def measure_process(*command, repeats=1):
    """Seconds, peak gigabytes and exit status of a whole command."""
    # A small parent, since a child's peak starts from the size of the process that forked it.
    parent = (
        "import resource, subprocess as s, sys, time; start = time.perf_counter();"
        "status = s.call(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL);"
        "print(time.perf_counter() - start,"
        " resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9, status)"
    )
    arguments = [sys.executable, "-c", parent, *map(str, command)]
    return min(
        tuple(map(float, subprocess.check_output(arguments).split())) for _ in range(repeats)
    )


def fashion_mnist():
    """70,000 × 784 raw pixels and their classes, from Debian's `dataset-fashion-mnist`."""

    def read(kind, header):
        files = [FASHION_MNIST / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
        raw = b"".join(gzip.decompress(file.read_bytes())[header:] for file in files)
        return np.frombuffer(raw, np.uint8)

    pixels = read("images-idx3", 16).reshape(-1, 784)
    return pixels.astype(float), read("labels-idx1", 8).astype(int)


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
