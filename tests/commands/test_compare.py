import json

import pytest

from nnre_allennlp.cli import main
from tests.support.evaluation_files import IN_OSLO, MET, record, write


@pytest.fixture
def paths(tmp_path):
    """Gold, a system that misses a relation in half of it, and a perfect one in reverse order."""
    gold = [record(MET, IN_OSLO, id=i) for i in range(40)]
    weak = [record(MET, id=i) for i in range(20)] + gold[20:]
    files = {"gold": gold, "a": weak, "b": gold[::-1]}
    return [write(tmp_path / f"{name}.jsonl", *records) for name, records in files.items()]


def test_compare_table_shows_significance(paths, capsys):
    assert main(["compare", *paths]) == 0
    entities, relations = (line.split() for line in capsys.readouterr().out.splitlines()[-2:])
    assert " ".join(entities) == "entities 40 100.0 100.0 +0.0 +0.0 to +0.0 1.000 1.000"
    assert relations[:5] == ["relations", "40", "85.7", "100.0", "+14.3"]
    assert relations[-2:] == ["<0.001", "<0.001"]


def test_compare_json_has_fractions(paths, capsys):
    assert main(["compare", *paths, "--json", "--seed", "3"]) == 0
    result = json.loads(capsys.readouterr().out)["relations"]
    low, high = result["interval_95"]
    assert 0 < low < result["difference"] == pytest.approx(1 / 7)
    assert result["difference"] < high < 1


def test_compare_rejects_single_document(tmp_path, capsys):
    path = write(tmp_path / "one.jsonl", record(MET))
    assert main(["compare", path, path, path]) == 1
    assert "only one is annotated" in capsys.readouterr().err
