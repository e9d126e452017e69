"""Throughput of each model through each prediction interface, on one thread.

    python benchmarks/interfaces.py data/ud-ewt -o runs/interfaces \\
        --model lstm runs/lstm/model.tar.gz 10500 --model base runs/base/model.tar.gz 600

One process reads one sentence, a warm-up of COUNT / 10 sentences, and then COUNT sentences. Its
output is monitored externally, so rates exclude start-up. Ray distributes groups of about 1,750
UD English sentences, so two workers need an even group count: a COUNT such as 3400 or 10500.
"""

import argparse
import gzip
import json
import random
import sys
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from interface_programs import BATCH_SIZE
from process_monitor import Command, monitor_command
from reporting import print_heading, print_row

from nnre_allennlp.common.batching import GROUP_CHARACTER_COUNT

BASELINE = "predictor"
RAY_WORKER_COUNTS = {"ray-1": 1, "ray-2": 2}
INTERFACES = ("allennlp", "nnre", "load", "spacy", *RAY_WORKER_COUNTS)
RAY_BUFFERED_GROUP_COUNT = 4


class Measurement(NamedTuple):
    startup_seconds: float
    sentences_per_second: float
    peak_megabytes: float


def read_sentences(treebank: Path) -> list[str]:
    """Return the shuffled sentence texts of the CoNLL-U files in the directory `treebank`."""
    sentences = []
    for path in sorted(treebank.glob("*.conllu*")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            sentences += [line[9:].strip() for line in file if line.startswith("# text = ")]
    if not sentences:
        raise SystemExit(f"{treebank} has no CoNLL-U file with `# text =` lines.")
    random.Random(0).shuffle(sentences)
    return sentences


def write_input(sections: list[list[str]], path: Path, buffered_group_count: int) -> list[range]:
    """Write `sections` to `path` and return their line ranges.

    Blank texts follow each section, so that every interface ends its batch and flushes its output.
    """
    texts, line_ranges = [], []
    padding = [" " * GROUP_CHARACTER_COUNT] * (1 + buffered_group_count)
    for section in sections:
        line_ranges.append(range(len(texts), len(texts) + len(section)))
        texts += section + padding
        texts += [""] * (-(len(texts) + len(padding)) % BATCH_SIZE) + padding
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return line_ranges


def build_command(interface: str, archive: str, input_path: Path, output_path: Path) -> Command:
    """Return the command that predicts `input_path` through `interface`."""
    arguments = ["predict", archive, input_path]
    if interface == "allennlp":
        arguments += ["--output-file", output_path, "--batch-size", str(BATCH_SIZE), "--silent"]
        return [sys.executable, "-m", "allennlp", *arguments, "--include-package", "nnre_allennlp"]
    if interface in RAY_WORKER_COUNTS:
        arguments += ["--ray", "--workers", str(RAY_WORKER_COUNTS[interface])]
    elif interface != "nnre":
        program = Path(__file__).with_name("interface_programs.py")
        return [sys.executable, program, interface, archive, input_path, output_path]
    return [Path(sys.executable).with_name("nnre"), *arguments, "-o", output_path, "--force"]


def measure_interface(
    interface: str,
    archive: str,
    sections: list[list[str]],
    directory: Path,
    is_single_threaded: bool = True,
) -> Measurement:
    """Time start-up on the first of `sections` and throughput on the last."""
    input_path, output_path = directory / "texts.jsonl", directory / "predictions.jsonl"
    buffered_group_count = RAY_BUFFERED_GROUP_COUNT if interface in RAY_WORKER_COUNTS else 0
    if RAY_WORKER_COUNTS.get(interface, 1) > 1:  # an idle worker would start the timed section
        sections = [sections[0], sections[-1]]
    lines = write_input(sections, input_path, buffered_group_count)[-1]
    command = build_command(interface, archive, input_path, output_path)
    timeline = monitor_command(
        command, output_path, directory / f"{interface}.log", is_single_threaded
    )
    start = timeline.find_sample(lines.start - buffered_group_count)
    end = timeline.find_sample(lines.stop)
    rate = len(lines) / (end.seconds - start.seconds)
    return Measurement(timeline.find_sample(1).seconds, rate, end.megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("treebank", type=Path, help="a directory of CoNLL-U files")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a working directory")
    parser.add_argument(
        "--model", nargs=3, action="append", required=True, metavar=("NAME", "ARCHIVE", "COUNT")
    )
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    arguments = parser.parse_args()
    for _, archive, count in arguments.model:
        if not Path(archive).is_file():
            parser.error(f"{archive} is not a file.")
        if not count.isdigit() or int(count) < 100:
            parser.error(f"COUNT must be at least 100, got {count}.")
    arguments.output.mkdir(parents=True, exist_ok=True)

    sentences = read_sentences(arguments.treebank)
    print_heading("model", "start-up, s", "peak MB", "sentences/s", *arguments.interfaces)
    for name, archive, count in arguments.model:
        texts = cycle(sentences)  # repeats as late as possible, since tokenizers cache
        sections = [list(islice(texts, size)) for size in (1, int(count) // 10, int(count))]
        baseline, *results = (
            measure_interface(interface, archive, sections, arguments.output)
            for interface in (BASELINE, *arguments.interfaces)
        )
        rate = baseline.sentences_per_second
        cells = f"{baseline.startup_seconds:.1f}", f"{baseline.peak_megabytes:,.0f}", f"{rate:,.0f}"
        print_row(name, *cells, *(f"{item.sentences_per_second / rate:.2f}" for item in results))


if __name__ == "__main__":
    main()
