"""The default thread count against one thread, on idle CPUs and beside one busy process.

    python benchmarks/threads.py runs/mine data/ud-ewt -o runs/threads

Run it on an idle machine. It pins itself to two CPUs. Rates exclude start-up.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import cycle, islice
from pathlib import Path

from interfaces import measure_interface, read_sentences
from reporting import print_heading, print_row

CPU_COUNT = 2


@contextmanager
def run_busy_process() -> Iterator[None]:
    """Keep one CPU busy within the block."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("archive")
    parser.add_argument("treebank", type=Path, help="a directory of CoNLL-U files")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a working directory")
    parser.add_argument("--count", type=int, default=800, help="the number of timed sentences")
    parser.add_argument("--interfaces", nargs="+", default=["nnre", "load"])
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CPU_COUNT])
    for name in ("OMP_NUM_THREADS", "OMP_WAIT_POLICY", "RAYON_NUM_THREADS"):
        os.environ.pop(name, None)

    texts = cycle(read_sentences(arguments.treebank))
    sections = [list(islice(texts, size)) for size in (1, arguments.count // 10, arguments.count)]
    print_heading("interface", "machine", "one thread, sentences/s", "default", "ratio")
    for interface in arguments.interfaces:
        for machine, create_load in (("idle", nullcontext), ("busy", run_busy_process)):
            with create_load():
                single_rate, default_rate = (
                    measure_interface(
                        interface, arguments.archive, sections, arguments.output, is_single_threaded
                    ).sentences_per_second
                    for is_single_threaded in (True, False)
                )
            rates = f"{single_rate:,.0f}", f"{default_rate:,.0f}"
            print_row(interface, machine, *rates, f"{default_rate / single_rate:.2f}")


if __name__ == "__main__":
    main()
