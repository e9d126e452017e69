"""Decodes a dependency tree from arc scores."""

import numpy as np
from allennlp.nn.chu_liu_edmonds import decode_mst

ROOT = 0


def is_tree(heads: np.ndarray) -> bool:
    """Return whether `heads`, indexed from 1, attach one word to the root and all others to it."""
    ancestors = np.concatenate([[ROOT], heads])
    for _ in range(len(heads).bit_length()):
        ancestors = ancestors[ancestors]  # twice as far up
    return bool((heads == ROOT).sum() == 1 and (ancestors == ROOT).all())


def decode_tree(scores: np.ndarray) -> np.ndarray:
    """Return each word's head in the best tree for `scores`, (words, 1 + words)."""
    heads = scores.argmax(axis=1)
    if is_tree(heads):  # the common case, which avoids the slow decoder
        return heads
    size = scores.shape[1]
    energy = np.zeros((size, size))  # (head, dependent)
    energy[:, 1:] = scores.T
    # A root arc is penalized so that no scores can compensate for a second one.
    energy[ROOT] -= 1 + size * np.ptp(scores[np.isfinite(scores)])
    return decode_mst(energy, size, has_labels=False)[0][1:].astype(heads.dtype)
