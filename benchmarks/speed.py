"""Print rows of docs/speed.md. Each ratio comes from timing both sides in this one run."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from harness import print_header

from llgc_repro.experiment.jobs import hardware

# Each job's module and function. The jobs of `LARGE` need Fashion-MNIST or a million rows.
SMALL = {
    "l1": "graphs:l1_against_highs",
    "l0": "graphs:l0_against_omp",
    "spams": "graphs:l1_against_spams",
    "local": "graphs:local_against_scipy",
    "widths": "graphs:awkward_widths",
    "splits": "solves:splits_on_small_graphs",
    "digits": "fits:digits",
    "predict": "fits:one_new_row",
    "sparse-text": "fits:sparse_text",
    "paper": "runs:paper",
    "own-table": "runs:own_table",
    "first-run": "runs:first_run",
    "start-up": "runs:start_up",
    "label-small": "labelling:small_numeric",
    "label-mixed": "labelling:mixed",
    "label-long": "labelling:long_mixed",
    "label-workbook": "labelling:workbook",
    "label-text": "labelling:text",
    "label-wide": "labelling:wide",
    "label-classes": "labelling:many_classes",
}
LARGE = {
    "fashion-fit": "fits:fashion",
    "fashion-knn": "graphs:knn_against_graphlearning",
    "fashion-l0": "graphs:l0_kmeans_against_products",
    "fashion-splits": "solves:splits_on_fashion",
    "million-knn": "graphs:knn_against_a_tenth",
    "million-label": "labelling:million",
}
HELD_TO_AVX2 = {
    "FAISS_SIMD_LEVEL": "AVX2",
    "FAISS_OPT_LEVEL": "AVX2",  # for releases that hold one build for each level
    "OPENBLAS_CORETYPE": "Haswell",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
CALL = "import pkgutil, sys; pkgutil.resolve_name(sys.argv[1])(*sys.argv[2:])"


def main():
    jobs = SMALL | LARGE
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Jobs: {', '.join(jobs)}.")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="by default, all the small ones")
    parser.add_argument("--large", action="store_true", help="Fashion-MNIST and a million rows")
    parser.add_argument("--tables", type=Path, help="`label` each CSV in this folder, by `class`")
    parser.add_argument("--avx2", action="store_true", help="for faiss, BLAS, NumPy and Numba")
    parser.add_argument("--shrink", default="1", help="divide the rows by this, to try the scripts")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(jobs):
        parser.error(f"unknown jobs: {', '.join(sorted(unknown))}")

    calls = [[jobs[name]] for name in [*options.jobs, *(LARGE if options.large else [])]]
    if options.tables:
        calls.append(["labelling:folder_of_tables", options.tables.resolve()])
    environment = os.environ | {"SHRINK": options.shrink} | (HELD_TO_AVX2 if options.avx2 else {})
    print(hardware() + (", held to AVX2" if options.avx2 else ""), end="\n\n")
    print_header()
    sys.stdout.flush()
    # A process for each, so that no job's peak memory holds another's data.
    statuses = [
        subprocess.call(
            [sys.executable, "-c", CALL, *call], cwd=Path(__file__).parent, env=environment
        )
        for call in calls or [[place] for place in SMALL.values()]
    ]
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()
