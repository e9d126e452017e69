"""The search over averaged tables, compared with enumeration under the oracle's mean score."""

from functools import partial
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnre_allennlp.nn.table_filling.averaging import average_tables
from nnre_allennlp.nn.table_filling.search import decode_relations, decode_tables
from tests.support.table_oracle import normalize, total
from tests.support.table_problems import EXHAUSTIVE_BEAM_SIZE, QUICK_SETTINGS, Problem, problems


def draw_members(data, scheme):
    first = data.draw(problems(scheme, enumerable=True))
    offsets = range(1, data.draw(st.integers(1, 3)))
    return [first, *(Problem(scheme, first.lengths, first.seed + offset) for offset in offsets)]


def compute_mean_score(sentences, table, label):
    return fmean(sentence.score(table, label) for sentence in sentences)


@QUICK_SETTINGS
@given(data=st.data(), is_normalized=st.booleans())
def test_averaged_search_finds_table_with_best_mean_score(scheme, data, is_normalized):
    members = draw_members(data, scheme)
    tables = average_tables([member.tables() for member in members])
    annotations = decode_tables(tables, EXHAUSTIVE_BEAM_SIZE, is_normalized)
    for index, annotation in enumerate(annotations):
        sentences = [member.sentences[index] for member in members]
        score = partial(compute_mean_score, sentences)
        score = normalize(sentences[0], score) if is_normalized else score
        best = max(sentences[0].enumerate_valid_tables(), key=partial(total, score))
        assert (set(annotation.mentions), set(annotation.relations)) == sentences[0].decode(best)


@QUICK_SETTINGS
@given(data=st.data())
def test_averaged_scores_of_given_tags_match_oracle(scheme, data):
    members = draw_members(data, scheme)
    tables, tags = average_tables([member.tables() for member in members]), members[0].gold().tags
    tag_scores, _ = tables.score_all(tags)
    for index, annotation in enumerate(decode_relations(tables, tags)):
        sentences = [member.sentences[index] for member in members]
        score, sentence = partial(compute_mean_score, sentences), sentences[0]
        table = members[0].gold_tables[index][: sentence.tag_cell_count]
        actual = tag_scores[index].gather(1, tags[index, :, None]).sum().item()
        assert actual == pytest.approx(total(score, table), abs=1e-4)
        while len(table) < len(sentence.cells):
            table += (max(sentence.next_labels(table), key=partial(score, table)),)
        assert set(annotation.relations) == sentence.decode(table)[1]
