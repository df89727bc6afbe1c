"""Measure veriplan, and its peers, in one run. Prints Markdown tables.

Run it from the checkout, with veriplan installed:

    python benchmarks/run.py [SECTION ...]
"""

import argparse
import importlib
import multiprocessing
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SECTIONS = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))


def run(section):
    with tempfile.TemporaryDirectory() as scratch:
        importlib.import_module(f"bench_{section}").run(Path(scratch))


def main():
    parser = argparse.ArgumentParser(description="Measure veriplan, and its peers, in one run.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    for section in parser.parse_args().sections or SECTIONS:
        if section not in SECTIONS:
            parser.error(f"choose from {', '.join(SECTIONS)}")
        print(f"\n## {section}\n", flush=True)
        # A command's peak memory is at least its parent's, so no section may add to another's.
        process = multiprocessing.Process(target=run, args=(section,))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(process.exitcode)


if __name__ == "__main__":
    main()
