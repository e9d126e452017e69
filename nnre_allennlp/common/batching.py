"""Groups texts and sequences, to bound memory and minimize padding."""

from collections.abc import Callable, Iterable, Iterator, Sequence

GROUP_CHARACTER_COUNT = 150_000
"""About a thousand sentences, which is enough to sort into batches with little padding."""
MIN_CHARACTER_COUNT = 50  # so that empty texts fill a group too


def group_by_text_size[Item](
    items: Iterable[Item], get_text: Callable[[Item], str]
) -> Iterator[list[Item]]:
    """Yield `items` in ordered groups of about `GROUP_CHARACTER_COUNT` characters of `get_text`."""
    group: list[Item] = []
    size = 0
    for item in items:
        group.append(item)
        size += max(len(get_text(item)), MIN_CHARACTER_COUNT)
        if size >= GROUP_CHARACTER_COUNT:
            yield group
            group, size = [], 0
    if group:
        yield group


def batch_by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Yield the indices of `lengths`, longest first, in batches of about `budget` padded items."""
    batch: list[int] = []
    max_length = 0
    for index in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        padding = (max_length - lengths[index]) * len(batch)
        if batch and (max_length * len(batch) >= budget or padding > budget / 6):
            yield batch
            batch = []
        max_length = max_length if batch else lengths[index]
        batch.append(index)
    if batch:
        yield batch
