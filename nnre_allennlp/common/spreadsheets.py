"""Keeps users' text from being evaluated as a formula when a spreadsheet opens a CSV file."""

import re

# A cell also starts after ";" or a tab, where the spreadsheet's locale makes that the separator.
_FORMULA_START = re.compile(
    r"""(?:\A|(?<=[;\t\r\n]))(?=[ "]*[=+\-@＝＋－＠])|\A(?=\s+[=+\-@]|[\t\r])"""
)


def escape_formulas(text: str) -> str:
    """Return `text` with an apostrophe wherever a formula could start, and without NULs."""
    return _FORMULA_START.sub("'", text.replace("\0", "\N{REPLACEMENT CHARACTER}"))
