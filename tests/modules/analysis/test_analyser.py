import json

import pytest
import spacy
import torch
from allennlp.common import Params
from spacy.tokens import Doc

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.modules.analysis.analyser import Analyser
from nnre_allennlp.modules.analysis.from_spacy import find_chunks
from nnre_allennlp.modules.syntax import SyntaxSource
from nnre_allennlp.modules.syntax.dump import write_dump

SENTENCES = (("The", "company", "builds", "boats"), ("Northwind", "builds", "boats"))
PASSAGE = Passage(0, SENTENCES[0] + SENTENCES[1], SENTENCES)


def build_analyser(**config):
    return Analyser.from_params(Params(config))


def test_analyser_combines_spacy_and_lexicon_annotations(spacy_pipeline, tmp_path, monkeypatch):
    nlp = spacy.load(spacy_pipeline)
    constraints = nlp.add_pipe("attribute_ruler")
    constraints.add(
        [[{}]], {"POS": "NOUN", "LEMMA": "thing", "MORPH": "Number=Sing", "DEP": "nsubj"}
    )
    constraints.add([[{"ORTH": "builds"}]], {"POS": "VERB", "LEMMA": "build"})
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "FIRM", "pattern": "Northwind"}])
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "verbs.tsv").write_text("build\tmaking\n")

    analyser = build_analyser(
        pipeline=str(tmp_path / "pipeline"), lexicons=[str(tmp_path / "verbs.tsv")]
    )
    [actual] = analyser.eval()([PASSAGE])
    docs = [nlp(Doc(nlp.vocab, words=list(words))) for words in SENTENCES]
    assert actual.tags == [token.tag_ for doc in docs for token in doc]
    assert actual.lemmas == [token.lemma_ for doc in docs for token in doc]
    assert actual.chunks == find_chunks(docs[0]) + [
        (4 + index, label) for index, label in find_chunks(docs[1])
    ]
    assert actual.classes == [[(4, 5, "FIRM")], [(2, 3, "making"), (5, 6, "making")]]

    analyser([Passage(0, ("Zanzibar",), (("Zanzibar",),))])
    monkeypatch.setattr("nnre_allennlp.modules.analysis.from_spacy.MAX_STRING_COUNT", 0)
    assert analyser([PASSAGE]) == [actual]
    assert "Zanzibar" not in analyser._spacy._nlp.vocab.strings


def test_analyser_source_descriptions_match_existing_archives(tmp_path):
    """An archive opens only if its sources reproduce the recorded descriptions."""
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.to_disk(tmp_path / "blank")
    (tmp_path / "places.txt").write_text("Oslo\n")
    serialization_dir = tmp_path / "run"
    analyser = Analyser(
        None, str(tmp_path / "blank"), [str(tmp_path / "places.txt")], "utf-8", serialization_dir
    )
    assert analyser.get_extra_state() == {"tag_names": [], "sources": ["pipeline", "lexicons"]}
    records = sorted(serialization_dir.glob("*/training/record.json"))
    assert [json.loads(record.read_text())["contents"] for record in records] == [
        "the entries f0eba1861102",
        "spaCy en_pipeline 0.0.0 with sentencizer",
    ]


def test_analyser_warns_about_unmatched_lexicon_in_training(tmp_path, caplog):
    (tmp_path / "spaces.txt").write_text("Northwind firm\n")
    (tmp_path / "tabs.txt").write_text("Northwind\tfirm\n")
    analyser = build_analyser(
        lexicons=[str(tmp_path / name) for name in ("spaces.txt", "tabs.txt")]
    )
    analyser.eval()([PASSAGE])
    assert "matches nothing" not in caplog.text
    analyser.train()([PASSAGE])
    assert "spaces.txt matches nothing" in caplog.text and "tabs.txt matches" not in caplog.text


def test_find_chunks_returns_noun_phrases_and_same_label_runs():
    words = ["The", "firm", "has", "grown", "in", "New", "York", "."]
    pos = ["DET", "NOUN", "AUX", "VERB", "ADP", "PROPN", "PROPN", "PUNCT"]
    deps = ["det", "nsubj", "aux", "ROOT", "prep", "compound", "pobj", "punct"]
    vocab, expected = (
        spacy.blank("en").vocab,
        [(1, "NP"), (3, "VP"), (4, "PP"), (6, "NP"), (7, "PUNCT")],
    )
    assert (
        find_chunks(Doc(vocab, words, pos=pos, deps=deps, heads=[1, 3, 3, 3, 3, 6, 4, 3]))
        == expected
    )
    assert find_chunks(Doc(vocab, words, pos=pos)) == [(0, "DET"), *expected]
    assert find_chunks(Doc(vocab, words)) == []


def test_analyser_keeps_tag_names_when_dump_replaces_parser(parser_archive, tmp_path):
    trained = build_analyser(syntax=str(parser_archive))
    [expected] = trained([PASSAGE])
    assert len(expected.tags) == 7 and all(tag.isupper() for tag in expected.tags)

    write_dump(tmp_path / "states.h5", SyntaxSource.from_name(str(parser_archive)), SENTENCES)
    torch.save(trained.state_dict(), tmp_path / "weights")
    loaded = build_analyser(syntax=str(tmp_path / "states.h5"))
    loaded.load_state_dict(torch.load(tmp_path / "weights"))
    assert loaded([PASSAGE]) == [expected]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"pipeline": "xx_none_sm"}, "spacy download xx_none_sm"),
        ({"pipeline": True}, "pipeline must be"),
        ({"lexicons": ["absent.tsv"]}, "absent.tsv: there is no such lexicon"),
        ({"lexicons": {"names": "names.txt"}}, "lexicons must be a list"),
        ({"lexicons": 3}, "lexicons must be a list"),
        ({"encoding": "latin-99"}, "encoding .*'latin-99'"),
    ],
)
def test_analyser_rejects_invalid_source(config, message):
    with pytest.raises(InputError, match=message):
        build_analyser(**config)
