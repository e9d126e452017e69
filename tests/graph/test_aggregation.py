import math
from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnre_allennlp.common.document import SYMMETRIC_KEY
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.graph import aggregate_facts
from tests.support.documents import QUICK_SETTINGS, build_relation_document, parse_markup


def build_scored_document(score, verb="joined", person="Ada", company="Acme"):
    document = parse_markup(f"[{person}|Person] {verb} [{company}|Company].", (0, "works_for", 1))
    return replace(document, relations=[replace(document.relations[0], score=score)])


def merge_across_documents(names, label, **options):
    documents = [parse_markup(f"[{name}|{label}] in [X|Loc]", (0, "r", 1)) for name in names]
    return sorted(fact.head for fact in aggregate_facts(documents, **options))


def merge_within_document(markup, **options):
    """Relate every entity to one location, and return the name that each one resolves to."""
    count = markup.count("|")
    document = parse_markup(f"{markup} [X|Loc]", *((i, f"r{i}", count) for i in range(count)))
    return [fact.head for fact in aggregate_facts([document], **options)]


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("Person", ["Ada Okoro", "ADA OKORO", "Dr. Ada Okoro", "Ms Ada\nOkoro", "Ada Okoro’s"]),
        ("PER", ["J. R. O'Neil", "J.R. O’Neil"]),
        ("Company", ["Northwind, Ltd.", "Northwind", "NORTHWIND LIMITED", "the northwind co."]),
        ("Org", ["Wal-Mart S.A.", "Walmart", "Wal Mart", "Ｗａｌｍａｒｔ"]),
        ("Loc", ["U.S.", "US"]),
        ("Loc", ["Dallas", "Dallas.", "Dallas,"]),
    ],
)
def test_aggregate_facts_merges_spellings_in_any_order(label, names):
    assert merge_across_documents(names, label) == names[:1]
    assert merge_across_documents(names[::-1], label) == names[:1]


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("Person", ["Ada Okoro", "Ben Okoro", "Okoro"]),
        ("Person", ["Mr. Okoro", "Ms. Okoro", "Okoro"]),
        ("Person", ["Holt", "Mrs. Holt"]),
        ("Person", ["James Holt", "James Holt Jr.", "James Holt Sr."]),
        ("Company", ["General Motors", "Motors", "Ltd.", "Inc."]),
        ("Language", ["C", "C#", "C++"]),
        ("Dose", ["3.5 mg", "35 mg", "3-5 mg", "-5", "5", "5%", ".5"]),
        ("Loc", ["Aurora", "Aurora, CO", "दिल", "दाल", "?", "!"]),
    ],
)
def test_aggregate_facts_separates_different_names(label, names):
    assert merge_across_documents(names, label) == sorted(names)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Ada Okoro; Ms. Okoro; Okoro; A. Okoro", "Ada Okoro; Ada Okoro; Ada Okoro; Ada Okoro"),
        ("van Dam; Eva van Dam", "Eva van Dam; Eva van Dam"),
        ("Ada Okoro; Ben Okoro; Okoro; B. Okoro", "Ada Okoro; Ben Okoro; Okoro; Ben Okoro"),
        ("Ada Okoro; B. Okoro; Okoro", None),
        ("James Holt; Mrs. Holt", None),
        ("James Holt; Mr. Holt; Ms. Holt", None),
        ("Mr. James Holt; Ms. Holt", None),
        ("James Holt; Holt Jr.", None),
        ("James Holt Jr.; James Holt Sr.; Holt", None),
        ("Mrs. Eva Holt; Mrs. Holt", "Mrs. Eva Holt; Mrs. Eva Holt"),
    ],
)
def test_aggregate_facts_resolves_only_unambiguous_surnames(names, expected):
    markup = " and ".join(f"[{name}|Person]" for name in names.split("; "))
    assert merge_within_document(markup) == (expected or names).split("; ")


def test_aggregate_facts_resolves_surnames_only_for_person_labels():
    markup = "[Ada York|Buyer] and [York|Buyer]"
    assert merge_within_document(markup) == ["Ada York", "York"]
    assert merge_within_document(markup, person_labels=["Buyer"]) == ["Ada York"] * 2


def test_aggregate_facts_separates_the_arguments_of_one_relation():
    document = parse_markup("[Holt|Person] hired [James Holt|Person].", (0, "hired", 1))
    (fact,) = aggregate_facts([document])
    assert (fact.head, fact.tail) == ("Holt", "James Holt")


@pytest.mark.parametrize(
    "definition",
    [
        "[World Health Organization|Org] (WHO)",
        '[World Health Organization|Org] ("[WHO|Org]")',
        "[World Health Organization ( WHO )|Org]",
        "[WHO|Org] (World Health Organization)",
    ],
)
def test_aggregate_facts_expands_defined_abbreviations(definition):
    names = merge_within_document(f"{definition} met. [W.H.O.|Org] left.")
    assert set(names) == {"World Health Organization"}


@pytest.mark.parametrize(
    "prefix",
    ["[Northwind|Org] (UK)", "[Urban Kitchens|Org] (UK) and [United Kilns|Org] (UK)"],
)
def test_aggregate_facts_ignores_unrelated_or_conflicting_parentheses(prefix):
    assert merge_within_document(f"{prefix} sued [UK|Org]")[-1] == "UK"


def test_aggregate_facts_applies_aliases_before_automatic_rules():
    markup = "[Ada Okoro|Person] and [Okoro|Person]"
    aliases = {"okoro": "Ben Okoro"}
    assert merge_within_document(markup, aliases=aliases) == ["Ada Okoro", "Ben Okoro"]
    aliases = {"Ada Okoro": "Ada Holt"}
    assert merge_within_document(markup, aliases=aliases) == ["Ada Holt"] * 2


@pytest.mark.parametrize(
    ("aliases", "expected"),
    [
        ({"NW": "Northwind"}, ["Northwind"]),
        ({"Northwind GmbH": "Northwind GmbH"}, ["NW", "Northwind GmbH", "Northwind Ltd."]),
        ({"NW": "Northwind Ltd.", "ND": "Northwind GmbH"}, ["Northwind GmbH", "Northwind Ltd."]),
    ],
)
def test_aggregate_facts_merges_and_splits_by_alias(aliases, expected):
    names = ["NW", "Northwind Ltd.", "Northwind GmbH"]
    assert merge_across_documents(names, "Company", aliases=aliases) == expected


def test_aggregate_facts_counts_a_repeated_sentence_once():
    documents = [build_scored_document(0.6, verb) for verb in ["joined", "JOINED", "\n joined,"]]
    (fact,) = aggregate_facts(documents)
    assert (fact.score, fact.mention_count, fact.document_count) == (0.6, 3, 3)


def test_aggregate_facts_applies_the_threshold_to_the_combined_score():
    documents = [build_scored_document(0.5, verb) for verb in ["joined", "leads"]]
    assert [fact.score for fact in aggregate_facts(documents, threshold=0.75)] == [0.75]
    assert aggregate_facts(documents, threshold=0.76) == []
    with pytest.raises(InputError, match="threshold"):
        aggregate_facts(documents, threshold=75)


@pytest.mark.parametrize("is_symmetric", [False, True])
def test_aggregate_facts_merges_directions_only_if_symmetric(is_symmetric):
    document = parse_markup(
        "[Ben|Person] met [Ada|Person]. [Ada|Person] saw [Ben|Person].",
        *[(0, "met", 1), (2, "met", 3)],
    )
    document.extra = {SYMMETRIC_KEY: ["met"] * is_symmetric}
    facts = aggregate_facts([document])
    assert [fact.mention_count for fact in facts] == ([2] if is_symmetric else [1, 1])
    for fact in facts:
        assert fact.document_count == 1
        assert {document.text[e.head_start : e.head_end] for e in fact.evidence} == {fact.head}


def test_aggregate_facts_separates_entity_labels():
    documents = [
        build_relation_document("Ada"),
        parse_markup("[Ada|Ship] joined [Northwind|Company].", (0, "works_for", 1)),
    ]
    assert [fact.head_label for fact in aggregate_facts(documents)] == ["Person", "Ship"]


@QUICK_SETTINGS
@given(
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.sampled_from(["joined", "leads", "founded"]),
            st.sampled_from(["Ada Okoro", "Ben Okoro"]),
            st.sampled_from(["Acme", "Quill"]),
        )
    )
)
def test_aggregate_facts_matches_direct_grouping(mentions):
    expected = defaultdict(lambda: defaultdict(list))
    for score, verb, person, company in mentions:
        expected[person, company][verb].append(score)
    facts = aggregate_facts(build_scored_document(*mention) for mention in mentions)
    assert sorted((fact.head, fact.tail) for fact in facts) == sorted(expected)
    assert [fact.score for fact in facts] == sorted((fact.score for fact in facts), reverse=True)
    for fact in facts:
        groups = expected[fact.head, fact.tail].values()
        assert fact.mention_count == sum(map(len, groups))
        assert fact.score == pytest.approx(1 - math.prod(1 - max(g) for g in groups), abs=1e-6)
