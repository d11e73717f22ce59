"""Other people's machines: memory limits, damaged caches, no home folder and an unseen BLAS."""

import ast
import os
import re
import subprocess
import sys
import threading
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from llgc_repro.support import compiled, limits, progress, threads
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import atomic
from llgc_repro.support.limits import require_memory

ROOT = Path(__file__).parents[2]
GB = 10**9
KERNEL = "from llgc_repro.support.compiled import jit\n@jit\ndef triple(x): return 3 * x\n"
V1 = {"memory.limit_in_bytes": GB, "memory.usage_in_bytes": GB // 2}
V2 = {"memory.max": GB, "memory.current": GB // 2}


@pytest.mark.parametrize(
    ("membership", "groups"),
    [
        ("0::/", {"": V2}),
        ("0::/job/step", {"job": V2, "job/step": V2 | {"memory.max": "max"}}),
        ("5:cpu:/other\n4:memory:/job\n0::/", {"memory/job": V1}),
        ("4:hugetlb,memory:/docker/unseen", {"memory": V1}),
    ],
)
def test_a_cgroups_limit_is_respected(membership, groups, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "MEMBERSHIPS", tmp_path / "cgroup")
    limits.MEMBERSHIPS.write_text(membership)
    for group, files in groups.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        for name, value in (files | {"memory.stat": f"anon 5\ninactive_file {GB // 10}"}).items():
            (tmp_path / group / name).write_text(f"{value}\n")
    require_memory(0.59 * GB, "this", "")
    with pytest.raises(InputError, match=r"0.6 GB is free under the limit of this container"):
        require_memory(0.61 * GB, "this", "")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these")
@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_ulimit_is_respected(flag):
    script = (
        "from llgc_repro.support.limits import require_memory as r;r(3e8, 'a', ''); r(6e8, 'b', '')"
    )
    command = ["sh", "-c", f'ulimit {flag} 500000; "$0" -c "$1"', sys.executable, script]
    errors = subprocess.run(command, capture_output=True, text=True).stderr
    assert re.search(r"b needs about 0.6 GB of memory, and 0.\d GB is free under `ulimit`", errors)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it")
def test_a_ulimit_too_low_for_the_libraries_is_refused(tmp_path):
    command = ["sh", "-c", 'ulimit -v 400000; "$0" -m llgc_repro run iris', sys.executable]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 2
    assert "`ulimit -v` allows 0.41 GB" in run.stderr


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Load a kernel afresh, as a new process would, and tell whether it had to be compiled."""
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    (tmp_path / "kernel.py").write_text(KERNEL)
    monkeypatch.syspath_prepend(tmp_path)

    def load(expected=6):
        notices = []
        monkeypatch.setattr(progress, "notify_once", notices.append)
        monkeypatch.delitem(sys.modules, "kernel", raising=False)
        assert import_module("kernel").triple(2) == expected
        return compiled.NOTICE in notices

    return load


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi"])
@pytest.mark.parametrize("kept", [0, -99])
def test_a_cache_that_was_cut_short_costs_one_recompile(kept, pattern, compiles, tmp_path):
    assert compiles() and not compiles()
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[:kept])
    assert compiles() and not compiles()


def test_a_cache_that_cannot_be_written_costs_a_recompile(compiles, tmp_path):
    compiles()
    (path,) = tmp_path.rglob("*.nbc")
    path.unlink()
    path.mkdir()
    assert compiles() and compiles()


def test_a_changed_source_is_recompiled(compiles, tmp_path):
    compiles()
    (tmp_path / "kernel.py").write_text(KERNEL.replace("3", "30"))
    assert compiles(expected=60)


def test_compiling_is_announced_and_needs_no_home_or_cache_folder(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "__pycache__").touch()
    script = (
        "from llgc_repro.support import progress; progress.prints_notices = True\n"
        "import kernel; print(kernel.triple(2), kernel.triple(0.5))"
    )
    unwritable = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "kernel.py"))
    environment = os.environ | unwritable | {"NUMBA_CACHE_DIR": ""}
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (run.stdout, run.stderr) == ("6 1.5\n", f"{compiled.NOTICE}\n")
    assert len(list(tmp_path.iterdir())) == 2


def test_an_interrupt_inside_a_callback_from_c_is_not_lost():
    script = (
        "import ctypes, signal, time; from llgc_repro import cli\n"
        "callback = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "cli.app = lambda **_: [callback(), [time.sleep(0.01) for _ in range(999)]]\n"
        "try: cli.main()\nexcept KeyboardInterrupt: print('stopped')"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("stopped\n", "")


def test_our_loops_use_every_core_where_no_blas_is_seen(monkeypatch):
    nothing = threads._blas().select(user_api="none")
    monkeypatch.setattr(threads, "_blas", lambda: nothing)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    all_three = threading.Barrier(3, timeout=30)
    found = threads.in_threads(lambda _: (all_three.wait(), threads.thread_count()), range(3))
    assert sorted(found) == [(0, 1), (1, 1), (2, 1)]
    with threads.limit_threads(2):
        assert threads.thread_count() == 2
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.thread_count() == 1


def test_limits_that_overlap_in_two_threads_leave_blas_as_it_was():
    script = """
from concurrent.futures import ThreadPoolExecutor
from llgc_repro.support.threads import limit_threads, thread_count
before = thread_count()
callers = [(ThreadPoolExecutor(1), limit_threads(1)) for _ in range(2)]
for thread, limit in callers:
    thread.submit(limit.__enter__).result()
for thread, limit in callers:
    thread.submit(limit.__exit__, None, None, None).result()
print(before, thread_count())
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    counts = subprocess.check_output([sys.executable, "-c", script], env=environment).split()
    assert counts[0] == counts[1]


def test_a_replaced_file_keeps_its_group_and_a_copy_takes_its_inputs(tmp_path):
    groups = {*os.getgroups(), *([12345] if os.geteuid() == 0 else [])} - {os.getegid()}
    if not groups:
        pytest.skip("needs a second group")
    private, copy = tmp_path / "private", tmp_path / "copy"
    private.touch(0o640)
    os.chown(private, -1, group := min(groups))
    for path, like in ((copy, private), (private, None)):
        with atomic(path, like) as scratch:
            scratch.write_text("new")
        assert (path.stat().st_gid, path.stat().st_mode & 0o777) == (group, 0o640)


def distribution(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_dependencies_are_what_the_package_imports_and_are_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = {
        name: set(map(distribution, listed)) - {"llgc-repro"}
        for name, listed in project["optional-dependencies"].items()
    }
    required = set(map(distribution, project["dependencies"]))
    optional = set().union(*(extras[name] for name in extras.keys() - {"test", "lint", "bench"}))
    modules = {name for path in ROOT.glob("llgc_repro/**/*.py") for name in imported_modules(path)}
    owners = packages_distributions()
    imported = {
        distribution(owners.get(name, [name])[0])
        for name in modules - sys.stdlib_module_names - {"llgc_repro"}
    }
    assert imported - optional == required
    pins = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    assert required.union(*extras.values()) <= {distribution(pin) for pin in pins if "==" in pin}
