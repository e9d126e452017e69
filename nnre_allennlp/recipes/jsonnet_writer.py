"""Writes plain values as Jsonnet that is pleasant to edit. Every string is quoted as JSON."""

import json
import re
from typing import Any

WIDTH = 100
INDENT = "  "
IDENTIFIER = re.compile("[A-Za-z_][A-Za-z0-9_]*")
KEYWORD = re.compile(
    "assert|else|error|false|for|function|if|import(str|bin)?|in|local|null|self|super|tailstrict"
    "|then|true"
)


def to_jsonnet(value: Any) -> str:
    """Return `value` as Jsonnet text."""
    return _format_value(value, prefix="", indent="") + "\n"


def _format_value(value: Any, prefix: str, indent: str) -> str:
    """Format `value` on one line if it fits, and otherwise with one line per member."""
    line = f"{indent}{prefix}{_format_inline(value)}"
    if len(line) < WIDTH or not isinstance(value, dict | list | tuple):
        return line
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    members = [
        _format_value(member, key, indent + INDENT) + "," for key, member in _list_members(value)
    ]
    return "\n".join([f"{indent}{prefix}{opening}", *members, f"{indent}{closing}"])


def _format_inline(value: Any) -> str:
    if not value or not isinstance(value, dict | list | tuple):
        return json.dumps(value, ensure_ascii=False)
    members = ", ".join(key + _format_inline(member) for key, member in _list_members(value))
    return f"{{ {members} }}" if isinstance(value, dict) else f"[{members}]"


def _list_members(value: dict | list | tuple) -> list[tuple[str, Any]]:
    """Return each member with its prefix. "type" comes first, since it determines the rest."""
    if not isinstance(value, dict):
        return [("", member) for member in value]
    return [
        (f"{_format_key(key)}: ", value[key]) for key in sorted(value, key=lambda k: k != "type")
    ]


def _format_key(key: str) -> str:
    return key if IDENTIFIER.fullmatch(key) and not KEYWORD.fullmatch(key) else _format_inline(key)
