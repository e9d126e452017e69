import csv
import json

import networkx
import openpyxl
import pytest

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.graph import aggregate_facts, tables, write_facts
from nnre_allennlp.graph.writing import FACT_FORMATS
from tests.support.documents import build_relation_document

FORMULA = "=1+1"
MARKUP = '<b>"Zoë" & co</b>;=2'


@pytest.fixture
def facts():
    documents = [build_relation_document(FORMULA, MARKUP, label) for label in ("owns", "runs")]
    documents[0].id = "007"
    documents[0].extra = {"=a:b": "#N/A", "note": "a\x0c\ud83d\nb"}
    return aggregate_facts(documents)


def read_rows(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **options))


def test_write_facts_jsonl_round_trips(facts, tmp_path):
    write_facts(facts, tmp_path / "facts.jsonl")
    lines = (tmp_path / "facts.jsonl").read_bytes().splitlines()
    assert list(map(json.loads, lines)) == [fact.to_dict() for fact in facts]


@pytest.mark.parametrize("delimiter", ",;")
def test_write_facts_csv_contains_no_formula(facts, tmp_path, delimiter):
    write_facts(facts, tmp_path / "facts.csv")
    rows = read_rows(tmp_path / "facts.csv", delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.startswith("=")]
    assert read_rows(tmp_path / "facts.csv")[1][:3] == [f"'{FORMULA}", "Person", "owns"]


def test_write_facts_xlsx_stores_text_cells(facts, tmp_path):
    write_facts(facts, tmp_path / "facts.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "facts.xlsx")
    assert workbook.sheetnames == ["Facts", "Evidence"]
    for sheet in workbook:
        row = dict(zip(*list(sheet.values)[:2], strict=True))
        assert (row["head"], row["tail"], row["document.=a:b"]) == (FORMULA, MARKUP, "#N/A")
        assert "007" in row.values()
        assert not {cell.data_type for cells in sheet for cell in cells} & {"f", "e"}


def test_write_facts_xlsx_rejects_too_many_rows(facts, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_SHEET_ROW_COUNT", 1)
    with pytest.raises(InputError, match="at most 1 mentions, got 2"):
        write_facts(facts, tmp_path / "facts.xlsx")
    assert not list(tmp_path.iterdir())


def test_build_fact_rows_counts_values_beyond_the_cell_limit(monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELL_LENGTH", 4)
    header, row = tables.build_fact_rows(aggregate_facts([build_relation_document()] * 5))
    assert row[header.index("source")] == "1\n2\n… and 3 more"


def test_write_facts_graphml_has_one_edge_per_fact(facts, tmp_path):
    write_facts(facts, tmp_path / "facts.graphml")
    graph = networkx.read_graphml(tmp_path / "facts.graphml")
    names = dict(graph.nodes(data="name"))
    edges = [(names[h], e["relation"], names[t], e["score"]) for h, t, e in graph.edges(data=True)]
    assert edges == [(FORMULA, "owns", MARKUP, 1.0), (FORMULA, "runs", MARKUP, 1.0)]


def test_write_facts_neo4j_writes_one_line_per_row(facts, tmp_path):
    write_facts(facts, tmp_path, "neo4j")
    assert read_rows(tmp_path / "nodes.csv") == [
        [":ID", "name", ":LABEL"],
        ["0", FORMULA, "Person"],
        ["1", MARKUP, "Company"],
    ]
    header, *rows = read_rows(tmp_path / "relationships.csv")
    assert header[:4] == [":START_ID", ":END_ID", ":TYPE", "score:double"]
    assert {name.count(":") for name in header} == {1}
    assert [row[:4] for row in rows] == [["0", "1", "owns", "1.0"], ["0", "1", "runs", "1.0"]]
    assert (tmp_path / "relationships.csv").read_bytes().count(b"\n") == 3


@pytest.mark.parametrize("format", FACT_FORMATS)
def test_write_facts_accepts_no_facts(tmp_path, format):
    write_facts([], tmp_path / "facts", format)
    assert (tmp_path / "facts").exists()


@pytest.mark.parametrize(
    ("name", "format"), [("f.tsv", None), ("f", None), ("f.csv", "xlsx"), ("f.csv", "neo4j")]
)
def test_write_facts_rejects_a_mismatched_suffix(facts, tmp_path, name, format):
    with pytest.raises(InputError, match=name):
        write_facts(facts, tmp_path / name, format)
    assert not list(tmp_path.iterdir())
