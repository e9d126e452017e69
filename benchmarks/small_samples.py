"""The test F1 and the cost of `nnre train` on a different sample of train for each seed.

    python benchmarks/small_samples.py data/conll04 --documents 300 -o runs/300

The sample is all of the annotated data that a run gets. Other options go to `nnre train`. The
command is resumable: complete runs are not repeated.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

from accuracy import split_relation_free
from reporting import format_mean_and_stdev

from nnre_allennlp import Document, load
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.evaluation.summary import filter_by_score
from nnre_allennlp.formats import read_documents, write_documents

THRESHOLDS = (0, 0.4, 0.5, 0.6)


def write_training_inputs(arguments: argparse.Namespace, seed: int, raw: list[Document]) -> list:
    """Write the sample, and the remaining texts if they are used. Return their arguments."""
    documents = list(read_documents(arguments.data / "train.json"))
    sample = random.Random(seed).sample(documents, arguments.documents or len(documents))
    write_documents(sample, sample_path := arguments.output / f"train-{seed}.jsonl")
    if not arguments.with_unlabeled:
        return [sample_path]
    test_texts = {d.text for d in read_documents(arguments.data / "test.json")}
    records = ({"text": d.text} for d in documents + raw if d.text not in test_texts)
    raw_path = arguments.output / "unlabeled.jsonl"
    raw_path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return [sample_path, "--unlabeled", raw_path]


def measure_training(options: list) -> dict[str, float]:
    """Run `nnre train` with `options`, and return its CPU time and peak memory."""
    process = subprocess.Popen([shutil.which("nnre"), "train", *map(str, options)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("Training failed.")
    return {"CPU minutes": (usage.ru_utime + usage.ru_stime) / 60, "GB": usage.ru_maxrss / 2**20}


def evaluate_run(run: Path, data: Path, relation_free: list[Document]) -> dict[str, float]:
    """Return test F1 and the rate of false relations in percent, at several thresholds."""
    model = load(run, overrides={"model.threshold": 0})
    test = list(read_documents(data / "test.json"))
    predictions, free_predictions = list(model.pipe(test)), list(model.pipe(relation_free))
    results = {}
    for name, threshold in [("default", model.metrics["threshold"]), *((t, t) for t in THRESHOLDS)]:
        filtered = [filter_by_score(document, 0, threshold) for document in predictions]
        scores = Scores.of(zip(test, filtered, strict=True), model.layout.labels.symmetric)
        results["entity F1"] = 100 * scores.entities.total.f1
        results[f"relation F1 at {name}"] = 100 * scores.relations.total.f1
        if relation_free:
            count = sum(bool(filter_by_score(d, 0, threshold).relations) for d in free_predictions)
            results[f"false positive sentences at {name}"] = 100 * count / len(relation_free)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="a directory with train.json and test.json")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--documents", type=int, help="the sample size (default: all)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--relation-free", help="a corpus, for its sentences with no relation")
    parser.add_argument(
        "--with-unlabeled",
        action="store_true",
        help="pass the texts of train, and other relation-free sentences, as --unlabeled",
    )
    arguments, training_options = parser.parse_known_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    relation_free, raw = [], []
    if arguments.relation_free:
        relation_free, raw = split_relation_free(arguments.relation_free, arguments.data)

    rows = []
    for seed in arguments.seeds:
        run, results_path = (arguments.output / f"seed-{seed}{end}" for end in ("", ".json"))
        if not results_path.exists():
            inputs = write_training_inputs(arguments, seed, raw)
            cost = measure_training([*inputs, "-o", run, "--seed", seed, *training_options])
            results = cost | evaluate_run(run, arguments.data, relation_free)
            results_path.write_text(json.dumps(results))
        rows.append(json.loads(results_path.read_text()))
    for name in rows[0]:
        print(f"{name}: {format_mean_and_stdev([row[name] / 100 for row in rows])}")


if __name__ == "__main__":
    main()
