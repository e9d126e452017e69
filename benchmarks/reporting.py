"""Formats benchmark results as Markdown."""

import statistics
from collections.abc import Iterable


def format_mean_and_stdev(fractions: Iterable[float]) -> str:
    """Return the mean and standard deviation of `fractions`, in percent."""
    values = list(fractions)
    mean = f"{100 * statistics.mean(values):.1f}"
    return f"{mean} ± {100 * statistics.stdev(values):.1f}" if len(values) > 1 else mean


def print_heading(*columns: str) -> None:
    """Print a table's header, with every column after the first right-aligned."""
    print_row(*columns)
    print("|---" + "|--:" * (len(columns) - 1) + "|")


def print_row(*cells: str) -> None:
    """Print one table row."""
    print("|", " | ".join(cells), "|", flush=True)
