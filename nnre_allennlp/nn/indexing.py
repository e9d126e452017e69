"""Index arithmetic for sequences that are concatenated without padding."""

from torch import Tensor, arange


def compute_offsets(lengths: Tensor) -> Tensor:
    """Return the start of each sequence, when sequences of `lengths` are concatenated."""
    return lengths.cumsum(dim=0) - lengths


def concatenate_ranges(starts: Tensor, lengths: Tensor) -> Tensor:
    """Return the concatenation of `range(start, start + length)` over `starts` and `lengths`."""
    shifts = (starts - compute_offsets(lengths)).repeat_interleave(lengths)
    return shifts + arange(len(shifts), device=shifts.device)
