"""brat, ACE, DyGIE++ and the columns of Roth and Yih."""

import pytest

from nnre_allennlp.common.document import AnnotationLevel
from nnre_allennlp.common.errors import InputError


def texts(document):
    return [document.text_of(entity) for entity in document.entities]


def test_brat_preserves_fragments_and_counts_omissions(read, write, report):
    write("a.txt", "left and right\nlung")
    lines = [
        "R1\tBeside Arg2:T1 Arg1:T2\t",
        "T1\tOrgan 0 4;15 19\tleft lung",
        "T2\tOrgan 9 14;15 19\tright lung",
        "E1\tScan:T1",
        "R2\tAbout Arg1:E1 Arg2:T2",
        "*\tPair T1 T2",
        "#1\tAnnotatorNotes T1\tcheck",
    ]
    path = write("a.ann", "\n".join(lines))
    [document] = read(path)
    assert [entity.fragments for entity in document.entities] == [((0, 4), (15, 19)), ()]
    assert list(document.triples()) == [
        ("right\nlung", "Beside", "left and right\nlung"),
        ("left and right\nlung", "About", "right\nlung"),
    ]
    assert {kind for kind, _ in report.counts} == {"equivalence", "note"}
    assert [r.label for r in read(path, brat_equivalences=True)[0].relations] == [
        "Beside",
        "About",
        "Pair",
    ]


@pytest.mark.parametrize(
    ("text", "start"),
    [("é\r\nAda", 3), ("é\r\nAda", 2), ("é\nAda", 3), ("\ufeffé Ada", 2), ("\ufeffé Ada", 3)],
)
def test_brat_repairs_line_ends_and_byte_order_mark(read, write, text, start):
    write("a.txt", text)
    [document] = read(write("a.ann", f"\ufeffT1\tPerson {start} {start + 3}\tAda\r\n\r\n"))
    assert texts(document) == ["Ada"]


def test_brat_empty_file_is_unannotated(read, write):
    write("a.txt", "Ada")
    assert read(write("a.ann", "\n"))[0].annotated is AnnotationLevel.NOTHING


def test_brat_lists_errors_across_files(read, write, tmp_path):
    write("a.txt", "Ada met Eve")
    write("a.ann", "T1\tPerson 1 4\tAda\nT2\tPerson 8 11\tEve\nR1\tMet Arg1:T2 Arg2:T9\n")
    write("b.ann", "")
    with pytest.raises(InputError) as raised:
        read(tmp_path)
    positions = [line.partition(": ")[0] for line in str(raised.value).splitlines()[:-1]]
    assert positions == [f"{tmp_path}/{end}" for end in ("a.ann, line 1", "a.ann, line 3", "b.ann")]


def test_ace_reads_heads_and_types_by_default(read, samples):
    [document] = read(samples / "ace")
    assert [entity.label for entity in document.entities] == ["PER", "PER", "ORG", "ORG"]
    assert list(document.triples()) == [
        ("Ada Okoro", "ORG-AFF", "Holt &amp; Vane"),
        ("She", "ORG-AFF", "bakery"),
    ]


def test_ace_reads_extents_subtypes_and_mention_types(read, samples):
    [document] = read(
        samples / "ace",
        ace_span="extent",
        ace_entity_label="subtype",
        ace_relation_label="subtype",
        ace_mention_types=["NAM", "NOM"],
    )
    assert texts(document) == ["Ada Okoro", "Holt &amp; Vane", "a small\nbakery"]
    assert document.entities[0].label == "PER.Individual"
    assert [relation.label for relation in document.relations] == ["ORG-AFF.Employment"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (">She<", ">He<", r"apf.xml, line 10: entity \"He\""),
        ('SYSTEM "apf.v5.1.1.dtd"', '[<!ENTITY who "Ada">]', "never expanded"),
        ("</document>", "", "not well-formed"),
    ],
)
def test_ace_rejects_invalid_file(read, write, samples, old, new, reason):
    write("a.sgm", (samples / "ace" / "NEWS_1.sgm").read_text())
    markup = (samples / "ace" / "NEWS_1.apf.xml").read_text()
    with pytest.raises(InputError, match=reason):
        read(write("a.apf.xml", markup.replace(old, new)))


def test_columns_decode_commas_brackets_and_slashes(read, write):
    rows = [
        "4 Loc 0 O NNP/,/NNP Lagos/COMMA/Nigeria O O O",
        "4 O 1 O CC and/or O O O",
        "4 O 2 O -LRB- -LRB- O O O",
        "",
        "",
        "5 Other 0 O CD///CD 1///2 O O O",
    ]
    documents = read(write("a.corp", "\n".join(rows)))
    assert [(d.id, d.text) for d in documents] == [
        ("4", "Lagos , Nigeria and/or ("),
        ("5", "1 / 2"),
    ]
    assert texts(documents[0]) == ["Lagos , Nigeria"]


def test_dygie_offsets_are_document_level(read, write):
    item = {
        "doc_key": "a",
        "sentences": [["Hi", "."], ["Ada", "Okoro", "left"]],
        "ner": [[], [[2, 3, "Person"]]],
        "clusters": [],
    }
    [document] = read(write("a.json", [item]))
    assert texts(document) == ["Ada Okoro"]
    assert document.sentences == [(0, 4), (5, 19)]
    assert (document.annotated, document.extra) == (AnnotationLevel.ENTITIES, {"clusters": []})
