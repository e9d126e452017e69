"""Extracts the runnable code blocks of a Markdown page."""

import re
from collections.abc import Iterator

BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SETUP = re.compile(r"^(?:make|source|python -m pip) (?:.*\\\n)*.*\n", re.MULTILINE)
"""Commands that build or enter an environment. CI runs the equivalent itself."""
WORKERS = re.compile(r"--workers \d+")  # each would load a model


def iter_examples(markdown: str) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, language and code of each block."""
    for block in BLOCK.finditer(markdown):
        language, code = block.groups()
        if language == "sh":
            code = WORKERS.sub("--workers 1", SETUP.sub("", code))
        if code.strip():
            yield markdown.count("\n", 0, block.start()) + 1, language, code
