"""Chooses the keys or columns of an object that hold its text and its id."""

from collections.abc import Collection, Sequence
from statistics import mean

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.json_fields import JsonObject, format_value

MIN_PROSE_LENGTH = 25
"""The mean number of characters from which a column may hold the text."""


def select_keys(
    item: JsonObject,
    text_keys: Sequence[str],
    id_key: str | None,
    renamed_keys: Collection[str] = (),
) -> JsonObject:
    """Return `item` with the "text" and "id" of a record. No value is lost.

    Args:
        item: A row or JSON object.
        text_keys: The keys of the text, whose values are joined by blank lines.
        id_key: The key of the id.
        renamed_keys: Keys that get the prefix "input_", as a replaced "text" or "id" does.

    Raises:
        InputError: If a key is missing, or its value cannot be text.
    """
    for key in [*text_keys, *filter(None, [id_key])]:
        if key not in item:
            raise InputError(f'there is no key "{key}". The keys are: {", ".join(item)}.')
    selected: JsonObject = {} if id_key is None else {"id": item[id_key]}
    if text_keys:
        values = [item[key] for key in text_keys if item[key] not in (None, "")]
        if any(isinstance(value, list | dict) for value in values):
            raise InputError(f"the text keys must hold strings, not {format_value(values)}.")
        selected["text"] = "\n\n".join(map(str, values))
    replaced_keys = {key for key in selected if item.get(key) != selected[key]} | {*renamed_keys}
    return {f"input_{k}" if k in replaced_keys else k: v for k, v in item.items()} | selected


def infer_text_key(sample: Sequence[JsonObject], location: str) -> str:
    """Return the column named "text" or "sentence", or else the only one with prose in `sample`.

    Raises:
        InputError: If that is ambiguous. The message starts with `location`.
    """
    columns = list(sample[0])
    named = [key for name in ("text", "sentence") for key in columns if key.lower() == name]
    candidates = named[:1] or [key for key in columns if _is_prose(sample, key)] or columns
    if len(candidates) > 1:
        raise InputError(
            f"{location}: the text may be in any of the columns {', '.join(candidates)}. "
            "Choose one or more with --text-key."
        )
    return candidates[0]


def _is_prose(sample: Sequence[JsonObject], key: str) -> bool:
    values = [item[key] for item in sample if isinstance(item.get(key), str) and item[key]]
    has_words = any(" " in value or not value.isascii() for value in values)
    return has_words and mean(map(len, values)) >= MIN_PROSE_LENGTH
