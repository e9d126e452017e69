"""What a record holds for any text, and for input that is no text."""

import json

import pytest

from tests.support.small_models import assert_same_records

SENTENCE = "Ada Okonedu works for Brellin Systems."
WORDS = ["Ada", "Okonedu", "works", "for", "Brellin", "Systems", "."]


def assert_points_into(text, record):
    assert record["text"] == text
    entities = record["entities"]
    for entity in entities:
        assert 0 <= entity["start"] < entity["end"] <= len(text)
        assert entity["text"] == text[entity["start"] : entity["end"]] == entity["text"].strip()
    for relation in record["relations"]:
        assert relation["head_text"] == entities[relation["head"]]["text"]
        assert relation["tail_text"] == entities[relation["tail"]]["text"]
    assert all(0 <= actual["score"] <= 1 for actual in entities + record["relations"])


def triples(record):
    return [(r["head_text"], r["label"], r["tail_text"]) for r in record["relations"]]


def predict_lines(predictor, lines):
    """As `allennlp predict` does."""
    records = predictor.predict_batch_json([predictor.load_line(line) for line in lines])
    return [json.loads(predictor.dump_line(record).encode("ascii")) for record in records]


def test_predictor_finds_triple(predictor):
    record = predictor.predict(SENTENCE)
    assert_points_into(SENTENCE, record)
    assert triples(record) == [("Ada Okonedu", "works_for", "Brellin Systems")]


@pytest.mark.parametrize("text", ["", " \n\t ", "the", "It was closed because of the rain."])
def test_predictor_returns_empty_lists_without_entities(predictor, text):
    assert predictor.predict(text) == {"text": text, "entities": [], "relations": []}


@pytest.mark.parametrize("text", ["Ada", "🎉", ".", "\x00", "\ud83d", "x" * 5000], ids=range(6))
def test_predictor_accepts_single_token(predictor, text):
    [record] = predict_lines(predictor, [json.dumps({"text": text})])
    assert_points_into(text, record)


@pytest.mark.parametrize(
    "before", ["Hooray 👩🏽‍🚀🎉. ", " \r\n\r\n\u00a0", "It is a cafe\u0301.  "], ids=range(3)
)
def test_predictor_offsets_index_original_text(predictor, before):
    record = predictor.predict(before + SENTENCE)
    assert_points_into(before + SENTENCE, record)
    assert triples(record)[-1] == ("Ada Okonedu", "works_for", "Brellin Systems")


def test_predictor_reads_very_long_sentence(predictor):
    text = ("Ada Okonedu works for Brellin Systems" + " and it is said" * 61 + " ") * 80
    record = predictor.predict(text)
    assert_points_into(text, record)
    tenths = {10 * entity["start"] // len(text) for entity in record["entities"]}
    assert tenths == set(range(10))


def test_predictor_splits_paragraph_into_sentences(predictor):
    other = "Halvern Foods was founded by Mateus Figueirol in 1996."
    first, second = predictor.predict(SENTENCE), predictor.predict(other)
    assert triples(predictor.predict(f"{SENTENCE} {other}")) == triples(first) + triples(second)


def test_predictor_preserves_provided_tokens(predictor):
    record = predictor.predict_json({"tokens": WORDS})
    assert_points_into(" ".join(WORDS), record)
    assert record["tokens"] == WORDS
    assert [(e["token_start"], e["token_end"]) for e in record["entities"]] == [(0, 2), (4, 6)]


@pytest.mark.parametrize("tokens", [[], [" "], ["Ada", "\n", "New York", "\u200b"]], ids=range(3))
def test_predictor_accepts_unusual_tokens(predictor, tokens):
    record = predictor.predict_json({"tokens": tokens})
    assert (record["text"], record["tokens"]) == (" ".join(tokens), tokens)


def test_predictor_passes_keys_through_and_replaces_annotations(predictor):
    others = {"id": 0, "source": {"pages": [1, None]}, "error": "mine", "input": "mine too"}
    given = {"text": SENTENCE, "entities": "not a list", "relations": [{"head": 99}], **others}
    assert predictor.predict_json(given) == {
        **predictor.predict(SENTENCE),
        **others,
        "input_entities": "not a list",
    }


def test_predictor_ignores_byte_order_mark(predictor):
    line = json.dumps({"text": SENTENCE})
    assert predict_lines(predictor, ["\ufeff" + line + "\r\n"]) == [predictor.predict(SENTENCE)]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Ada works here.", "not JSON"),
        ('{"text": "cut sh', "not JSON"),
        pytest.param("[" * 100_000, "not JSON", id="deeply nested"),
        ("null", "a record"),
        ('["Ada"]', "a record"),
        ('{"body": "Ada"}', 'needs "text"'),
        ('{"text": 7}', '"text"'),
        ('{"tokens": ["Ada", 7]}', "token"),
    ],
)
def test_predictor_isolates_invalid_line(predictor, line, reason, caplog):
    good = json.dumps({"text": SENTENCE})
    first, failure, last = predict_lines(predictor, [good, line + "\n", good])
    assert_same_records([first, last], [predictor.predict(SENTENCE)] * 2)
    assert set(failure) == {"error", "input"}
    assert failure["input"] == line
    assert reason in failure["error"]
    assert failure["error"] in caplog.text


def test_predictor_error_record_retains_id(predictor):
    assert predictor.predict_json({"id": "a7", "text": None})["id"] == "a7"
