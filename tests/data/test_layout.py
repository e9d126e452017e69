import json

import pytest

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.data.layout import FORMAT_VERSION, Layout, LayoutSettings, learn_layout
from tests.support.documents import build_relation_document, parse_markup

NESTED = parse_markup("[Ada|Person] left [Bank of [Oslo|Place]|Company].", (0, "a", 2), (2, "b", 0))
ACROSS = parse_markup("[Ada|Person] is new. She joined [Northwind|Company].", (0, "works_for", 1))


def learn(*documents, **settings):
    return learn_layout(documents, LayoutSettings(**settings))


def shape(layout):
    return layout.grain, layout.passage_sentences, layout.labels.diagonals


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (build_relation_document(), ("words", 1, 1)),
        (NESTED, ("words", 1, 2)),
        (ACROSS, ("words", 2, 1)),
        (parse_markup("She sang in [Wham! The Musical|Show]."), ("words", 2, 1)),
        (parse_markup("It binds [IL|Gene]2/[p53|Gene]."), ("parts", 1, 1)),
        (parse_markup("[서울|Place]에 갔다."), ("characters", 1, 1)),
    ],
)
def test_layout_is_minimal_for_data(document, expected):
    assert shape(learn(document)) == expected


def test_layout_ignores_rare_cases():
    assert shape(learn(*[build_relation_document()] * 600, NESTED, ACROSS)) == ("words", 1, 1)


def test_layout_ignores_relation_beyond_maximum_passage():
    far = parse_markup("[Ada|Person] came. " + "It rained. " * 20 + "[Bo|Person]", (0, "met", 1))
    assert learn(build_relation_document(), far).passage_sentences == 1


def test_layout_settings_override_data():
    layout = learn(
        build_relation_document(), grain="parts", passage_sentences=3, diagonals=2, schema=False
    )
    assert (shape(layout), layout.labels.schema) == (("parts", 3, 2), None)


def test_layout_schema_generalizes_only_singleton_signatures():
    often = [parse_markup("[a|A] [b|B] [c|C] [d|D]", (0, "r", 1), (0, "s", 1), (2, "s", 3))] * 2
    schema = learn(*often, parse_markup("[c|C] [d|D]", (0, "r", 1))).labels.schema
    assert sorted(map("".join, schema)) == ["ArB", "ArD", "AsB", "CrB", "CrD", "CsD"]


@pytest.mark.parametrize("settings", [{}, {"schema": False, "symmetric": ["a"], "language": "ja"}])
def test_layout_round_trips_through_json(settings):
    layout = learn(NESTED, ACROSS, build_relation_document(label='line\nbreak "é"'), **settings)
    assert Layout.from_json(layout.to_json()) == layout
    assert "\n" not in layout.to_json()  # it is one line of the vocabulary


def test_layout_rejects_newer_format():
    with pytest.raises(InputError, match="Upgrade"):
        Layout.from_json(json.dumps({"format_version": FORMAT_VERSION + 1}))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("language", "English"),
        ("language", None),
        ("symmetric", "works_for"),
        ("symmetric", ["works_fro"]),
        ("schema", None),
        ("schema", [["Person", "works_for"]]),
        ("schema", [["Person", "works_for", "Firm"]]),
        ("grain", "letters"),
        ("diagonals", 0),
        ("passage_sentences", 1.5),
    ],
)
def test_layout_settings_report_invalid_value(name, value):
    with pytest.raises(InputError, match=f"The setting {name}"):
        learn(build_relation_document(), **{name: value})


def test_layout_rejects_data_without_entities():
    with pytest.raises(InputError, match="no entities"):
        learn(parse_markup("It rained."))


def test_layout_extends_initial_layout():
    previous = learn(NESTED, ACROSS, symmetric=["a"], grain="parts")
    sailed = parse_markup("[Ada|Person] sailed the [Argo|Boat].", (0, "aboard", 1))
    later = learn_layout([sailed], LayoutSettings(), previous)
    assert shape(later) == shape(previous) == ("parts", 2, 2)
    assert later.labels.symmetric == {"a"}
    assert later.labels.schema == previous.labels.schema | {("Person", "aboard", "Boat")}
    assert later.labels.cells[: len(previous.labels.cells)] == previous.labels.cells

    last = learn_layout([parse_markup("[Rex|Animal] barked.")], LayoutSettings(), later)
    assert last.labels.order_by_creation().entities == (*previous.labels.entities, "Boat", "Animal")
    assert Layout.from_json(last.to_json()) == last
    assert [json.loads(item.to_json())["format_version"] for item in (previous, last)] == [1, 2]
