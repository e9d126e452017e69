"""Encodes strictly valid JSON."""

import json
from typing import Any

_ENCODERS = {flag: json.JSONEncoder(ensure_ascii=flag, allow_nan=False) for flag in (True, False)}


def encode_json(value: Any, *, ensure_ascii: bool = True) -> str:
    """Return `value` as JSON, with null for NaN and Infinity. `ensure_ascii` escapes Unicode."""
    try:
        return _ENCODERS[ensure_ascii].encode(value)
    except ValueError:
        finite = json.loads(json.dumps(value), parse_constant=lambda _: None)
        return _ENCODERS[ensure_ascii].encode(finite)
