"""Print the table of docs/speed.md. Each ratio comes from timing both sides in this one run."""

import argparse

import graphs
import processes
import solves
from harness import print_header

from llgc_repro.experiment.environment import hardware

PARTS = {"graphs": graphs, "solves": solves, "processes": processes}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="Fashion-MNIST and a million rows")
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    print(hardware(), end="\n\n")
    print_header()
    for part in [PARTS[options.only]] if options.only else PARTS.values():
        (part.large if options.large else part.small)()
