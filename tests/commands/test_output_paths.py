"""No command replaces an input, replaces a file without --force, or contradicts a suffix."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from nnre_allennlp.cli import main
from tests.support.small_models import FIXTURES


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FIXTURES / "formats" / "brat", "brat")
    shutil.copy(FIXTURES / "dev.jsonl", "gold.jsonl")
    Path("empty.jsonl").touch()
    Path("page.html").write_text("previous")
    Path("hard.jsonl").hardlink_to("gold.jsonl")
    Path("soft.jsonl").symlink_to("gold.jsonl")


def read_tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("convert gold.jsonl -o gold.jsonl --force", "is also an input"),
        ("convert gold.jsonl -o hard.jsonl --force", "is also an input"),
        ("convert gold.jsonl -o soft.jsonl --force", "is also an input"),
        ("convert brat/a1.txt -o brat/a1.ann --force", "must end in .jsonl"),
        ("convert brat/a1.txt -o brat --to brat --force", "is not empty"),
        ("view brat/a1.txt -o brat/a1.ann --force", "must end in .html"),
        ("convert empty.jsonl -o gold.jsonl", "--force"),
        ("view gold.jsonl -o page.html", "--force"),
        ("convert gold.jsonl -o out.graphml", "must end in"),
        ("convert gold.jsonl -o out.tsv", "must end in"),
        ("convert gold.jsonl -o out.xlsx", "must end in"),
        ("convert gold.jsonl -o out.csv --to spert", "must end in .json"),
    ],
)
def test_commands_reject_unsafe_output(command, message, capsys):
    previous_tree = read_tree()
    assert main(command.split()) == 1
    assert message in capsys.readouterr().err
    assert read_tree() == previous_tree


def test_force_replaces_existing_output():
    assert main(["view", "gold.jsonl", "-o", "page.html", "--force"]) == 0
    assert Path("page.html").read_text().startswith("<!DOCTYPE html>")


def test_convert_writes_array_to_json_suffix():
    assert main(["convert", "gold.jsonl", "-o", "out.json"]) == 0
    assert len(json.loads(Path("out.json").read_text())) == 60


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_csv_has_no_formula_under_any_delimiter(delimiter):
    entities = [{"start": 0, "end": 13, "label": "A"}, {"start": 14, "end": 20, "label": "B"}]
    relations = [{"head": 0, "tail": 1, "label": "owns"}]
    record = {"text": "x;=1+1;\t@A1;y Helvar", "entities": entities, "relations": relations}
    Path("in.jsonl").write_text(json.dumps(record))
    assert main(["convert", "in.jsonl", "-o", "out.csv"]) == 0
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert any("1+1" in cell for cell in cells)
    assert not any(cell.lstrip().startswith(("=", "@")) for cell in cells)
