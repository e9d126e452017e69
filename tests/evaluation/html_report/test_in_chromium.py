import re
from pathlib import Path

import pytest

from nnre_allennlp.common.document import Document, Entity, Relation
from nnre_allennlp.evaluation.html_report.render import render_errors
from tests.support.chromium import requires_chromium, run_page

MARKUP = "</script><b>bold</b> <!-- $data &amp;"
HEBREW = "Acme היא החברה שבה עובד אבי כהן"

pytestmark = requires_chromium


def document(name, text, labels, relations=()):
    entities = [
        Entity(text.index(words), text.index(words) + len(words), label)
        for words, label in labels.items()
    ]
    return Document(text, entities, [Relation(*relation) for relation in relations], id=name)


def build_sample_pairs():
    nested = "😀 Mira left the Bank of East Verrin today."
    names = {"Mira": "Person", "Bank of East Verrin": "Company", "East Verrin": "Place"}
    long = "Tomas " + "went on and on " * 40 + "at Quill."
    far_apart = {"Tomas": "Person", "Quill": "Company"}
    correct = [
        document("<i>id</i>", MARKUP, {"<b>bold</b>": "<u>"}),
        document("hebrew", HEBREW, {"Acme": "Company", "אבי כהן": "Person"}, [(1, 0, "works_for")]),
        document(
            "crossing", "red brick wall", {"red brick": "A", "brick wall": "B"}, [(0, 1, "r")]
        ),
        *(Document(f"Filler {index}.", id=index) for index in range(30)),
    ]
    return [
        (document("nested", nested, names, [(1, 2, "in")]), document("nested", nested, names)),
        (
            document("long", long, far_apart),
            document("long", long, far_apart, [(0, 1, "works_for")]),
        ),
        *zip(correct, correct, strict=True),
    ]


@pytest.fixture(scope="module")
def page_state(tmp_path_factory):
    """What tour.js sees on the page of the sample."""
    page = tmp_path_factory.mktemp("chromium") / "page.html"
    page.write_text(render_errors(build_sample_pairs(), "<b>title</b>"), encoding="utf-8")
    return run_page(page, Path(__file__).with_name("tour.js"))


def test_page_highlights_cover_entities(page_state):
    expected = [
        gold.text_of(entity) for gold, _ in build_sample_pairs() for entity in gold.entities
    ]
    assert sorted(page_state["highlighted"]) == sorted(expected)


def test_page_lines_contain_whole_text(page_state):
    expected = " ".join(gold.text for gold, _ in build_sample_pairs()[:25])
    assert " ".join(page_state["lines"]) == expected
    assert page_state["rightToLeft"] == [HEBREW]


def test_page_captions_do_not_overlap_or_overflow(page_state):
    assert (page_state["overlapping"], page_state["escaping"]) == (0, 0)


def test_page_escapes_markup(page_state):
    assert page_state["injected"] == 0
    assert MARKUP in page_state["lines"]
    assert "<i>id</i>" in page_state["firstPage"]


def test_page_marks_and_scores_errors(page_state):
    false_positives = [
        re.sub("[\u2068\u2069]", "", caption) for caption in page_state["false_positive"]
    ]
    assert page_state["false_negative"] == ["− in"]
    assert false_positives == ["+ works_for ↓ Quill", "+ works_for ↑ Tomas"]
    assert ["works_for", "50.0", "100.0", "66.7", "1", "2"] in page_state["rows"]


def test_page_filters_and_paginates_documents(page_state):
    assert page_state["firstPage"] + page_state["secondPage"] == [
        str(gold.id) for gold, _ in build_sample_pairs()
    ]
    assert page_state["withFalseNegatives"] == ["nested"]
    assert page_state["withErrors"] == ["nested", "long"]
    assert page_state["withWrongWorksFor"] == ["long"]
    assert page_state["searched"] == ["29"]
