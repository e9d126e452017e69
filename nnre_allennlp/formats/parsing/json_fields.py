"""Typed access to JSON objects, with errors that show the actual value."""

import json
import re
from collections.abc import Container
from typing import Any

from nnre_allennlp.common.errors import InputError

JsonObject = dict[str, Any]

_TYPE_NAMES = {str: "a string", int: "an integer", list: "a list", dict: "an object"}
_INTEGER = re.compile(r"\d{1,15}(\.0)?")  # a spreadsheet may save 3 as 3.0 or "3"
_MAX_FORMATTED_LENGTH = 80


def format_value(value: object) -> str:
    """Return `value` as JSON, truncated to fit in a message."""
    encoded = json.dumps(value, ensure_ascii=False, default=repr)
    return (
        encoded
        if len(encoded) <= _MAX_FORMATTED_LENGTH
        else encoded[:_MAX_FORMATTED_LENGTH] + "..."
    )


def check_type[T](value: Any, kind: type[T], name: str) -> T:
    """Return `value` as `kind`, or raise an InputError that calls it `name`."""
    if isinstance(value, kind) and not isinstance(value, bool):
        return value
    if kind is int and isinstance(value, float | str) and _INTEGER.fullmatch(str(value)):
        return check_type(int(float(value)), kind, name)
    raise InputError(f"{name} must be {_TYPE_NAMES[kind]}, not {format_value(value)}.")


def get_required[T](item: JsonObject, key: str, kind: type[T]) -> T:
    """Return `item[key]` as `kind`, or raise InputError if it is missing or has another type."""
    value = item.get(key)
    if type(value) is kind:
        return value
    if key not in item:
        raise InputError(f'"{key}" is missing from {format_value(item)}.')
    return check_type(value, kind, f'"{key}"')


def get_optional[T](item: JsonObject, key: str, kind: type[T]) -> T | None:
    """Return `item[key]` as `kind`, or None if it is missing or null."""
    value = item.get(key)
    return value if value is None or type(value) is kind else get_required(item, key, kind)


def get_objects(item: JsonObject, key: str) -> list[JsonObject]:
    """Return the list of objects `item[key]`, which is empty if the key is missing."""
    return [
        check_type(value, dict, f'each of "{key}"') for value in get_optional(item, key, list) or []
    ]


def get_identifier(item: JsonObject, key: str) -> str:
    """Return the id `item[key]` as a string, whether it is written as 7 or as "7"."""
    return item[key] if isinstance(item.get(key), str) else str(get_required(item, key, int))


def get_score(item: JsonObject) -> float | None:
    """Return the numeric "score" of `item`, if it has one."""
    score = item.get("score")
    if score is not None and type(score) not in (int, float):
        raise InputError(f'"score" must be a number, not {format_value(score)}.')
    return score


def get_first_object(value: object) -> JsonObject:
    """Return the first object of the list `value`, or an empty one. It is used for detection."""
    return value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}


def omit_keys(item: JsonObject, keys: Container[str]) -> JsonObject:
    """Return a copy of `item` without `keys`."""
    return {key: value for key, value in item.items() if key not in keys}
