"""Features are 64-bit hashes. Archives depend on their values, so these must never change."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

import numpy as np

CACHE_SIZE = 2**18
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)
ONE = np.uint64(1)


@lru_cache(CACHE_SIZE)
def compute_digest(string: str) -> bytes:
    """Return the 8-byte digest of `string`."""
    return blake2b(string.encode("utf-8", "surrogatepass"), digest_size=8).digest()


def from_digests(digests: Iterable[bytes]) -> np.ndarray:
    """Return `digests` as an array of hashes."""
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def hash_strings(strings: Iterable[str]) -> np.ndarray:
    """Return the hash of each of `strings`."""
    return from_digests(map(compute_digest, strings))


def combine_hashes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the hashes of the pairs of `first` and `second`: odd, so products lose no bits."""
    mixed = (first * MULTIPLIER + second) * MULTIPLIER
    return (mixed ^ (mixed >> HALF)) * MULTIPLIER | ONE
