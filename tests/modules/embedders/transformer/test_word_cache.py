from nnre_allennlp.modules.embedders.transformer import word_cache
from nnre_allennlp.modules.embedders.transformer.word_cache import WordCache


def test_word_cache_splits_words_once_until_it_is_full(monkeypatch):
    monkeypatch.setattr(word_cache, "MAX_CHARACTER_COUNT", 10)
    calls = []

    def split_words(words):
        calls.append(set(words))
        return {word: [len(word)] for word in words}

    cache = WordCache(split_words)
    assert cache.encode_words(["a", "Ada", "a"]) == [([1], 0), ([3], 1), ([1], 0)]
    assert cache.encode_words(["a", "NASA", "2019"]) == [([1], 0), ([4], 2), ([4], 3)]
    assert cache.encode_words(["a"]) == [([1], 0)]
    assert calls == [{"a", "Ada"}, {"NASA", "2019"}, {"a"}]
