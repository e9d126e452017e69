"""A recipe's F1 and calibration over several seeds: with the epoch selected on dev.

    python benchmarks/accuracy.py lstm data/conll04 -o runs/lstm

The command is resumable: complete runs are only scored.
"""

import argparse
import json
import random
import subprocess
import sys
from pathlib import Path

from allennlp.models.archival import load_archive
from reporting import format_mean_and_stdev

import nnre_allennlp.plugin  # noqa: F401
from nnre_allennlp.common.document import Document
from nnre_allennlp.evaluation.calibration import compute_calibration_error, get_relation_outcomes
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.formats import read_documents, write_documents
from nnre_allennlp.models.extractor import Extractor
from nnre_allennlp.recipes.catalog import RECIPE_DIRECTORY, list_recipes

RELATION_FREE_SAMPLE_SIZE = 500


def split_relation_free(corpus: str, data: Path) -> tuple[list[Document], list[Document]]:
    """Return disjoint evaluation and training samples of `corpus`'s relation-free sentences."""
    sentences = [document for document in read_documents(corpus) if not document.relations]
    evaluation_sample = random.Random(0).sample(sentences, RELATION_FREE_SAMPLE_SIZE)
    held_out = [
        *evaluation_sample,
        *read_documents(data / "dev.json"),
        *read_documents(data / "test.json"),
    ]
    texts = {document.text for document in held_out}
    candidates = [document for document in sentences if document.text not in texts]
    return evaluation_sample, random.Random(0).sample(candidates, len(sentences) // 5)


def prepare_training_file(
    data: Path, count: int | None, extra_documents: list[Document], seed: int, output: Path
) -> Path:
    """Return a file of `count` training documents, sampled with `seed`, plus `extra_documents`."""
    if count is None and not extra_documents:
        return data / "train.json"
    documents = list(read_documents(data / "train.json"))
    documents = random.Random(seed).sample(documents, count) if count else documents
    write_documents(documents + extra_documents, path := output / f"train-{seed}.jsonl")
    return path


def train_recipe(recipe: str, overrides: dict, seed: int, directory: Path) -> Path:
    completion_marker = directory / "finished"  # an interrupted run has an archive too
    if not completion_marker.exists():
        seeds = dict.fromkeys(("random_seed", "numpy_seed", "pytorch_seed"), seed)
        mode_flag = "--recover" if any(directory.glob("model_state_*")) else "--force"
        command = [
            sys.executable,
            "-m",
            "allennlp",
            "train",
            RECIPE_DIRECTORY / f"{recipe}.jsonnet",
            mode_flag,
        ]
        options = ["-s", directory, "-o", json.dumps(overrides | seeds)]
        subprocess.run([*command, *options, "--include-package", "nnre_allennlp"], check=True)
        completion_marker.touch()
    return directory / "model.tar.gz"


def evaluate_model(model: Extractor, data: Path, relation_free: list[Document]) -> dict[str, float]:
    results, symmetric = {}, model.layout.labels.symmetric
    for split in ("dev", "test"):
        gold = list(read_documents(data / f"{split}.json"))
        pairs = list(zip(gold, model.extract(gold), strict=True))
        metrics = Scores.of(pairs, symmetric).metrics()
        results[f"{split} entity F1"] = metrics["entity_f1"]
        results[f"{split} relation F1"] = metrics["relation_f1"]
    outcomes = list(get_relation_outcomes(pairs, symmetric))
    results["test relations' calibration error"] = compute_calibration_error(outcomes)

    if relation_free:
        predictions = model.extract(relation_free)
        for threshold in (0, 0.5, 0.8):
            count = sum(
                any(r.score >= threshold for r in document.relations) for document in predictions
            )
            results[f"sentences with a false positive at threshold {threshold}"] = count / len(
                predictions
            )
    return results


def check_experiment_settings(arguments: argparse.Namespace) -> None:
    """Exit if the output directory contains runs that were trained with other settings."""
    names = ("recipe", "data", "training", "documents", "add_relation_free")
    settings = json.dumps({name: vars(arguments)[name] for name in names}, default=str)
    settings_path = arguments.output / "settings.json"
    if settings_path.exists() and settings_path.read_text() != settings:
        sys.exit(
            f"{arguments.output} contains runs of {settings_path.read_text()}. Choose another -o."
        )
    arguments.output.mkdir(parents=True, exist_ok=True)
    settings_path.write_text(settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=list_recipes())
    parser.add_argument(
        "data", type=Path, help="a directory with train.json, dev.json and test.json"
    )
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--training", type=json.loads, default={}, help="overrides, as JSON")
    parser.add_argument("--prediction", type=json.loads, default={}, help="overrides, as JSON")
    parser.add_argument("--relation-free", help="a corpus, for its sentences with no relation")
    parser.add_argument("--add-relation-free", action="store_true", help="train on 20%% of them")
    parser.add_argument("--documents", type=int, help="the training sample size")
    parser.add_argument("--cuda-device", type=int, default=-1, help="the GPU for evaluation")
    arguments = parser.parse_args()
    if arguments.add_relation_free and not arguments.relation_free:
        parser.error("--add-relation-free needs --relation-free")

    data, output = arguments.data, arguments.output
    check_experiment_settings(arguments)
    relation_free, training_sample = [], []
    if arguments.relation_free:
        relation_free, training_sample = split_relation_free(arguments.relation_free, data)
    extra_documents = training_sample if arguments.add_relation_free else []

    runs = []
    for seed in arguments.seeds:
        overrides = arguments.training | {
            "train_data_path": str(
                prepare_training_file(data, arguments.documents, extra_documents, seed, output)
            ),
            "validation_data_path": str(data / "dev.json"),
        }
        archive = train_recipe(arguments.recipe, overrides, seed, output / f"seed-{seed}")
        model = load_archive(archive, arguments.cuda_device, arguments.prediction).model.eval()
        runs.append(evaluate_model(model, data, relation_free))
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(
            f"{name}: {format_mean_and_stdev(values)}",
            *(f"{100 * value:.1f}" for value in values),
            sep="\t",
        )


if __name__ == "__main__":
    main()
