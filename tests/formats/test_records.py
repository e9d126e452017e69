import pytest

from nnre_allennlp.common.document import AnnotationLevel
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.records import from_record, is_error, to_record

ADA = {"start": 0, "end": 3, "label": "Person"}


@pytest.mark.parametrize(
    "record",
    [
        {"text": ""},
        {"id": 0, "text": "Ada", "sentences": ["mine"], "meta": {"page": 3}},
        {"id": None, "text": "Ada"},
        {"text": "Ada", "sentence": 7, "tokens": 1},
        {"text": "Ada's  cat", "tokens": ["Ada", "'s", "cat"]},
        {"text": "Hi. Ada.", "nnre_sentences": [[0, 3], [4, 8]]},
        {"text": "Ada", "entities": [{**ADA, "text": "Ada", "score": 0.5, "wikidata": "Q7"}]},
        {"text": "Ada", "entities": [], "relations": []},
        {"id": 4, "error": "not JSON", "input": "{"},
    ],
)
def test_record_round_trips(record):
    assert to_record(from_record(record)) == record


def test_record_accepts_sentence_key():
    assert to_record(from_record({"sentence": "Ada"})) == {"text": "Ada", "sentence": "Ada"}


def test_record_builds_text_from_tokens():
    entity = {"token_start": 1, "token_end": 3, "label": "Person"}
    record = to_record(from_record({"tokens": ["Dr", "Ada", "Okoro"], "entities": [entity]}))
    assert record["text"] == "Dr Ada Okoro"
    assert record["entities"] == [{**entity, "start": 3, "end": 12, "text": "Ada Okoro"}]


@pytest.mark.parametrize(
    ("keys", "annotated"),
    [
        ({}, AnnotationLevel.NOTHING),
        ({"entities": []}, AnnotationLevel.ENTITIES),
        ({"entities": [], "relations": []}, AnnotationLevel.ALL),
    ],
)
def test_record_distinguishes_missing_key_from_empty_list(keys, annotated):
    assert from_record({"text": "Ada", **keys}).annotated is annotated


def test_record_accepts_spreadsheet_numbers():
    [entity] = from_record(
        {"text": "Ada", "entities": [{**ADA, "start": "0", "end": 3.0}]}
    ).entities
    assert repr((entity.start, entity.end)) == "(0, 3)"


def test_record_annotations_are_unread_in_prediction():
    record = {"text": "Ada", "entities": "nonsense", "relations": 7}
    assert to_record(from_record(record, annotations=False)) == {
        "text": "Ada",
        "input_entities": "nonsense",
        "input_relations": 7,
    }


def test_record_of_error_is_scorable_but_not_predictable():
    record = {"id": 4, "error": "not JSON", "input": "{"}
    assert is_error(from_record(record))
    assert not is_error(from_record({**record, "text": "Ada"}))
    with pytest.raises(InputError, match="needs"):
        from_record(record, annotations=False)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (["Ada"], "must be an object"),
        ({"body": "Ada"}, 'needs "text"'),
        ({"text": 7}, '"text" must be a string'),
        ({"tokens": ["Ada", 7]}, "list of strings"),
        ({"text": "Ada", "tokens": ["Eve"]}, "is not in the text"),
        ({"text": "Ada", "nnre_sentences": [[0, 9]]}, "must be within the text"),
        ({"text": "Ada", "entities": [{**ADA, "end": 4}]}, "not a span of a text of 3"),
        ({"text": "Ada", "entities": [{**ADA, "start": True}]}, "must be an integer"),
        ({"text": "Ada", "entities": [{**ADA, "label": ""}]}, "empty label"),
        ({"text": " Ada", "entities": [{**ADA, "text": "Ada"}]}, 'the text reads " Ad"'),
        ({"text": "Ada", "entities": [{**ADA, "fragments": [[0, 2], [1, 3]]}]}, "fragments"),
        ({"tokens": ["Ada", "O"], "entities": [{**ADA, "token_start": 0, "token_end": 2}]}, "0-2"),
        ({"text": "Ada", "relations": [{"head": 0, "tail": -1, "label": "r"}]}, "does not have"),
        (
            {
                "text": "Ada",
                "entities": [ADA],
                "relations": [{"head": 0, "tail": 0, "label": "r", "tail_text": "Eve"}],
            },
            'tail_text "Eve"',
        ),
    ],
)
def test_record_errors_name_reason(record, reason):
    with pytest.raises(InputError, match=reason):
        from_record(record)
