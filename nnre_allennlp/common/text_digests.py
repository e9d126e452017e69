"""Digests that identify a text without revealing it."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable


def normalize_text(text: str) -> str:
    """Return a key that is equal for texts that differ only in whitespace or Unicode form."""
    # In chunks, because normalizing a long run of combining marks takes quadratic time.
    chunks = re.findall(r"\S{1,1000}", text)
    return "".join([unicodedata.normalize("NFD", chunk) for chunk in chunks])


def compute_text_digest(text: str) -> str:
    """Return a 64-bit hexadecimal digest of the normalized `text`. Archives store these."""
    encoded = normalize_text(text).encode(errors="surrogatepass")
    return hashlib.blake2b(encoded, digest_size=8).hexdigest()


def compute_sentence_digest(words: Iterable[str]) -> str:
    """Return the digest of the sentence that consists of `words`."""
    return compute_text_digest("".join(words))
