"""The commands of the README. Importing AllenNLP is slow, so only two get their own process."""

import json
import os
import subprocess
import sys

import pytest

from nnre_allennlp.cli import main as nnre
from tests.support.small_models import (
    CONFIG,
    FIXTURES,
    ROOT,
    assert_same_records,
    format_overrides,
    read_records,
    read_sample_records,
    run_allennlp,
    write_records,
)


def run_python(*arguments, cwd=ROOT):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("ALLENNLP_")}
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**environment, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("corpus", ["test.jsonl", "tangled.jsonl"])
def test_evaluate_equals_predict_and_score(extractor_archive, corpus, tmp_path, capsys):
    """This model's table cannot hold much of tangled.jsonl, which has to count as missed."""
    gold, predicted, metrics = (
        FIXTURES / corpus,
        tmp_path / "predicted.jsonl",
        tmp_path / "metrics.json",
    )
    evaluation_predictions = tmp_path / "evaluated.jsonl"
    outputs = ["--output-file", metrics, "--predictions-output-file", evaluation_predictions]
    run_allennlp("evaluate", extractor_archive, gold, *outputs)
    table = capsys.readouterr().out
    run_allennlp("predict", extractor_archive, gold, "--output-file", predicted, "--silent")
    assert nnre(["score", str(gold), str(predicted), "--json"]) == 0

    scored, evaluated = json.loads(capsys.readouterr().out), json.loads(metrics.read_text())
    assert evaluated == {name: scored[name] for name in evaluated}
    assert 0 < evaluated["relation_f1"] < 1
    assert f"{100 * evaluated['relation_f1']:.1f}" in table
    assert_same_records(read_records(evaluation_predictions), read_records(predicted))


def test_predict_output_is_readable_as_gold(extractor_archive, tmp_path):
    predicted, metrics = tmp_path / "predicted.jsonl", tmp_path / "metrics.json"
    flags = ["--output-file", predicted, "--silent", "--batch-size", 3, "--use-dataset-reader"]
    run_allennlp("predict", extractor_archive, FIXTURES / "unseen.jsonl", *flags)
    run_allennlp("evaluate", extractor_archive, predicted, "--output-file", metrics)
    evaluated = json.loads(metrics.read_text())
    assert (evaluated["entity_f1"], evaluated["relation_f1"]) == (1, 1)


def test_predict_outside_the_checkout_writes_a_line_for_each_line(extractor_archive, tmp_path):
    lines = ['{"id": 1, "text": "Zoë 🎉"}', "", "not JSON", '{"id": 3}', '{"id": 4, "text": ""}']
    (tmp_path / "texts.jsonl").write_text("\n".join(lines), encoding="utf-8-sig")
    arguments = ["predict", extractor_archive, "texts.jsonl", "--output-file", "predicted.jsonl"]
    flags = ["--batch-size", 3, "--silent", "--include-package", "nnre_allennlp"]
    result = run_python("-m", "allennlp", *arguments, *flags, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    predicted = read_records(tmp_path / "predicted.jsonl")
    assert [record.get("id") for record in predicted] == [1, None, 3, 4]
    assert [record.get("text") for record in predicted] == ["Zoë 🎉", None, None, ""]
    assert ["error" in record for record in predicted] == [False, True, True, False]
    assert result.stderr.count("Could not use the line") == 2
    assert " INFO " not in result.stderr


def test_train_reports_invalid_file_without_traceback(tmp_path):
    first, second = read_sample_records(2)
    second["relations"][0]["tail"] = 99
    corpus = write_records(tmp_path / "train.jsonl", [first, second])
    arguments = ["train", CONFIG, "-s", tmp_path / "run", "-o", format_overrides(corpus)]
    result = run_python("-m", "allennlp", *arguments)
    assert result.returncode == 1
    assert f"{corpus}, line 2: " in result.stderr
    assert "99" in result.stderr.partition("line 2: ")[2]
    assert "Traceback" not in result.stdout + result.stderr
    assert "Epoch" not in result.stdout


@pytest.mark.parametrize("module", ["plugin", "models.table_filling"])
def test_import_without_allennlp_reports_install_command(module):
    result = run_python("-S", "-c", f"import nnre_allennlp.{module}")  # -S hides installed packages
    assert result.returncode == 1
    assert "pip install --no-deps allennlp==2.10.1" in result.stderr
