"""Time to the first prediction, as a ratio to `python -c "import torch, spacy"`, on one thread.

    python benchmarks/startup.py runs/mine

Each round runs every program once, from start to exit. A first round is discarded: it fills the
archive cache and writes Python's bytecode.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from process_monitor import SINGLE_THREAD_ENVIRONMENT, Command
from reporting import print_heading, print_row

from nnre_allennlp.common.archive_cache import CACHE_VARIABLE

TEXT = "Ada Okoro works for Northwind in Oslo."
BASELINE = "import torch, spacy"


def time_command(command: Command, environment: dict[str, str]) -> tuple[float, float]:
    """Run `command` with the extra `environment`, and return its wall and CPU seconds."""
    start_times, start = os.times(), time.perf_counter()
    environment = os.environ | SINGLE_THREAD_ENVIRONMENT | environment
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(start_times[2:4])


def format_ratios(values: Sequence[float], baselines: Sequence[float]) -> str:
    """Return the median and range of the ratios of `values` to `baselines`."""
    ratios = [value / baseline for value, baseline in zip(values, baselines, strict=True)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("archive")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    with TemporaryDirectory() as directory:
        (input_path := Path(directory, "text.txt")).write_text(TEXT)
        program = f"import nnre_allennlp; nnre_allennlp.load({arguments.archive!r})({TEXT!r})"
        predict = [Path(sys.executable).with_name("nnre"), "predict", arguments.archive, input_path]
        predict += ["-o", Path(directory, "predictions.jsonl"), "--force"]
        commands = {
            BASELINE: ([sys.executable, "-c", BASELINE], {}),
            "nnre predict": (predict, {}),
            "load": ([sys.executable, "-c", program], {}),
            "nnre predict, uncached": (predict, {CACHE_VARIABLE: ""}),
        }
        _, *rounds = (
            {name: time_command(*command) for name, command in commands.items()}
            for _ in range(arguments.rounds + 1)
        )

    print_heading("program", "CPU s", "wall ratio", "CPU ratio")
    baseline_wall, baseline_cpu = zip(*(times[BASELINE] for times in rounds), strict=True)
    for name in commands:
        wall, cpu = zip(*(times[name] for times in rounds), strict=True)
        ratios = format_ratios(wall, baseline_wall), format_ratios(cpu, baseline_cpu)
        print_row(name, f"{statistics.median(cpu):.1f}", *ratios)


if __name__ == "__main__":
    main()
