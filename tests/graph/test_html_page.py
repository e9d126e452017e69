from pathlib import Path

import pytest

from nnre_allennlp.graph import aggregate_facts, write_facts
from tests.support.chromium import requires_chromium, run_page
from tests.support.documents import build_relation_document

MARKUP = "😀 </script><b>bold</b> <!-- $data &amp;"

pytestmark = requires_chromium


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The observations of interact.js on a page with 50,000 facts."""
    documents = [build_relation_document(MARKUP, "Acme", "<b>owns</b>")]
    documents[0].id = "<b>id</b>"
    documents += [build_relation_document(f"Worker {i:05}", "Quill") for i in range(1, 50_000)]
    for document in documents[1:]:
        document.id = "memo"
    page = tmp_path_factory.mktemp("facts_page") / "facts.html"
    write_facts(aggregate_facts(documents), page)
    return run_page(page, Path(__file__).with_name("interact.js"))


def test_page_renders_one_page_of_facts(results):
    assert (results["firstPage"], results["secondPage"]) == ("1–25 of 50,000", "26–50 of 50,000")
    assert results["elementCount"] < 1000
    assert results["hasFiniteLayout"]


def test_page_highlights_markup_as_text(results):
    assert results["highlights"] == [MARKUP, "Acme"]
    assert results["sentence"] == f"{MARKUP} joined Acme."
    assert results["injectedCount"] == 0


def test_page_shows_the_evidence_of_a_clicked_edge(results):
    assert results["edgeHighlights"] == ["Worker 00026", "Quill"]
    assert results["selectedRow"] == ["Worker 00026", "works_for", "Quill", "1.00", "1", "1"]


def test_page_filters_by_node_text_and_relation(results):
    assert results["focused"] == results["searched"] == results["filtered"] == "1–1 of 1"
    assert results["noMatch"] == "No facts match."
