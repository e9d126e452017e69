"""Formats numbers and tables as plain text."""

from collections.abc import Sequence


def format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage with one decimal and no sign."""
    return f"{100 * fraction:.1f}"


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Return `rows` as aligned text: the first column to the left, the others to the right."""
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(name_width), *map(str.rjust, cells, widths, strict=True)])
        for name, *cells in rows
    )


def format_count(count: int, noun: str) -> str:
    """Return `count` and `noun`, such as "1 entity" or "1,200 entities"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun[:-1]}ies" if noun.endswith("ty") else f"{count:,} {noun}s"
