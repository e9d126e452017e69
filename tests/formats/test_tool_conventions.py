"""Conventions of the tools' own exports, each reduced to a few invented lines."""

import openpyxl
import pytest

from nnre_allennlp.formats import write_documents
from tests.support.documents import parse_markup

SPAN_LAYER = "#T_SP=custom.Span|label"


def format_webanno(layers, ada_cells, bo_cells, *more_rows):
    rows = [f"1-1\t0-3\tAda\t{ada_cells}\t", f"1-2\t4-6\tBo\t{bo_cells}\t", *more_rows]
    return "\n".join(["#FORMAT=WebAnno TSV 3.3", *layers, "", "#Text=Ada Bo", *rows])


def list_entities(document):
    return [(document.text_of(entity), entity.label) for entity in document.entities]


@pytest.mark.parametrize(
    ("layers", "ada_cells", "bo_cells", "label"),
    [
        (["#T_SP=custom.Drug|certainty|Drug"], "high\tP", "_\t_", "P"),
        (
            ["#T_SP=custom.Event|ROLE_custom.Event:args_L|custom.A|kind"],
            "by\t1-2\tP",
            "_\t_\t_",
            "P",
        ),
        (["#T_SP=custom.Event|ROLE_custom.Event:args_L|custom.A"], "by\t1-2", "_\t_", "Event"),
        (
            ["#T_SP=org.dkpro.core.api.pdf.type.PdfPage|width", SPAN_LAYER],
            "9[1]\tP",
            "9[1]\t_",
            "P",
        ),
        (
            [SPAN_LAYER, "#T_RL=custom.Link|label|BT_a.api.segmentation.type.Token"],
            "P\t_\t_",
            "_\tnext\t1-1",
            "P",
        ),
    ],
)
def test_webanno_selects_layers_and_label_feature(read, write, layers, ada_cells, bo_cells, label):
    (document,) = read(write("a.tsv", format_webanno(layers, ada_cells, bo_cells)))
    assert list_entities(document) == [("Ada", label)]


def test_webanno_counts_zero_width_span(read, write, report):
    content = format_webanno([SPAN_LAYER], "P", "_", "1-2.1\t6-6\t\tGap\t")
    assert list_entities(*read(write("a.tsv", content))) == [("Ada", "P")]
    assert report.lines() == ["1 entity omitted: it covers no text"]


def test_inception_project_yields_final_annotations(read, write, tmp_path):
    write("exportedproject.json", '{"name": "Trial"}')
    write("source/a.txt", "Ada Bo")
    for name in "annotation/a.txt/kim", "curation/a.txt/CURATION_USER", "annotation/b.txt/lee":
        write(f"{name}.tsv", format_webanno([SPAN_LAYER], name[-3:], "_"))
    write("annotation/b.txt/INITIAL_CAS.tsv", format_webanno([], "", ""))
    assert [document.entities[0].label for document in read(tmp_path)] == ["lee", "SER"]


def test_bio_splits_at_document_marker_and_keeps_hashtags(read, write):
    rows = ["-DOCSTART- -X- O O", "Ada\tB-P", "#doctor\tO", "#doc\tO"] * 2
    documents = read(write("a.tsv", "\r\n".join(rows)))
    assert [document.text for document in documents] == ["Ada #doctor #doc"] * 2


@pytest.mark.parametrize("first", [0, 1])
def test_bio_tails_follow_index_column(read, write, first):
    rows = [("Ada B-P ['met']", 1), ("Bo B-P ['N']", 1), ("Cy B-P ['N']", 2)]
    lines = [f"{n} {row} [{tail + first}]" for n, (row, tail) in enumerate(rows, first)]
    assert list(read(write("a.bio", "\n".join(lines)))[0].triples()) == [("Ada", "met", "Bo")]


def test_pubtator_resolves_variant_and_composite_identifiers(read, write):
    mentions = ["1\t0\t4\tV66M\tVariant\tp|SUB|V|66|M", "1\t12\t16\trash\tDisease\tD1;D2"]
    lines = ["1|t|V66M causes rash", *mentions]
    (document,) = read(write("a.txt", "\n".join([*lines, "1\tCauses\tp|SUB|V|66|M\tD2\tNovel"])))
    assert list(document.triples()) == [("V66M", "Causes", "rash")]
    assert read(write("b.txt", "\n".join(lines)))[0].annotated.value == "entities"


def test_strings_count_qualifiers(read, write, report):
    row = {"subject": "Ada", "predicate": "plays", "object": {"@value": "Bo", "inWork": "Tides"}}
    (document,) = read(write("a.jsonl", [{"text": "Ada is Bo in Tides.", "spo_list": [row]}]))
    assert list(document.triples()) == [("Ada", "plays", "Bo")]
    assert report.lines() == ['1 qualifier omitted: only "@value" is read']


@pytest.mark.parametrize(
    "annotations",
    [
        {"relation": [{"head": "Ada", "head_type": "P", "relation": "is", "tail": "Ada"}]},
        {"entities": [{"word": "Ada", "label": "P"}]},
        {"entities": [[0, 3, "P"]], "cats": ["news"]},
    ],
)
def test_json_variant_yields_entity(read, write, annotations):
    (document,) = read(write("a.jsonl", [{"text": "Ada left."} | annotations]))
    assert ("Ada", "P") in list_entities(document)


def test_triple_table_keeps_numeric_zero(read, tmp_path):

    workbook = openpyxl.Workbook()
    for row in ["sentence", "head", "relation", "tail"], ["Ada scored 0.", "Ada", "scored", 0]:
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert list(read(tmp_path / "a.xlsx")[0].triples()) == [("Ada", "scored", "0")]


def test_comments_column_does_not_merge_rows(read, write):
    assert len(read(write("a.csv", "id,text,Comments\n1,Ada left.,a\n1,Ada left.,b\n"))) == 2


@pytest.mark.parametrize("name", ["triples.csv", "triples.csv.gz"])
def test_directory_skips_own_triples(read, write, tmp_path, name):
    write("a.txt", "Ada left.")
    write_documents([parse_markup("[Ada|P] met [Bo|P]", (0, "met", 1))], tmp_path / name)
    assert [document.id for document in read(tmp_path, annotations=False)] == ["a"]
