"""Label Studio, Prodigy and doccano, as they export work in progress."""

import pytest

from nnre_allennlp.common.document import AnnotationLevel
from nnre_allennlp.common.errors import InputError


def region(start, end, text, *labels, id="r"):
    value = {"start": start, "end": end, "text": text, "labels": list(labels)}
    return {"id": id, "type": "labels", "value": value}


def annotation(label, **keys):
    return {"result": [region(0, 3, "Ada", label)], **keys}


def task(*annotations, text="Ada met Eve", **keys):
    return {"data": {"text": text}, "annotations": list(annotations), **keys}


def answer(label, verdict="accept", text="Ada met Eve", **keys):
    spans = [{"start": 0, "end": 3, "label": label}]
    return {"text": text, "_input_hash": 1, "spans": spans, "answer": verdict, **keys}


def labels(document):
    return [entity.label for entity in document.entities]


def test_label_studio_reads_only_submitted_annotations(read, write, report):
    tasks = [
        task(),
        task(annotation("X", was_cancelled=True)),
        task(annotation("X", last_action="rejected")),
        task(predictions=[annotation("Guess")]),
        task({"result": []}),
    ]
    path = write("a.json", tasks)
    assert [d.annotated for d in read(path)] == [AnnotationLevel.NOTHING] * 4 + [
        AnnotationLevel.ALL
    ]
    assert list(report.counts.values()) == [1, 1, 1, 1]
    assert labels(read(path, pre_annotations=True)[3]) == ["Guess"]


def test_label_studio_selects_ground_truth_latest_or_annotator(read, write):
    late = annotation("Late", updated_at="2024-05-02T08:00:00Z", completed_by=1)
    early = annotation("Early", updated_at="2024-05-01T08:00:00Z", completed_by={"email": "e@x"})
    path = write("a.json", [task(late, early), task(late, {**early, "ground_truth": True})])
    assert list(map(labels, read(path))) == [["Late"], ["Early"]]
    assert list(map(labels, read(path, annotator=1))) == [["Late"], ["Late"]]
    assert list(map(labels, read(path, annotator="e@x"))) == [["Early"], ["Early"]]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"direction": "bi", "labels": ["met"]}, [("Ada", "met", "Eve"), ("Eve", "met", "Ada")]),
        ({"direction": "left", "labels": ["a", "b"]}, [("Eve", "a", "Ada"), ("Eve", "b", "Ada")]),
        ({}, [("Ada", "unlabelled", "Eve")]),
    ],
)
def test_label_studio_reads_relation_directions(read, write, keys, expected):
    result = [
        {"type": "relation", "from_id": "a", "to_id": "e", **keys},
        region(0, 3, "Ada", "Person", id="a"),
        {"id": "a", "type": "choices", "value": {"choices": ["sure"]}},
        region(8, 11, "Eve", "Person", id="e"),
    ]
    [document] = read(write("a.json", [task({"result": result})]))
    assert list(document.triples()) == expected


@pytest.mark.parametrize(
    ("text", "start"),
    [("🚀🚀 Ada", 3), ("🚀🚀 Ada", 5), ("Hi\r\n\r\nAda", 4), ("🚀\r\n\r\n\r\nAda", 5)],
)
def test_label_studio_repairs_offset_units(read, write, text, start):
    result = [region(start, start + 3, "Ada", "Person")]
    [document] = read(write("a.json", [task({"result": result}, text=text)]))
    assert document.text == text
    assert document.text_of(document.entities[0]) == "Ada"


def test_label_studio_rejects_unexplained_offset(read, write):
    result = [region(4, 7, "Ada", "Person")]
    with pytest.raises(InputError, match="offsets 4-7"):
        read(write("a.json", [task({"result": result}, text="🚀 Ada met Eve")]))


def test_label_studio_infers_text_key(read, write):
    path = write("a.json", [{"data": {"title": "Ada", "body": "Ada met Eve"}}])
    assert read(path)[0].text == "Ada met Eve"
    assert read(path, text_key="title")[0].text == "Ada"


@pytest.mark.parametrize("other", ["url", "text"])
def test_label_studio_selects_field_containing_regions(read, write, other):
    data = {other: "https://example.org/Ada/news", "body": "Ada met Eve"}
    [document] = read(write("a.json", [task(annotation("Person"), data=data)]))
    assert document.text == "Ada met Eve"


def test_label_studio_reads_completions(read, write):
    [document] = read(write("a.json", [task(completions=[annotation("Person")])]))
    assert labels(document) == ["Person"]


def test_label_studio_rejects_json_min(read, write):
    with pytest.raises(InputError, match="JSON-MIN"):
        read(write("a.json", [{"text": "Ada", "annotation_id": 1, "annotator": 1, "lead_time": 2}]))


def test_prodigy_reads_only_accepted_answers(read, write):
    verdicts = ["reject", "ignore", None, "accept"]
    path = write("a.jsonl", [answer("X", verdict, f"Ada {verdict}") for verdict in verdicts])
    assert [d.annotated for d in read(path)] == [AnnotationLevel.NOTHING] * 3 + [
        AnnotationLevel.ENTITIES
    ]


def test_prodigy_selects_latest_answer_or_annotator(read, write):
    answers = [
        answer("Late", _timestamp=2, _annotator_id="news-ada"),
        answer("Other", text="Eve left"),
        answer("Early", _timestamp=1, _annotator_id="news-eve"),
        answer("Ignored", "ignore", _timestamp=3),
    ]
    path = write("a.jsonl", answers)
    assert list(map(labels, read(path))) == [["Late"], ["Other"]]
    assert list(map(labels, read(path, annotator="eve"))) == [["Early"], []]


def test_prodigy_matches_relation_spans_by_offset(read, write, report):
    ada, eve = {"start": 0, "end": 3, "label": "Old"}, {"start": 8, "end": 11, "label": None}
    relations = [{"head_span": ada, "child_span": child, "label": "met"} for child in (ada, eve)]
    [document] = read(write("a.jsonl", [answer("New", relations=relations)]))
    assert list(document.triples()) == [("Ada", "met", "Ada")]
    assert report.lines() == ["1 relation omitted: an argument is a token with no label"]


def test_prodigy_task_with_predictions_is_record(read, write):
    entities = [{"start": 8, "end": 11, "label": "Found"}]
    [document] = read(write("a.jsonl", [answer("Gold", entities=entities, relations=[])]))
    assert labels(document) == ["Found"]


@pytest.mark.parametrize(
    ("start", "unit", "expected"),
    [(5, None, "Ada"), (5, "utf-16", "Ada"), (3, "characters", "Ada"), (5, "characters", "a j")],
)
def test_doccano_uses_default_or_configured_offset_unit(read, write, start, unit, expected):
    item = {"text": "🚀🚀 Ada joined", "label": [[start, start + 3, "Person"]]}
    [document] = read(write("a.jsonl", [item]), doccano_offsets=unit)
    assert document.text_of(document.entities[0]) == expected
    assert document.annotated is AnnotationLevel.ENTITIES


def test_doccano_rejects_ambiguous_offsets(read, write):
    item = {"text": "🚀🚀 Ada joined", "label": [[3, 6, "Person"]]}
    with pytest.raises(InputError, match=r"line 1: .* --doccano-offsets"):
        read(write("a.jsonl", [item]))


def test_doccano_first_example_without_spans_is_annotated(read, write):
    items = [{"text": "Nobody came", "label": []}, {"text": "Ada", "label": [[0, 3, "Person"]]}]
    assert [d.annotated for d in read(write("a.jsonl", items))] == [AnnotationLevel.ENTITIES] * 2
