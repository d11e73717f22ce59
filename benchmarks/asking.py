"""How long `label --ask` takes to show the next row, on a real pseudo-terminal.

    python benchmarks/asking.py TABLE.csv [--answers 60]

The table has every row's label in `class`. It is timed without them, as a CSV and a workbook.
"""

import argparse
import os
import pty
import re
import subprocess
import time

import numpy as np
import pandas as pd
from harness import COMMAND, scratch


def waits(path, truth, answers):
    keyboard, screen = pty.openpty()
    command = [*COMMAND, "label", path, "--ask", str(answers + 1)]
    process = subprocess.Popen(command, stdin=screen, stdout=screen, stderr=screen)
    os.close(screen)
    for _ in range(answers + 1):
        start, shown = time.perf_counter(), b""
        while b"Class> " not in shown:
            shown += os.read(keyboard, 65536)
        yield time.perf_counter() - start
        row = int(re.search(rb"\] row (\d+)", shown)[1]) - 2
        os.write(keyboard, f"+{truth[row]}\n".encode())
    process.kill()
    process.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--answers", type=int, default=60)
    options = parser.parse_args()
    table = pd.read_csv(options.table)
    truth = table.pop("class")
    for name, save in {"text.csv": table.to_csv, "workbook.xlsx": table.to_excel}.items():
        save(scratch() / name, index=False)
        first, *later = waits(scratch() / name, truth, options.answers)
        print(
            f"{name}, {len(table):,} rows: the first row in {first:.2f} s, "
            f"the next in {np.median(later):.3f} s, and at worst {max(later):.3f} s"
        )


if __name__ == "__main__":
    main()
