import json
import re

from nnre_allennlp.cli import main
from tests.support.evaluation_files import (
    IN_OSLO,
    MET,
    SLOW_PACKAGES,
    TEXT,
    list_imported_packages,
    record,
    write,
)


def read_page_data(page):
    return json.loads(re.search('json">(.*?)</script>', page.read_text(encoding="utf-8"))[1])


def relation_outcomes(document):
    return {r["label"]: r["outcome"] for r in document["excerpts"][0]["relations"]}


def test_view_marks_nothing_without_gold(tmp_path):
    page = tmp_path / "page.html"
    actual = write(tmp_path / "found.jsonl", record(MET, id="a1"), {"error": "bad", "input": "{"})
    assert main(["view", actual, "-o", str(page)]) == 0
    data = read_page_data(page)
    assert [(d["name"], d["error"]) for d in data["documents"]] == [
        ("a1", None),
        ("document 2", "bad"),
    ]
    assert relation_outcomes(data["documents"][0]) == {"met": "unscored"}
    assert ["Person", "2"] in data["tables"]["entity"]
    assert not re.search(r"\b(src|href)=|url\(|@import", page.read_text(encoding="utf-8"))


def test_view_marks_errors_with_gold(tmp_path):
    page = tmp_path / "page.html"
    gold = write(tmp_path / "gold.jsonl", record(MET))
    actual = write(tmp_path / "found.jsonl", record(IN_OSLO))
    assert main(["view", actual, "--gold", gold, "-o", str(page)]) == 0
    assert relation_outcomes(read_page_data(page)["documents"][0]) == {
        "met": "false_negative",
        "in": "false_positive",
    }


def test_view_preserves_page_on_error(tmp_path):
    page = tmp_path / "page.html"
    page.write_text("old")
    gold = write(tmp_path / "gold.jsonl", record())
    actual = write(tmp_path / "found.jsonl", record(text=TEXT + "."))
    assert main(["view", actual, "--gold", gold, "-o", str(page)]) == 1
    assert page.read_text() == "old"


def test_view_never_replaces_input(tmp_path):
    gold, actual = (write(tmp_path / name, record()) for name in ("gold.jsonl", "found.jsonl"))
    for output in gold, actual:
        assert main(["view", actual, "--gold", gold, "-o", output]) == 1
    for _ in range(2):
        assert main(["view", str(tmp_path), "-o", str(tmp_path / "page.html"), "--force"]) == 0


def test_view_avoids_heavy_imports(tmp_path):
    actual = write(tmp_path / "found.jsonl", record(MET))
    assert not list_imported_packages("view", actual, "-o", tmp_path / "page.html") & SLOW_PACKAGES
