import json
import shutil
from pathlib import Path

import pytest

from nnre_allennlp import InputError
from tests.support.small_models import FIXTURES, read_sample_records, run_allennlp, write_records

OUTPUT_OPTIONS = [
    ("predict", "--output-file"),
    ("evaluate", "--output-file"),
    ("evaluate", "--predictions-output-file"),
]


@pytest.mark.parametrize(("command", "option"), OUTPUT_OPTIONS)
@pytest.mark.parametrize("output_name", ["a1.txt", "a1.ann", "link", "model.tar.gz"])
def test_commands_reject_input_as_output(command, option, output_name, extractor_archive, tmp_path):
    shutil.copytree(FIXTURES / "formats" / "brat", tmp_path, dirs_exist_ok=True)
    archive = shutil.copy(extractor_archive, tmp_path)
    (tmp_path / "link").symlink_to(tmp_path / "a1.txt")
    contents = (tmp_path / output_name).read_bytes()
    with pytest.raises(InputError, match="input"):
        run_allennlp(command, archive, tmp_path / "a1.txt", option, tmp_path / output_name)
    assert (tmp_path / output_name).read_bytes() == contents


def test_evaluate_writes_nan_as_null(extractor_archive, tmp_path):
    gold = write_records(
        tmp_path / "gold.jsonl", [read_sample_records(1)[0] | {"weight": float("nan")}]
    )
    output_path = tmp_path / "predictions.jsonl"
    run_allennlp("evaluate", extractor_archive, gold, "--predictions-output-file", output_path)
    assert json.loads(output_path.read_text())["weight"] is None


@pytest.mark.parametrize(("command", "flag"), OUTPUT_OPTIONS)
def test_command_keeps_annotated_output_file(extractor_archive, tmp_path, command, flag):
    gold = Path(shutil.copy(FIXTURES / "dev.jsonl", tmp_path))
    with pytest.raises(InputError, match="holds annotations"):
        run_allennlp(command, extractor_archive, FIXTURES / "test.jsonl", flag, gold)
    assert gold.read_bytes() == (FIXTURES / "dev.jsonl").read_bytes()
