from itertools import accumulate, combinations, pairwise
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from nnre_allennlp.common.annotations import Annotation, Mention, RelationMention
from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.data.passages import DocumentPassages
from nnre_allennlp.data.tokenization.tokenizer import Tokenizer, Words
from tests.support.documents import QUICK_SETTINGS, parse_markup

CHUNK_LENGTH = 4


@st.composite
def split_documents(draw):
    """Sentences, some of them overlong, under limits that are small enough to enumerate."""
    bounds = [0, *accumulate(draw(st.lists(st.integers(1, 3 * CHUNK_LENGTH), max_size=5)))]
    positions = list(range(bounds[-1]))
    words = Words(
        list(map(str, positions)), positions, [position + 1 for position in positions], bounds
    )
    count = draw(st.integers(1, 3))
    with (
        patch("nnre_allennlp.data.tokenization.tokenizer.MAX_CHUNK_LENGTH", CHUNK_LENGTH),
        patch("nnre_allennlp.data.passages.MAX_PASSAGE_LENGTH", 2 * CHUNK_LENGTH),
    ):
        return DocumentPassages(Document("x" * len(positions)), words, count), count


def three_sentences():
    document = parse_markup("[Ada|P] sang. [Bo|P] danced. [Cy|P] slept.", (0, "r", 1), (0, "r", 2))
    return DocumentPassages(document, Tokenizer()(document), 2)


@QUICK_SETTINGS
@given(split_documents())
def test_passages_cover_every_word_and_sentence_window(sampled):
    split, count = sampled
    held = [set(map(int, passage.words)) for passage in split.passages]
    assert set().union(*held) == set(range(len(split.words.forms)))
    assert not any(a <= b or b <= a for a, b in combinations(held, 2))
    sentences = [set(range(*bounds)) for bounds in pairwise(split.words.sentence_starts)]
    for passage, words in zip(split.passages, held, strict=True):
        assert len(words) <= 2 * CHUNK_LENGTH
        assert sum(bool(words & sentence) for sentence in sentences) <= count
        assert sum(passage.sentences, ()) == passage.words
    for first in range(len(sentences)):
        run = set().union(*sentences[first : first + count])
        assert len(run) > 2 * CHUNK_LENGTH or any(run <= words for words in held)


@QUICK_SETTINGS
@given(split_documents())
def test_passages_merge_from_most_central_passage(sampled):
    split, _ = sampled
    parts, off_centre = [], {}
    for index, passage in enumerate(split.passages):
        spans = list(combinations(range(len(passage.words) + 1), 2))
        parts.append(Annotation({Mention(*span, str(index)): 1.0 for span in spans}))
        for start, end in spans:
            position = passage.start + start, passage.start + end
            off_centre.setdefault(position, {})[str(index)] = abs(len(passage.words) - end - start)
    merged = split.merge(parts, may_overlap=True).mentions
    assert sorted((start, end) for start, end, _ in merged) == sorted(off_centre)
    for start, end, index in merged:
        assert off_centre[start, end][index] == min(off_centre[start, end].values())


def test_passages_contain_their_gold():
    first, second = three_sentences().build_gold_annotations()
    assert list(first.relations) == [RelationMention(Mention(0, 1, "P"), "r", Mention(3, 4, "P"))]
    assert (list(second.mentions), second.relations) == (
        [Mention(0, 1, "P"), Mention(3, 4, "P")],
        {},
    )


def test_passages_omit_relation_labels_of_entity_only_gold():
    split = three_sentences()
    split.document.annotated = AnnotationLevel.ENTITIES
    assert not any(gold.has_relation_labels for gold in split.build_gold_annotations())


def test_passages_merge_removes_overlaps_and_dangling_relations():
    ada, short, longer = Mention(0, 1, "P"), Mention(3, 5, "P"), Mention(1, 3, "P")
    parts = [
        Annotation({ada: 0.9, short: 0.6}, {RelationMention(ada, "r", short): 0.9}),
        Annotation({longer: 0.8}),
    ]
    flat = three_sentences().merge(parts, may_overlap=False)
    assert (flat.mentions, flat.relations) == ({ada: 0.9, Mention(4, 6, "P"): 0.8}, {})
    assert len(three_sentences().merge(parts, may_overlap=True).relations) == 1
