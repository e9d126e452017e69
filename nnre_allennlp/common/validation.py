"""Checks of the settings that a config or a caller provides."""

import math
from collections.abc import Collection, Iterable

from nnre_allennlp.common.errors import InputError


def check_setting(name: str, value: object, is_valid: bool, expected: str) -> None:
    """Reject an invalid setting.

    Args:
        name: The setting's key.
        value: The provided value.
        is_valid: Whether `value` is acceptable.
        expected: The acceptable values, completing "must be".

    Raises:
        InputError: If `is_valid` is false.
    """
    if not is_valid:
        raise InputError(f"The setting {name} must be {expected}, got {value!r}.")


def check_flag(name: str, value: object) -> None:
    """Raise InputError unless the setting `name` has a boolean `value`."""
    check_setting(name, value, isinstance(value, bool), "true or false")


def check_count(name: str, value: object, minimum: int = 1, maximum: float = math.inf) -> None:
    """Raise InputError unless the setting `name` is an integer from `minimum` to `maximum`."""
    limits = f"of {minimum} or more" if maximum == math.inf else f"from {minimum} to {maximum}"
    check_setting(
        name, value, type(value) is int and minimum <= value <= maximum, f"an integer {limits}"
    )


def check_number(name: str, value: float, minimum: float = 0) -> None:
    """Raise InputError unless the setting `name` has a finite `value` of at least `minimum`."""
    is_valid = type(value) in (int, float) and minimum <= value < math.inf
    check_setting(name, value, is_valid, f"a number of {minimum} or more")


def reject_unknown_keys(section: str, keys: Iterable[str], valid_keys: Collection[str]) -> None:
    """Reject misspelled keys, which a constructor that takes `**kwargs` would accept.

    Args:
        section: The name of the config section.
        keys: The provided keys.
        valid_keys: The keys that `section` accepts.

    Raises:
        InputError: If one of `keys` is not in `valid_keys`.
    """
    if unknown_keys := sorted(set(keys).difference(valid_keys)):
        raise InputError(
            f"{section} has no setting {', '.join(unknown_keys)}. "
            "docs/configuration.md lists the settings."
        )
