import io
import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nnre_allennlp.cli import main
from nnre_allennlp.formats import read_documents
from nnre_allennlp.formats.records import to_record
from nnre_allennlp.inference.bulk.outputs import lock_output
from tests.support.small_models import (
    FIXTURES,
    assert_same_records,
    patch_load_archive,
    read_records,
    write_records,
)

UNSEEN = FIXTURES / "unseen.jsonl"
MIXED = [
    b'{"id": 1, "text": "Zo\xc3\xab left.", "entities": "never read", "mine": 7}',
    b"not JSON",
    b"",
    b'{"id": 3, "text": "Zo\xeb left."}',
    b'{"id": 4}',
    b'{"id": 5, "text": ""}',
    b"[6]",
]


@pytest.fixture
def predict(extractor_archive, predictor, tmp_path, monkeypatch):
    """Runs the command with a model that is loaded already."""
    monkeypatch.chdir(tmp_path)
    patch_load_archive(predictor._model, monkeypatch)
    Path("mixed.jsonl").write_bytes(b"\n".join(MIXED))
    return lambda *arguments: main(["predict", str(extractor_archive), *map(str, arguments)])


def test_predict_matches_predictor_above_threshold(extractor_archive, predictor, capsys):
    assert main(["predict", str(extractor_archive), str(UNSEEN), "--threshold", "0.5"]) == 0
    actual = list(map(json.loads, capsys.readouterr().out.splitlines()))
    expected = predictor.predict_batch_json(read_records(UNSEEN))
    for record, full in zip(actual, expected, strict=True):
        assert record["entities"] == [e for e in full["entities"] if e["score"] >= 0.5]


def test_predict_reads_every_format(predict, predictor):
    assert predict(FIXTURES / "formats", "-o", "new/found.jsonl") == 0
    actual = read_records("new/found.jsonl")
    assert len(actual) >= 9
    assert_same_records(actual, predictor.predict_batch_json(actual))


def test_predict_isolates_invalid_line_and_fails(predict, capsys):
    assert predict("mixed.jsonl", "-o", "found.jsonl") == 1
    actual = read_records("found.jsonl")
    assert [record.get("id") for record in actual] == [1, None, 3, 4, 5, None]
    assert [record.get("text") for record in actual] == ["Zoë left.", None, None, None, "", None]
    assert actual[0]["mine"] == 7
    assert [actual[n]["input"] for n in (1, 3, 5)] == ["not JSON", '{"id": 4}', "[6]"]
    assert actual[2]["error"].startswith("mixed.jsonl, line 4: this is not in utf-8")
    assert "4 texts could not be used" in capsys.readouterr().err


def test_predict_resumes_after_truncation_at_any_offset(predict, capsys):
    predict("mixed.jsonl", "-o", "found.jsonl")
    whole = Path("found.jsonl").read_bytes()
    line_ends = [n for n, byte in enumerate(whole) if byte == ord("\n")]
    for size in {0, 1, 30, *line_ends, *(end + 1 for end in line_ends)}:
        Path("found.jsonl").write_bytes(whole[:size])
        capsys.readouterr()
        assert predict("mixed.jsonl", "-o", "found.jsonl", "--resume") == 1
        assert Path("found.jsonl").read_bytes() == whole
        assert "4 texts could not be used" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("contents", "flags", "message"),
    [
        ('{"text": "Another."}\n', [], "--resume, or replace it with --force"),
        ('{"text": "Another."}\n', ["--resume"], "line 1 is not the prediction"),
        ("my notes", ["--resume"], "line 1 is not the prediction"),
        ('{"text": "Another."}', ["--resume"], "line 1 is not the prediction"),
        ('{"note": "to be contin', ["--resume"], "line 1 is not the prediction"),
    ],
)
def test_predict_preserves_existing_file(predict, contents, flags, message, capsys):
    predict(UNSEEN, "-o", "found.jsonl")
    Path("found.jsonl").write_text(contents)
    assert predict(UNSEEN, "-o", "found.jsonl", *flags) == 1
    assert message in capsys.readouterr().err
    assert Path("found.jsonl").read_text() == contents


def test_predict_rejects_resume_with_other_settings(predict, capsys):
    assert predict(UNSEEN, "-o", "found.jsonl", "--threshold", "0.5") == 0
    half = Path("found.jsonl").read_bytes()[:700]
    Path("found.jsonl").write_bytes(half)
    assert predict(UNSEEN, "-o", "found.jsonl", "--resume") == 1
    assert 'started with overrides {"model.threshold": 0.5}' in capsys.readouterr().err

    Path("other.tar.gz").write_bytes(b"another model")
    same = [str(UNSEEN), "-o", "found.jsonl", "--resume", "--threshold", "0.5"]
    assert main(["predict", "other.tar.gz", *same]) == 1
    assert "started with the archive" in capsys.readouterr().err
    assert Path("found.jsonl").read_bytes() == half
    assert predict(*same) == 0


def test_predict_writes_nan_as_null(predict, predictor):
    line = '{"id": NaN, "text": "", "sizes": [1e999, 2]}'
    expected = '{"id": null, "text": "", "sizes": [null, 2], "entities": [], "relations": []}\n'
    Path("nan.jsonl").write_text(line)
    for flags in [], ["--resume"]:
        assert predict("nan.jsonl", "-o", "found.jsonl", *flags) == 0
        assert Path("found.jsonl").read_text() == expected
    assert predictor.dump_line(predictor.predict_json(predictor.load_line(line))) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--workers", "2"], "--workers needs --ray"),
        (["--ray", "--workers", "0"], "from 1 up"),
        (["--ray", "--cuda-device", "1"], "CUDA_VISIBLE_DEVICES"),
        (["/dev/null", "--ray"], "read an input twice"),
        (["-o", "found.parquet"], "unseen.jsonl is not Parquet"),
        (["-o", "found.parquet", "--resume"], "cannot be resumed"),
        (["--overrides", "[]"], "must be an object"),
    ],
)
def test_predict_rejects_invalid_options(predict, arguments, message, capsys):
    assert predict(UNSEEN, *arguments) == 1
    assert message in capsys.readouterr().err


def test_predict_reports_missing_extra(predict, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert predict(UNSEEN, "--ray") == 1
    assert "pip install '.[ray]'" in capsys.readouterr().err


def test_predict_preserves_parquet_column_types(predict, predictor, monkeypatch):
    monkeypatch.setattr("nnre_allennlp.common.batching.GROUP_CHARACTER_COUNT", 200)
    texts = [record["text"] for record in read_records(UNSEEN)]
    first = pa.table(
        {
            "text": [None, *texts[:4]],
            "seen": pa.array(range(5), pa.timestamp("ns", "UTC")),
            "error": [b"\xff"] * 5,
            "entities": ["never read"] * 5,
        }
    )
    pq.write_table(first, "a.parquet", row_group_size=2)
    pq.write_table(pa.table({"page": pa.array([7] * 4, pa.int8()), "text": texts[4:]}), "b.parquet")
    assert predict("a.parquet", "b.parquet", "-o", "found.parquet") == 1

    actual = pq.read_table("found.parquet")
    assert actual.select(["text", "seen", "error"])[:5] == first.drop_columns("entities")
    assert actual["page"].combine_chunks() == pa.array([None] * 5 + [7] * 4, pa.int8())
    assert actual["nnre_error"][0].as_py().startswith("a.parquet, row 1: a record needs")
    assert actual["nnre_error"].null_count == len(texts)
    failure, *records = map(to_record, read_documents("found.parquet"))
    assert failure["error"].endswith('Its "text" is null.')
    assert_same_records(
        [{key: record[key] for key in ("text", "entities", "relations")} for record in records],
        predictor.predict_batch_json([{"text": text} for text in texts]),
    )


def test_predict_reads_given_entities_from_every_format(predict):
    assert predict(FIXTURES / "formats", "-o", "found.jsonl", "--given-entities") == 0
    gold = [document.entities for document in read_documents(FIXTURES / "formats")]
    assert [document.entities for document in read_documents("found.jsonl")] == gold


def test_predict_preserves_given_entities_or_writes_error_record(predict, predictor, capsys):
    text = "Ada Okonedu works for Brellin Systems."
    entities = [
        {"start": 21, "end": 37, "label": "ORG", "text": " Brellin Systems", "kb": "Q1"},
        {"start": 0, "end": 11, "label": "PERSON", "text": "Ada Okonedu", "score": 0.1},
    ]
    records = [
        {"text": text, "entities": entities, "relations": "never read"},
        {"id": 1, "text": text, "entities": [{"start": 0, "end": 99, "label": "ORG"}, *entities]},
        {"id": 2, "text": text},
        {"text": text, "entities": []},
    ]
    write_records(Path("given.jsonl"), records)
    flags = "--given-entities", "--map-label", "ORG=Company"
    assert predict("given.jsonl", "-o", "found.jsonl", *flags) == 1
    actual = read_records("found.jsonl")
    assert actual[0]["entities"] == entities
    assert [(r["head"], r["label"], r["tail"]) for r in actual[0]["relations"]] == [
        (1, "works_for", 0)
    ]
    assert actual[1]["error"].startswith('given.jsonl, line 2: entity "ORG" has offsets 0-99')
    assert actual[2]["error"].startswith("given.jsonl, line 3: this text has no entities")
    assert [json.loads(record["input"]) for record in actual[1:3]] == records[1:3]

    settings = {"given_entities": True, "label_map": {"ORG": "Company"}}
    other = type(predictor)(predictor._model, predictor._dataset_reader, **settings)
    for ours, theirs in zip(actual, other.predict_batch_json(records), strict=True):
        assert ours.pop("error", "").endswith(theirs.pop("error", ""))
        assert ours == theirs

    assert predict("given.jsonl", "-o", "found.jsonl", "--resume") == 1
    assert "started with given_entities true" in capsys.readouterr().err

    table = pa.Table.from_pylist(records[:1])
    pq.write_table(table, "given.parquet")
    assert predict("given.parquet", "-o", "found.parquet", *flags) == 0
    assert pq.read_table("found.parquet")["entities"] == table["entities"]
    assert pq.read_table("found.parquet")["relations"].to_pylist() == [actual[0]["relations"]]


def test_predict_rejects_invalid_brat_entity_and_ignores_invalid_relation(predict):
    for name, line in ("a", "T2\tPerson 9 99\tOmar"), ("b", "R1\tbroken"), ("c", "R1\tx A:T1 B:T9"):
        Path(f"{name}.txt").write_text("Ada left.")
        Path(f"{name}.ann").write_text(f"T1\tPerson 0 3\tAda\n{line}\n")
    assert predict("*.ann", "-o", "found.jsonl", "--given-entities") == 1
    failure, *others = read_records("found.jsonl")
    assert (failure["id"], failure["error"][:13]) == ("a", "a.ann, line 2")
    assert [len(record["entities"]) for record in others] == [1, 1]


def test_predict_force_replaces_output_but_never_input(predict):
    Path("found.jsonl").write_text("old")
    assert predict(UNSEEN, "-o", "found.jsonl", "--force") == 0
    before = read_records("found.jsonl")
    assert len(before) == len(read_records(UNSEEN))
    assert predict("found.jsonl", "-o", "found.jsonl", "--force") == 1
    assert read_records("found.jsonl") == before


def test_predict_passes_keys_of_other_tools_through(predict):
    records = [
        {"id": 1, "text": "Ada left.", "label": []},
        {"id": 2, "text": "Omar left.", "label": ["hr", "news"]},
        {"_id": "m3", "text": "Mei left.", "answer": "reject"},
    ]
    assert predict(write_records(Path("in.jsonl"), records), "-o", "out.jsonl") == 0
    for record, actual in zip(records, read_records("out.jsonl"), strict=True):
        assert record.items() <= actual.items()


@pytest.mark.parametrize("position", [0, 1])
def test_predict_isolates_line_that_opens_array(predict, position):
    lines = ['{"id": 1, "text": "Ada left."}', '{"id": 3, "text": "Mei left."}']
    lines.insert(position, '[{"id": 2, "text": "B')
    Path("in.jsonl").write_text("\n".join(lines))
    assert predict("in.jsonl", "-o", "out.jsonl") == 1
    assert [record["id"] for record in read_records("out.jsonl") if "text" in record] == [1, 3]


@pytest.mark.parametrize("change", [{"source": "new"}, {"entities": []}])
def test_predict_rejects_resume_with_changed_input(predict, change, capsys):
    record = {"text": "Ada left.", "entities": [{"start": 0, "end": 3, "label": "Person"}]}
    flags = "-o", "out.jsonl", "--given-entities"
    assert predict(write_records(Path("v1.jsonl"), [record]), *flags) == 0
    assert predict("v1.jsonl", *flags, "--resume") == 0
    assert predict(write_records(Path("v2.jsonl"), [record | change]), *flags, "--resume") == 1
    assert "line 1 is not the prediction" in capsys.readouterr().err


def test_predict_rejects_resume_onto_file_without_predictions(predict, capsys):
    Path("copy.jsonl").write_bytes(UNSEEN.read_bytes())
    assert predict(UNSEEN, "-o", "copy.jsonl", "--resume") == 1
    assert "cannot be resumed" in capsys.readouterr().err


def test_predict_rejects_second_writer(predict, capsys):
    with lock_output("out.jsonl"):
        assert predict(UNSEEN, "-o", "out.jsonl", "--resume") == 1
    assert "Another `nnre predict` is writing" in capsys.readouterr().err
    assert predict(UNSEEN, "-o", "out.jsonl", "--resume") == 0


def test_predict_never_reads_its_outputs(predict):
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("Ada left.")
    for output in "texts/out.jsonl", "texts/out.jsonl", "texts/other.jsonl":
        assert predict("texts", "-o", output, "--force") == 0
        assert len(read_records(output)) == 1


def test_predict_reads_standard_input_and_counts_results(predict, monkeypatch, capsys):
    text = "Ada Okonedu works for Brellin Systems."
    outputs = []
    for content in text, json.dumps({"id": "stdin", "text": text}):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
        assert predict("-") == 0
        outputs.append(capsys.readouterr())
    assert outputs[0] == outputs[1]
    record = json.loads(outputs[0].out)
    counts = f"1 document, {len(record['entities'])} entit"
    assert record["text"] == text and counts in outputs[0].err and "0 errors" in outputs[0].err


def test_predict_continues_after_damaged_document(predict):
    Path("in").mkdir()
    Path("in/a.pdf").write_bytes(b"%PDF-1.7 truncated")
    Path("in/b.csv").write_text("key,title,body\n7,News,Ada left.\n")
    assert predict("in", "-o", "out.jsonl", "--text-key", "title", "body", "--id-key", "key") == 1
    error, row = read_records("out.jsonl")
    assert error["id"] == "a" and "damaged" in error["error"]
    assert (row["id"], row["text"], row["title"]) == ("7", "News\n\nAda left.", "News")


def test_predict_keeps_pandas_metadata_and_extension_types(predict):
    vectors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((1, 3)))
    table = pa.table({"text": ["Ada left."], "vector": vectors}, metadata={"pandas": "{}"})
    pq.write_table(table, "in.parquet")
    assert predict("in.parquet", "-o", "out.parquet") == 0
    actual = pq.read_table("out.parquet")
    assert (actual["vector"], actual.schema.metadata) == (table["vector"], {b"pandas": b"{}"})
