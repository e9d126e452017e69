"""The paper's tables 3 to 5 on a development set, and its figures 6 and 7.

    python benchmarks/ablations.py data/conll04 --parser runs/parser/model.tar.gz -o runs/ablations

The command is resumable. When all runs are complete, it only times the models and prints the table.
"""

import argparse
from pathlib import Path

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import prepare_environment
from allennlp.models import Model
from analysis_plots import plot_analyses
from reporting import format_mean_and_stdev, print_heading, print_row
from timing import measure_bilstm_rate, measure_rate

import nnre_allennlp.plugin  # noqa: F401
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.evaluation.significance import compare
from nnre_allennlp.formats import read_documents, write_documents

CONFIG = Path(__file__).parents[1] / "training_config" / "paper_tuned.jsonnet"
BASELINE = "local"
SYNTAX = "local, biaffine syntax"
GLOBAL = "global, beam 5"


def build_variants(arguments: argparse.Namespace) -> dict[str, dict]:
    """Return overrides by variant. The baseline has vectors and parser tags, but no states."""
    baseline = {
        "train_data_path": str(arguments.data / "train.json"),
        "validation_data_path": str(arguments.data / "dev.json"),
        "model.embedder.vectors.source": arguments.pipeline,
        "model.syntax.source": arguments.parser,
        "model.adversarial_norm": 0,
        "model.beam_size": 1,
        "trainer.num_epochs": arguments.epochs,
        "trainer.stages": {"entities": 1, "local": 7},
        "trainer.optimizer.lr": 3e-3,
        "trainer.checkpointer": None,
        "trainer.callbacks": [],
    }
    no_syntax = {"model.syntax.encoder": None}
    global_stages = {"trainer.stages": {"entities": 1, "local": 4, "global": 3}}
    tree_lstm = no_syntax | {"model.tree_encoder": {"type": "tree_lstm", "dropout": 0.3}}
    stacking = {
        "model.syntax.source": {"type": "parser", "archive": arguments.parser, "trainable": True},
        "trainer.optimizer.parameter_groups": [[["stacked_encoder"], {"lr": 3e-4}]],
    }
    differences = {
        BASELINE: no_syntax,
        SYNTAX: {},
        GLOBAL: no_syntax | global_stages | {"model.beam_size": 5},
        "local, no characters": no_syntax | {"model.embedder.character_dim": 0},
        "local, no entity segments": no_syntax | {"model.entity_scorer.use_segments": False},
        "local, scheduled sampling": no_syntax | {"model.scheduled_sampling": 0.3},
        "global, beam 1": no_syntax | global_stages,
        "global, beam 3": no_syntax | global_stages | {"model.beam_size": 3},
        "local, spaCy syntax": {"model.syntax.source": arguments.pipeline},
        "local, tree LSTM": tree_lstm,
        "local, stacked biaffine syntax": stacking,
        "global, beam 5, biaffine syntax": global_stages | {"model.beam_size": 5},
        "global, beam 5, tree LSTM": tree_lstm | global_stages | {"model.beam_size": 5},
    }
    return {name: baseline | difference for name, difference in differences.items()}


def train_model(overrides: dict, seed: int, directory: Path) -> Model:
    """Train as `allennlp train` does, without writing an archive."""
    seeds = {"random_seed": seed, "numpy_seed": seed, "pytorch_seed": seed}
    params = Params.from_file(CONFIG, overrides | seeds)
    for key in ("evaluation", "include_in_archive"):
        params.pop(key)
    prepare_environment(params)
    directory.mkdir(parents=True, exist_ok=True)
    run = TrainModel.from_params(params, serialization_dir=str(directory), local_rank=0)
    run.run()
    return run.model.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a directory with train.json and dev.json")
    parser.add_argument("--parser", required=True, help="an archive trained with parser.jsonnet")
    parser.add_argument("--pipeline", default="en_core_web_lg", help="for vectors and syntax")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--epochs", type=int, default=8)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    dev = list(read_documents(arguments.data / "dev.json"))
    variant_overrides = build_variants(arguments)
    directories = {
        name: arguments.output / name.replace(",", "").replace(" ", "-")
        for name in variant_overrides
    }

    runs: dict[str, list] = {name: [] for name in variant_overrides}
    for seed in arguments.seeds:
        for name, overrides in variant_overrides.items():
            predictions = directories[name] / f"dev-{seed}.jsonl"
            if not predictions.exists():
                write_documents(
                    train_model(overrides, seed, directories[name]).extract(dev), predictions
                )
            runs[name].append(list(zip(dev, read_documents(predictions), strict=True)))
    pooled = {name: [pair for pairs in by_seed for pair in pairs] for name, by_seed in runs.items()}
    plot_analyses(pooled, (BASELINE, GLOBAL), (BASELINE, SYNTAX), arguments.output / "analyses.png")

    print_heading("model", "entity F1", "relation F1", "p by seed", "sentences/s", "BiLSTM ratio")
    for name, overrides in variant_overrides.items():
        metrics = [Scores.of(pairs).metrics() for pairs in runs[name]]
        row = [
            name,
            *(
                format_mean_and_stdev([run_metrics[key] for run_metrics in metrics])
                for key in ("entity_f1", "relation_f1")
            ),
        ]
        tests = [
            compare(a, b)["relations"] for a, b in zip(runs[BASELINE], runs[name], strict=True)
        ]
        row.append("" if name == BASELINE else ", ".join(f"{test.t_test_p:.2f}" for test in tests))

        model = Model.load(Params.from_file(CONFIG, overrides), directories[name]).eval()
        model_rate = max(
            measure_rate(lambda model=model: model.extract(dev), len(dev)) for _ in range(3)
        )
        baseline_rate = measure_bilstm_rate([len(document.tokens) for document in dev])
        print_row(*row, f"{model_rate:,.0f}", f"1/{baseline_rate / model_rate:.1f}")


if __name__ == "__main__":
    main()
