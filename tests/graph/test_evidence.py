import pytest

from nnre_allennlp.graph.evidence import MAX_CONTEXT_LENGTH, extract_evidence
from tests.support.documents import parse_markup


@pytest.mark.parametrize(
    ("prefix", "sentence", "suffix"),
    [
        ("It rained. ", "Ms. [Okoro|P] joined [Northwind|C] in May.", " Then it snowed."),
        ('He said "Go." ', "[Ada|P] joined [Acme Ltd.|C] for 3.5 years in the U.S. office.", ""),
        ("News\r\n\r\n", "[Ada|P] joined\n[Acme|C] on Jan. 5\nLast Year", "\n\nMore"),
        ("- one\n", "- [Ada|P], [Acme|C]", "\n- three"),
        ("First! ", "[Ada|P] came. She joined [Acme|C].", " Last."),
        ("下雨了。", "[李明|P]加入了[北风|C]。", "很好。"),
    ],
)
def test_extract_evidence_returns_whole_sentences(prefix, sentence, suffix):
    document = parse_markup(prefix + sentence + suffix, (1, "employs", 0))
    (evidence,) = extract_evidence(document, 1)
    assert evidence.sentence == parse_markup(sentence).text
    assert document.text[evidence.start : evidence.end] == evidence.sentence


def test_extract_evidence_uses_provided_sentences():
    document = parse_markup("one [Ada|P] at [Acme|C] two", (0, "r", 1))
    document.sentences = [(0, 3), (4, 15), (16, 19)]
    assert next(extract_evidence(document, 1)).sentence == "Ada at Acme"


def test_extract_evidence_bounds_unpunctuated_text():
    document = parse_markup("x" * 5000 + "[Ada|P] [Acme|C]" + "x" * 5000, (0, "r", 1))
    assert len(next(extract_evidence(document, 1)).sentence) == 2 * MAX_CONTEXT_LENGTH + 8


def test_extract_evidence_includes_page_and_user_keys():
    document = parse_markup("Title. [Ada|P] joined [Acme|C]. End.", (0, "r", 1))
    document.extra = {"nnre_pages": [0, 7, 24], "score": "high"}
    record = next(extract_evidence(document, 4)).to_dict()
    assert (record["id"], record["page"], record["score"]) == (4, 2, None)
    assert record["metadata"] == {"score": "high"}
