"""The CPU time of each batch command on samples of a corpus, as a ratio to parsing their JSON.

    python benchmarks/commands.py data/re-docred/dev.json.gz --documents 10 250

Models are perceptrons, so that the commands' own costs are not hidden by an encoder's. The baseline
is a new Python process that imports the command's libraries and parses the sample's records.
"""

import argparse
import random
import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting import print_heading, print_row
from startup import time_command

from nnre_allennlp.formats import read_documents, write_documents

MODEL_COMMANDS = (
    "stats {0}/gold.jsonl",
    "init {0}/gold.jsonl -o {0}/config.jsonnet --recipe perceptron",
    "train {0}/gold.jsonl -o {0}/run --recipe perceptron",
    "cross-validate {0}/gold.jsonl --recipe perceptron --folds 2",
    "predict {0}/run {0}/gold.jsonl -o {0}/predictions.jsonl",
    "select {0}/run {0}/raw.jsonl -n 20 -o {0}/next.jsonl",
)
RECORD_COMMANDS = (
    "convert {0}/gold.jsonl -o {0}/tasks.json --to label-studio",
    "score {0}/gold.jsonl {0}/predictions.jsonl",
    "compare {0}/gold.jsonl {0}/predictions.jsonl {0}/gold.jsonl",
    "view {0}/predictions.jsonl --gold {0}/gold.jsonl -o {0}/errors.html",
    "facts {0}/predictions.jsonl -o {0}/facts.xlsx",
)
SYNTAX_COMMAND = "dump-syntax {1} {0}/gold.jsonl -o {0}/states.h5"
BASELINE = "import json, sys, {}; list(map(json.loads, open(sys.argv[1], 'rb')))"


def measure_commands(directory: Path, parser: str | None) -> dict[str, tuple[float, float]]:
    """Return each command's CPU seconds and ratio, for gold.jsonl and raw.jsonl in `directory`."""
    model_commands = MODEL_COMMANDS + (SYNTAX_COMMAND,) * (parser is not None)
    values = [shlex.quote(str(value)) for value in (directory, parser)]
    results = {}
    for libraries, commands in ("torch, spacy", model_commands), ("numpy", RECORD_COMMANDS):
        program = BASELINE.format(libraries)
        _, baseline = time_command([sys.executable, "-c", program, directory / "gold.jsonl"], {})
        for command in commands:
            arguments = shlex.split(command.format(*values))
            _, seconds = time_command([Path(sys.executable).with_name("nnre"), *arguments], {})
            results[arguments[0]] = seconds, seconds / baseline
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="annotated documents: twice as many as the largest sample")
    parser.add_argument("--documents", type=int, nargs="+", required=True, help="sample sizes")
    parser.add_argument("--parser", help="a parser for dump-syntax")
    arguments = parser.parse_args()
    documents = list(read_documents(arguments.corpus))
    if len(documents) < 2 * max(arguments.documents):
        parser.error(f"--documents must be at most {len(documents) // 2}, half of the corpus.")

    columns = []
    for count in arguments.documents:
        sample = random.Random(0).sample(documents, 2 * count)
        with TemporaryDirectory() as name:
            write_documents(sample[:count], Path(name, "gold.jsonl"))
            write_documents(sample[count:], Path(name, "raw.jsonl"))
            columns.append(measure_commands(Path(name), arguments.parser))
    print_heading("command", *(f"{count:,} documents" for count in arguments.documents))
    for command in columns[0]:
        print_row(command, *("{:.1f} s, {:.1f}".format(*column[command]) for column in columns))


if __name__ == "__main__":
    main()
