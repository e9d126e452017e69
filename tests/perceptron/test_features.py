"""Hashed features must coincide exactly where the same features, spelled out, coincide."""

import random
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

from nnre_allennlp.common.annotations import Mention
from nnre_allennlp.perceptron import extended_features
from nnre_allennlp.perceptron.extractor import Pairs
from nnre_allennlp.perceptron.features import (
    add_pair_features,
    extract_mention_features,
    extract_word_features,
)
from nnre_allennlp.perceptron.hashed_passages import Analysis, HashedPassages
from nnre_allennlp.perceptron.hashing import hash_strings
from nnre_allennlp.perceptron.inference import Beam
from nnre_allennlp.perceptron.sparse_features import FeatureBuilder
from nnre_allennlp.perceptron.spelling import get_word_shape
from nnre_allennlp.perceptron.word_classes import CLASS_BY_WORD, get_word_class

SHAPES = {"Ada": "Xx*", "ada": "x*", "Bo": "Xx", "7": "d"}
EXTENDED_WORDS = {
    "Jan.": ("jan", "month X", "Xx*."),
    "jan": ("jan", "month x", "x*"),
    "Monday": ("monday", "weekday X", "Xx*"),
    "Sunday": ("sunday", "weekday X", "Xx*"),
    "Monaco": ("monaco", "X", "Xx*"),
    "17": ("00", "d", "d*"),
    "42": ("00", "d", "d*"),
    ".": (".", ".", "."),
}
MENTIONS = [Mention(0, 1, ""), Mention(2, 5, ""), Mention(3, 4, ""), Mention(6, 8, "")]


@pytest.fixture
def passages():
    return [
        Analysis(
            random.choices(list(SHAPES), k=9),
            random.choices(["NN", "NNP", "VB"], k=9),
            random.choices(["be", "go"], k=9),
            [(head, random.choice(["NP", "VP"])) for head in sorted(random.sample(range(9), 6))],
            [[Mention(0, 1, "a"), Mention(random.choice([1, 2]), 5, random.choice("ab"))]],
        )
        for _ in range(6)
    ]


def tokens(name, passage, indices):
    for kind, row in enumerate(([w.lower() for w in passage.words], passage.tags, passage.lemmas)):
        values = [row[i] for i in indices if 0 <= i < len(row)]
        yield from ((name, kind, gram) for gram in [*values, *pairwise(values)])


def get_positional_class(passage, i):
    for start, end, label in passage.classes[0]:
        if start <= i < end:
            return label, i == start, i == end - 1
    return (None,)


def assert_alike(hashed, spelled):
    def overlaps(sparse_features):
        counts = list(map(Counter, sparse_features))
        return [[(a & b).total() for a in counts] for b in counts]

    assert overlaps(hashed) == overlaps(spelled)


def split(sparse_features):
    return [
        sparse_features.hashes[start:end].tolist()
        for start, end in pairwise(sparse_features.bounds)
    ]


def extract_pair_features(text, first, second, labels):
    builder = FeatureBuilder(len(first.starts))
    add_pair_features(builder, text, first, second, labels)
    return builder.build()


def extract_extended_pair_features(text, spans, labels):
    pairs = Pairs.from_spans(spans)
    builder = FeatureBuilder(len(pairs.first))
    extended_features.add_pair_features(builder, text, spans, np.array(labels), pairs)
    return builder.build()


def describe_word(passage, index):
    """Return the normalized form, class and shape of a word, or Nones outside `passage`."""
    if not 0 <= index < len(passage.words):
        return None, None, None
    return EXTENDED_WORDS[passage.words[index]]


@pytest.fixture
def extended_passages():
    generator = random.Random(0)
    return [Analysis(generator.choices(list(EXTENDED_WORDS), k=9)) for _ in range(8)]


def test_extended_word_features_match_oracle(extended_passages):
    def list_features(passage, i):
        word, lower = passage.words[i], passage.words[i].lower()
        window = (describe_word(passage, i + offset) for offset in range(-2, 3))
        forms, classes, shapes = zip(*window, strict=True)
        values = ["bias", word, lower[:3], lower[:4], lower[-2:], lower[-3:], lower[-4:]]
        values += [*forms, *classes, *shapes[1:4], classes[1:3], classes[2:4]]
        values += [shapes[1:3], shapes[2:4], shapes[1:4]]
        return list(enumerate([*values, (forms[1], shapes[2]), (shapes[2], forms[3])]))

    text = HashedPassages.from_analyses(extended_passages)
    assert_alike(
        extended_features.extract_word_features(text).tolist(),
        [list_features(passage, i) for passage in extended_passages for i in range(9)],
    )


def test_extended_pair_features_match_oracle(extended_passages):
    mentions = [*MENTIONS, Mention(8, 9, "")]
    labels = np.random.default_rng(0).integers(2, size=(len(extended_passages), 5)).tolist()

    def list_features(passage, passage_labels, i, j):
        first, second = mentions[i], mentions[j]
        forms, classes, _ = zip(*(describe_word(passage, k) for k in range(10)), strict=True)
        arguments = passage_labels[i], passage_labels[j]
        adjacent = first.start - 1, first.end, second.start - 1, second.end  # -1 selects None
        heads = first.end - 1, second.end - 1
        gaps = [min(max(b.start - a.end, 0), 3) for a, b in pairwise(mentions)]
        values = [
            *(forms[k] for k in adjacent),
            *pairwise(classes[k] for k in adjacent),
            *(classes[k] for k in heads),
            [classes[k] for k in heads],
            forms[heads[0]] == forms[heads[1]],
            sum(second.start - first.end >= bound for bound in (1, 2, 3, 4, 6, 9)),
            j - i,
            [min(passage_labels[i + 1 : j].count(label), 3) for label in arguments],
            [min(passage_labels.count(label), 3) for label in arguments],
            (passage_labels[i - 1], gaps[i - 1]) if i else None,
            (passage_labels[j + 1], gaps[j]) if j < 4 else None,
            classes[first.end : second.start],
        ]
        yield from ["bias", *((arguments, k, str(value)) for k, value in enumerate(values))]
        stems, end = [word.lower()[:4] for word in passage.words], max(first.end, second.end)
        ranges = stems[first.end : second.start], stems[: first.start][-6:], stems[end : end + 6]
        for k, items in enumerate([*ranges, *(forms[m.start : m.end] for m in (first, second))]):
            yield from ((k, ngram) for ngram in [*items, *pairwise(items)])

    text = HashedPassages.from_analyses(extended_passages)
    spans = text.to_spans([mentions] * len(labels))
    expected = [
        list(list_features(passage, passage_labels, *pair))
        for passage, passage_labels in zip(extended_passages, labels, strict=True)
        for pair in combinations(range(5), 2)
    ]
    assert_alike(split(extract_extended_pair_features(text, spans, np.ravel(labels))), expected)


@pytest.mark.parametrize(
    ("word", "expected"),
    [("Jan.", "month"), ("MILES", "unit"), ("U.S.", "country"), ("Okoro", ""), ("", "")],
)
def test_get_word_class_ignores_case_and_final_period(word, expected):
    assert get_word_class(word) == expected


def test_extended_hashes_match_released_archives():
    text = HashedPassages.from_analyses(
        [Analysis(["Dr.", "Zoë", "left", "Peru", "1990"], "NNVND", classes=[[Mention(1, 2, "a")]])]
    )
    spans = text.to_spans([[Mention(1, 2, ""), Mention(3, 4, ""), Mention(4, 5, "")]])
    hashes = (
        extended_features.extract_word_features(text),
        extract_extended_pair_features(text, spans, [0, 1, 0]).hashes,
        hash_strings(map(" ".join, CLASS_BY_WORD.items())),
    )
    assert [int(item.sum()) for item in hashes] == [
        10558501259945024275,
        1734815909708017517,
        14231986324952517821,
    ]


def test_word_features_match_oracle(passages):
    def spelled(passage, i):
        words, position = [word.lower() for word in passage.words], get_positional_class(passage, i)
        yield from ("bias", ("class", position), ("both", words[i], position[0]))
        rows = words, map(SHAPES.get, passage.words), passage.tags, [t[0] for t in passage.tags]
        for kind, row in enumerate(rows):
            padded = [None, None, *row, None, None]
            yield from ((kind, j, padded[i + j]) for j in range(5))

    expected = [list(spelled(passage, i)) for passage in passages for i in range(9)]
    assert_alike(extract_word_features(HashedPassages.from_analyses(passages)).tolist(), expected)


def test_mention_features_match_oracle(passages):
    def spelled(passage, start, end, _):
        first, head = get_positional_class(passage, start), get_positional_class(passage, end - 1)
        yield from ("bias", ("class", head[0]), ("known", first, head))
        yield from tokens("head", passage, [end - 1])
        yield from tokens("inside", passage, range(start, end))
        yield from tokens("left", passage, [start - 2, start - 1])
        yield from tokens("right", passage, [end, end + 1])

    text = HashedPassages.from_analyses(passages)
    sparse_features = extract_mention_features(text, text.to_spans([MENTIONS] * len(passages)))
    assert_alike(split(sparse_features), [list(spelled(p, *m)) for p in passages for m in MENTIONS])
    assert np.add.reduceat(sparse_features.values**2, sparse_features.bounds[:-1]) == pytest.approx(
        1, abs=1e-5
    )


def test_pair_features_match_oracle(passages):
    labels = [[0], [1, 0], [2], [2, 1]]
    activations = np.array([[9, 0, 0], [8, 9, 0], [0, 0, 9], [0, 8, 9]] * len(passages))

    def spelled(passage, i, j):
        first, second = MENTIONS[i], MENTIONS[j]
        yield from ["bias", *(("entities", a, b) for a in labels[i] for b in labels[j])]
        yield from tokens("first", passage, [first.end - 1])
        yield from tokens("second", passage, [second.end - 1])
        for unit, items in ("words", range(9)), ("chunks", dict(passage.chunks)):
            between = [k for k in items if first.end <= k < second.start]
            right = [k for k in items if k >= first.end and k >= second.end]
            yield from tokens((unit, "between"), passage, between)
            yield from tokens((unit, "left"), passage, [k for k in items if k < first.start][-2:])
            yield from tokens((unit, "right"), passage, right[:2])
        yield "labels", *(items[k] for k in between)
        yield "heads", *(passage.words[k].lower() for k in between)

    text = HashedPassages.from_analyses(passages)
    spans, beam = (
        text.to_spans([MENTIONS] * len(passages)),
        Beam.from_activations(activations, 2, 100),
    )
    pairs = Pairs.from_spans(spans)
    sparse_features = extract_pair_features(
        text, *map(spans.take, pairs), tuple(map(beam.take, pairs))
    )
    expected = [list(spelled(p, *pair)) for p in passages for pair in combinations(range(4), 2)]
    assert_alike(split(sparse_features), expected)


def test_word_shapes_match_slides():
    words = ["Merrill", "Lynch", "&", "Co.", "1990s"]
    assert list(map(get_word_shape, words)) == ["Xx*", "Xx*", "&", "Xx.", "d*x"]


def test_hashes_match_released_archives():
    known = [[Mention(0, 1, "name")]]
    text = HashedPassages.from_analyses(
        [Analysis(["Zoë", "met", "Bo"], "NVN", "abc", [(1, "VP")], known)]
    )
    spans = text.to_spans([[Mention(0, 1, ""), Mention(2, 3, "")]])
    beam = Beam.from_activations(np.array([[0.0, 1.0]]), 2, 100)
    pairs = extract_pair_features(text, *map(spans.take, Pairs.from_spans(spans)), (beam, beam))
    hashes = extract_word_features(text), extract_mention_features(text, spans).hashes, pairs.hashes
    assert [int(item.sum()) for item in hashes] == [
        17713045007495701975,
        9471606001126497122,
        3690627337793106967,
    ]
