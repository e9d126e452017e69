"""Splitting of words into subwords, and of long subword sequences into windows."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tokenizers import Tokenizer

# A "word" may be a megabyte of base64, so only a prefix is encoded.
MAX_WORD_LENGTH = 256
MAX_SUBWORD_COUNT = 32
SPECIAL_TOKEN_KEYS = [
    f"{name}_token" for name in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
]


def write_tokenizer(tokenizer: Any, directory: Path) -> None:
    """Write a transformers `tokenizer` to `directory`, without the paths in its settings.

    Raises:
        ValueError: If it is not a fast tokenizer.
    """
    if not tokenizer.is_fast:
        raise ValueError("it has no fast tokenizer.")
    tokenizer.backend_tokenizer.save(str(directory / "tokenizer.json"))
    settings = {key: getattr(tokenizer, key) for key in [*SPECIAL_TOKEN_KEYS, "model_max_length"]}
    settings["additional_special_tokens"] = tokenizer.all_special_tokens
    (directory / "tokenizer_config.json").write_text(json.dumps(settings, indent=2))


class SubwordSplitter:
    """Applies the tokenizer in `directory` to each word, with a leading space.

    It reads tokenizer.json with the tokenizers library: transformers would rebuild the pipeline
    from its own defaults, and open any file that tokenizer_config.json names.
    """

    def __init__(self, directory: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        settings = json.loads((directory / "tokenizer_config.json").read_bytes())
        self.max_length: int = settings.get("model_max_length", -1)
        self.mask_token_id = self._get_token_id(settings.get("mask_token"))
        self._unknown_id = self._get_token_id(settings.get("unk_token")) or 0
        special_tokens = [settings.get(key) for key in SPECIAL_TOKEN_KEYS]
        special_tokens += settings.get("additional_special_tokens") or []
        self._special_ids = set(map(self._get_token_id, special_tokens))
        example = self._tokenizer.encode("a")
        ids, is_special = example.ids, example.special_tokens_mask
        self.start_token_ids: list[int] = ids[: is_special.index(0)]
        self.end_token_ids: list[int] = ids[len(ids) - is_special[::-1].index(0) :]

    def __call__(self, words: Sequence[str]) -> dict[str, list[int]]:
        """Map each of `words` to its subword IDs: at least one, even if the tokenizer drops it."""
        distinct_words = list(dict.fromkeys(words))
        texts = [" " + word[:MAX_WORD_LENGTH] for word in distinct_words]
        encodings = self._tokenizer.encode_batch(texts, add_special_tokens=False)
        subword_ids = (self._sanitize_ids(encoding.ids) for encoding in encodings)
        return dict(zip(distinct_words, subword_ids, strict=True))

    def _get_token_id(self, token: str | dict[str, Any] | None) -> int | None:
        text = token["content"] if isinstance(token, dict) else token
        return None if text is None else self._tokenizer.token_to_id(text)

    def _sanitize_ids(self, subword_ids: list[int]) -> list[int]:
        """Truncate, and replace special tokens spelled by the text, such as "<s>", with unknown."""
        ids = [
            self._unknown_id if subword_id in self._special_ids else subword_id
            for subword_id in subword_ids
        ]
        return ids[:MAX_SUBWORD_COUNT] or [self._unknown_id]


class Window(NamedTuple):
    """The encoder reads the positions `inputs`; only the states at `outputs` are used."""

    inputs: range
    outputs: range


def create_windows(length: int, window_size: int) -> Iterator[Window]:
    """Yield half-overlapping windows of `window_size` that cover `length` positions.

    Each position is an output of exactly one window: the one in which it is most central.
    """
    starts = [
        *range(0, length - window_size, max(window_size // 2, 1)),
        max(length - window_size, 0),
    ]
    output_start = 0
    for start, next_start in zip(starts, [*starts[1:], None], strict=True):
        output_stop = length if next_start is None else (start + next_start + window_size) // 2
        yield Window(
            range(start, min(start + window_size, length)), range(output_start, output_stop)
        )
        output_start = output_stop
