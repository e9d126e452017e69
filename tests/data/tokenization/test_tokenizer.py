import textwrap
import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnre_allennlp.common.document import Document
from nnre_allennlp.data.tokenization import word_splitter
from nnre_allennlp.data.tokenization.tokenizer import (
    GRAINS,
    MAX_CHUNK_LENGTH,
    Tokenizer,
    get_grains,
)
from nnre_allennlp.formats.parsing.tokens import join_words
from nnre_allennlp.tokenizer import every_sentence
from tests.support.documents import QUICK_SETTINGS

CLEAN = (
    "Dr. Renée Müller (Zürich) can't join the café. She moved to 서울, then to Đà Nẵng.\n\n"
    'A new paragraph\n\n"Why?" asked Zoé. Nobody knew.'
)
AWKWARD = "aZ9 .,!?'-()\n\r\t\0é\u0301\u00a0\u200b\u200d\ufeff\ud83d😀🏽。東한\u1161ि"
any_character = st.integers(0, 0x1FFFF).map(chr)
texts = st.lists(st.sampled_from(AWKWARD) | any_character, max_size=30).map("".join)


def sentences(text, language="en", grain="words"):
    words = Tokenizer(language, grain)(Document(text))
    return [" ".join(words.forms[start:end]) for start, end in pairwise(words.sentence_starts)]


@QUICK_SETTINGS
@given(texts, st.sampled_from(GRAINS))
def test_tokenizer_offsets_cover_every_letter_once(text, grain):
    words = Tokenizer("en", grain)(Document(text))
    spans = list(zip(words.starts, words.ends, strict=True))
    readable = "".join("\ufffd" if unicodedata.category(c) == "Cs" else c for c in text)
    assert words.forms == [unicodedata.normalize("NFC", readable[s:e]) for s, e in spans]
    assert all(form and form.split() == [form] for form in words.forms)
    covered = [position for start, end in spans for position in range(start, end)]
    assert covered == sorted(set(covered))
    assert {position for position, c in enumerate(text) if c.isalnum()} <= set(covered)
    assert (words.sentence_starts[0], words.sentence_starts[-1]) == (0, len(spans))


@pytest.mark.parametrize("grain", GRAINS)
@pytest.mark.parametrize(
    "messy",
    [
        "\n\n".join(textwrap.fill(paragraph, 12) for paragraph in CLEAN.split("\n\n")),
        CLEAN.replace(" ", "\r\n").replace("\n\n", "\r\n \r\n"),
        CLEAN.replace(" ", "\u00a0\t"),
        "\ufeff" + CLEAN.replace("Renée", "\u200eRenée\u200b"),
        unicodedata.normalize("NFD", CLEAN),
    ],
    ids=["wrapped", "CRLF", "other spaces", "invisible marks", "NFD"],
)
def test_tokenizer_is_invariant_to_whitespace_and_unicode_form(messy, grain):
    assert sentences(messy, grain=grain) == sentences(CLEAN, grain=grain)


@pytest.mark.parametrize("emoji", ["😀", "🫠", "👍🏽", "❤️", "👩‍👩‍👧"])
def test_tokenizer_separates_emoji(emoji):
    assert sentences(f"Hi{emoji}Ada{emoji}") == [f"Hi {emoji} Ada {emoji}"]


@pytest.mark.parametrize(
    "marked",
    [
        "Ada left. |Bo stayed! |Did he?! |Yes.",
        'She said "Go." |He went (at last.) |Then it rained.',
        '"Why?" she asked.',
        "Dr. Okoro and Sgt. J. Lee met at Northwind Inc. in the U.S. on Monday.",
        "See Fig. 3 and Lee et al. (2003) for approx. half. |It is at Northwind.Com now.",
        "1. Ada joined in 2004. |Bo did not.",
        "no capitals here. |none at all.",
        "Tokenised text . |It has spaces .",
        "A heading\n\n|Its text\ngoes on.",
        "他走了。|“你好！”|我有３．５元。|「はい。」",
    ],
)
def test_tokenizer_finds_sentence_starts(marked):
    text = marked.replace("|", "")
    words = Tokenizer()(Document(text))
    offsets = [words.starts[word] for word in words.sentence_starts[:-1]]
    assert [text[start:end] for start, end in pairwise([*offsets, None])] == marked.split("|")


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ja", "東京です。はい", ["東 京 で す 。", "は い"]),
        ("zh-Hant", "他在北京。好", ["他 在 北 京 。", "好"]),
        ("th", "ที่นี่ ดี", ["ที่ นี่ ดี"]),
        ("ko", "서울에 갔다. 좋다.", ["서울에 갔다 .", "좋다 ."]),
        ("vi", "Tôi ở Hà Nội. Vâng.", ["Tôi ở Hà Nội .", "Vâng ."]),
        ("ar", "أين علي؟ في القاهرة.", ["أين علي ؟", "في القاهرة ."]),
        ("hi", "राम दिल्ली में है। ठीक है।", ["राम दिल्ली में है ।", "ठीक है ।"]),
        (
            "DE_at",
            "Am 3. Mai kam z.B. Jörg. „Gut.“ Ja",
            ["Am 3. Mai kam z.B. Jörg .", "„ Gut . “", "Ja"],
        ),
        ("qq", "Ada, Bo. Cy", ["Ada , Bo .", "Cy"]),
    ],
)
def test_tokenizer_needs_no_download_for_any_language(language, text, expected):
    assert sentences(text, language, get_grains(language)[0]) == expected


def test_tokenizer_finer_grains_preserve_sentences():
    assert sentences("Dr. Bo has IL2/p53. Ok", grain="parts") == ["Dr . Bo has IL 2 / p 53 .", "Ok"]
    assert sentences("Dr. Bo. Ok", grain="characters") == ["D r . B o .", "O k"]


def test_tokenizer_preserves_provided_tokens_and_sentences():
    document = Document("New York's. Big", tokens=[(0, 10), (10, 11), (12, 15)])
    words = Tokenizer(grain="characters")(document)
    assert (words.forms, words.sentence_starts) == (["New York's", ".", "Big"], [0, 3])
    document.sentences = [(0, 10), (10, 15)]
    assert Tokenizer()(document).sentence_starts == [0, 1, 3]


def test_tokenizer_decodes_treebank_escapes():
    text, tokens = join_words(["``", "Zoë", "''", "-LRB-", "-LSB-", "1", "-RSB-", "-RRB-"])
    words = Tokenizer()(Document(text, tokens=tokens))
    assert words.forms == Tokenizer()(Document('"Zoë" ([1])')).forms
    assert list(zip(words.starts, words.ends, strict=True)) == tokens


def test_tokenizer_splits_long_sentence_into_equal_chunks():
    document = Document("word " * (2 * MAX_CHUNK_LENGTH + 2))
    assert [len(fragment) for fragment in every_sentence([document], "en")] == [86]


def test_tokenizer_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(word_splitter, "CACHE_SIZE", 50)
    rules = word_splitter.SpacyRules("xx")
    splitter = word_splitter.WordSplitter(rules)
    initial_size = len(rules._tokenizer.vocab)
    for index in range(140):
        assert [form for _, _, form in splitter.split(f"[{index}]")] == ["[", str(index), "]"]
    assert splitter._split_cached.cache_info().currsize == 50
    assert len(rules._tokenizer.vocab) <= initial_size + 55
