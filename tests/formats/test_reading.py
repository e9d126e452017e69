import gzip
import json
import shutil

import pytest

from nnre_allennlp.common import file_io as files
from nnre_allennlp.common.document import AnnotationLevel
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats import ReadOptions, read_documents
from nnre_allennlp.formats.parsing import json_stream

SAMPLES = {
    "records": "records.jsonl",
    "spert": "spert.json",
    "dygie": "dygie.json",
    "brat": "brat",
    "label-studio": "label-studio.json",
    "prodigy": "prodigy.jsonl",
    "doccano": "doccano.jsonl",
    "columns": "columns.corp",
}
TRIPLES = [("Ada Okoro", "works_for", "Northwind"), ("Northwind", "based_in", "Lagos")]
RECORDS = [{"id": n, "text": f'Zoë 🚀 "said" [{n}],\n' * n} for n in range(150)]


@pytest.mark.parametrize(("format", "name"), SAMPLES.items())
def test_read_documents_gives_same_triples_in_every_format(read, samples, format, name):
    [document] = read(samples / name)
    assert list(document.triples()) == TRIPLES
    assert [entity.label for entity in document.entities] == ["Person", "Company", "Place"]
    assert read(samples / name, format=format) == [document]


@pytest.mark.parametrize("name", [*SAMPLES.values(), "ace"])
def test_read_documents_can_skip_annotations(read, samples, name):
    [document] = read(samples / name, annotations=False)
    assert document.text
    assert (document.annotated, document.entities) == (AnnotationLevel.NOTHING, [])


@pytest.mark.parametrize("name", ["spert.json", "columns.corp", "prodigy.jsonl"])
@pytest.mark.parametrize("new_name", ["corpus.txt", "corpus", "corpus.gz"])
def test_read_documents_detects_format_by_content(read, samples, tmp_path, name, new_name):
    content = (samples / name).read_bytes()
    (tmp_path / new_name).write_bytes(gzip.compress(content) if "gz" in new_name else content)
    assert read(tmp_path / new_name) == read(samples / name)


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "reversed"])
def test_read_documents_reads_concatenated_exports(read, write, samples, step):
    paths = sorted(samples.glob("*.json*"))[::step]
    paths.insert(4, write("empty.jsonl", [{"text": "No", "entities": [], "relations": []}]))
    joined = write("joined.jsonl", "".join(path.read_text() for path in paths))
    assert read(joined) == read(paths)


def test_read_documents_disambiguates_equal_file_names(read, write, tmp_path):
    for name in "news/may/1.txt", "news/june/1.txt", "news/june/1.ann", "news/june/2.txt":
        write(name, "")
    assert [document.id for document in read(tmp_path)] == ["june/1", "2", "may/1"]


def test_read_documents_detects_format_after_first_object(read, write, samples):
    empty = {"text": "Nothing here.", "entities": [], "relations": []}
    annotated = json.loads((samples / "doccano.jsonl").read_text())
    assert [len(d.entities) for d in read(write("a.jsonl", [empty, annotated]))] == [0, 3]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2, ensure_ascii=False),
        json.dumps(RECORDS[:9]) + "\n\ufeff" + json.dumps(RECORDS[9:]) + "[]",
        "\n".join(json.dumps(record, indent=4) for record in RECORDS),
    ],
    ids=["windows", "array", "pretty array", "joined arrays", "pretty objects"],
)
def test_read_documents_ignores_json_layout(read, write, content):
    assert [{"id": d.id, "text": d.text} for d in read(write("a.jsonl", content))] == RECORDS


def test_read_documents_yields_each_file_once(read, samples, tmp_path):
    shutil.copytree(samples / "brat", tmp_path / "deep" / "brat")
    (tmp_path / ".hidden.json").write_text("{")
    for pattern in "", "**", "**/*.txt", "deep/brat/*", "deep/*/a1.ann":
        assert read(f"{tmp_path}/{pattern}") == read(samples / "brat")


def test_read_documents_lists_or_skips_all_errors(read, write, report):
    ada = {"start": 0, "end": 3, "label": "Person"}
    relation = {"head": 0, "tail": 1, "label": "knows"}
    lines = [
        json.dumps(
            {"text": "Ada Eve", "entities": [ada, {**ada, "end": 9}], "relations": [relation]}
        ),
        '{"text": "cut off", ',
        "",
        json.dumps({"text": "Ada", "entities": [ada], "relations": [relation]}),
        '{\n  "text": oops,\n  "id": 1\n}',
        "[" * 100_000,
        '"Ada"',
        json.dumps({"text": "Fine."}),
    ]
    path = write("a.jsonl", "\n".join(lines))
    with pytest.raises(InputError) as raised:
        read(path)
    *problems, summary = str(raised.value).splitlines()
    positions = [problem.partition(": ")[0] for problem in problems]
    assert positions == [f"{path}, line {index}" for index in (1, 2, 4, 5, 9, 10)]
    assert "--skip-invalid" in summary

    report.counts.clear()
    documents = read(path, skip_invalid=True)
    assert [(d.text, len(d.entities)) for d in documents] == [
        ("Ada Eve", 1),
        ("Ada", 1),
        ("Fine.", 0),
    ]
    assert report.lines()[:4] == [
        "1 entity skipped as invalid",
        "1 relation omitted: an argument was omitted",
        "4 documents skipped as invalid",
        "1 relation skipped as invalid",
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_read_documents_names_encoding_option(read, tmp_path, encoding):
    path = tmp_path / "a.jsonl"
    path.write_text('{"text": "Zoë"}', encoding=encoding)
    with pytest.raises(InputError, match=f"--encoding.*{encoding}"):
        read(path, skip_invalid=True)
    assert read(path, encoding=encoding)[0].text == "Zoë"


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.json", '[{"text": "a"}, {"text": ', "item 2: the array is not valid JSON"),
        ("a.json", '[{"text": "a"}', "no closing"),
        ("a.jsonl.gz", '{"text": "a"}', "gzip"),
        ("a.dat", "text,label\n", "--from"),
        ("a.sgm", "<DOC/>", "annotations are missing"),
    ],
)
def test_read_documents_never_skips_unreadable_file(read, write, name, content, reason):
    with pytest.raises(InputError, match=reason):
        read(write(name, content), skip_invalid=True)


def test_read_documents_reports_missing_file_first(samples, tmp_path):
    with pytest.raises(InputError, match="typo: no such file"):
        next(read_documents([samples / "spert.json", tmp_path / "typo"]))


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", "word " * 300), ("a.jsonl", [{"text": "word " * 300}])]
)
def test_read_documents_rejects_oversized_document(read, write, monkeypatch, name, content):
    for module in files, json_stream:
        monkeypatch.setattr(module, "MAX_DOCUMENT_LENGTH", 1000)
    with pytest.raises(InputError, match="at most 1,000 characters"):
        read(write(name, content))
    assert len(read(write("short.jsonl", [{"text": "word"}] * 500))) == 500


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("file", [("a", "One\ntwo.\n \nThree.\n")]),
        ("paragraph", [("a:1", "One\ntwo."), ("a:4", "Three.")]),
        ("line", [("a:1", "One"), ("a:2", "two."), ("a:4", "Three.")]),
    ],
)
def test_read_documents_splits_plain_text(read, write, unit, expected):
    documents = read(write("a.txt", "\ufeffOne\r\ntwo.\r\n \r\nThree.\r\n"), text_unit=unit)
    assert [(document.id, document.text) for document in documents] == expected
    assert {document.annotated for document in documents} == {AnnotationLevel.NOTHING}


def test_read_documents_renames_and_drops_labels(read, samples, report):
    [document] = read(
        samples / "records.jsonl",
        drop_entities=["Person", "Persn"],
        rename_entities={"Place": "City"},
        rename_relations={"based_in": "seat"},
    )
    assert [entity.label for entity in document.entities] == ["Company", "City"]
    assert list(document.triples()) == [("Northwind", "seat", "Lagos")]
    assert '"Persn"' in report.lines()[-1]


def test_read_documents_applies_no_relation_labels(read, samples):
    [document] = read(samples / "prodigy.jsonl", no_relation=["BASED-IN"])
    assert [relation.label for relation in document.relations] == ["works_for", "No-rel"]


def test_read_documents_trims_whitespace(read, write):
    spans = [{"start": start, "end": end, "label": "X "} for start, end in [(0, 1), (0, 5)]]
    [document] = read(write("a.jsonl", [{"text": " Ada\n", "entities": spans}]))
    assert [(document.text_of(entity), entity.label) for entity in document.entities] == [
        ("Ada", "X")
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"format": "conll"},
        {"encoding": "utf-9"},
        {"skip_invalid": "yes"},
        {"drop_entities": "Other"},
        {"rename_relations": ["a", "b"]},
        {"ace_mention_types": ["NAME"]},
    ],
)
def test_read_documents_reports_invalid_option(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        ReadOptions(**settings)


def test_read_documents_follows_directory_links_once(read, write, tmp_path):
    write("elsewhere/a.txt", "Ada")
    write("corpus/b.txt", "Eve")
    (tmp_path / "corpus" / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "corpus" / "cycle").symlink_to(tmp_path / "corpus")
    assert [document.text for document in read(tmp_path / "corpus")] == ["Eve", "Ada"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_read_documents_rejects_utf16_without_byte_order_mark(read, tmp_path, encoding):
    (tmp_path / "a.txt").write_text("Ada left.", encoding=encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path / "a.txt")
    assert read(tmp_path / "a.txt", encoding=encoding)[0].text == "Ada left."
