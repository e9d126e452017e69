import json
from pathlib import Path

import pytest

from nnre_allennlp.cli import main
from nnre_allennlp.formats import write_documents
from tests.support.documents import parse_markup


@pytest.fixture(autouse=True)
def predictions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    document = parse_markup(
        "[Ada Okoro|Person] leads [Northwind Ltd.|Company] now. "
        "Ms. [Okoro|Person] joined [Northwind|Company] in May.",
        *[(0, "works_for", 1), (2, "works_for", 3)],
    )
    document.id, document.extra = "may/memo", {"year": 2024}
    write_documents([document], "in.jsonl")
    with Path("in.jsonl").open("a") as file:
        file.write('{"error": "invalid JSON", "input": "{"}\n')


def test_facts_prints_one_line_per_fact(capsys):
    assert main(["facts", "in.jsonl"]) == 0
    output = capsys.readouterr()
    fact = json.loads(output.out)
    assert fact.pop("evidence")[1] == {
        "id": "may/memo",
        "sentence": "Ms. Okoro joined Northwind in May.",
        **{"start": 36, "end": 70, "score": None, "metadata": {"year": 2024}},
        **{"head_start": 40, "head_end": 45, "tail_start": 53, "tail_end": 62},
    }
    assert fact == {
        **{"head": "Ada Okoro", "head_label": "Person", "relation": "works_for"},
        **{"tail": "Northwind Ltd.", "tail_label": "Company"},
        **{"score": 1.0, "mention_count": 2, "document_count": 1},
    }
    assert "1 fact with 2 mentions from 1 document.\n  1 error record skipped" in output.err


def test_facts_applies_aliases_to_neo4j_output():
    Path("aliases.csv").write_text("Northwind,Contoso\n")
    assert main(["facts", "in.jsonl", "--aliases", "aliases.csv", "--to", "neo4j", "-o", "db"]) == 0
    assert Path("db/nodes.csv").read_text().splitlines()[1:] == [
        "0,Ada Okoro,Person",
        "1,Contoso,Company",
    ]


def test_facts_replaces_an_output_only_with_force():
    Path("facts.csv").write_text("previous")
    assert main(["facts", "in.jsonl", "-o", "facts.csv"]) == 1
    assert Path("facts.csv").read_text() == "previous"
    assert main(["facts", "in.jsonl", "-o", "facts.csv", "--force"]) == 0
    assert b"Ada Okoro" in Path("facts.csv").read_bytes()


@pytest.mark.parametrize("output", ["in.jsonl", "aliases.csv"])
def test_facts_never_replaces_an_input(output, capsys):
    Path("aliases.csv").write_text("a,b\n")
    assert main(["facts", "in.jsonl", "--aliases", "aliases.csv", "-o", output, "--force"]) == 1
    assert "also an input" in capsys.readouterr().err


def test_facts_rejects_text_without_predictions(capsys):
    Path("memo.txt").write_text("Ada joined Northwind.")
    assert main(["facts", "memo.txt", "-o", "facts.csv"]) == 1
    assert "nnre predict" in capsys.readouterr().err
    assert not Path("facts.csv").exists()
