"""Stops a command that would read annotated input as text only."""

import re

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.json_fields import JsonObject

_ANNOTATION_KEY = re.compile(
    r"ner(?:_?tags)?|spans|annotations?|tri(?:ples?|plets?)|relation(?:ship)?s?|predicate|edges"
    r"|(?:entity|relation)[ _-]?(?:\d|list|mentions|type)|e[12]",
    re.IGNORECASE,
)
_ARGUMENT_COLUMNS = {"entities", "head", "tail", "object", "target"}
_TAG_CELL = re.compile(r"(?:\S*[,;])?(?:O|(?P<prefix>[BI])-[A-Za-z][\w.-]*)")
_TOKEN_ROWS = re.compile(r"(?:\S+\t\S+\n+){3}")
_UNSUPPORTED_FORMATS = {
    "GLiREL or GLiNER": {"tokenized_text", "ner"},
    "CrossRE": {"doc_key", "sentence", "ner"},
    "BioC (export PubTator instead)": {"source", "documents"},
}
_INLINE_MARKUP = re.compile(r"<(e[12]|entity|ENAMEX)\b[^>]*>.*?</\1>|\A\s*<\?xml ", re.IGNORECASE)
_PYTHON_LITERAL = re.compile(r"\s*\[?\{'\w+': ")
_HINT = "Convert it to one of the formats in docs/formats.md."


def check_unread_columns(columns: list[str], rows: list[JsonObject], location: str) -> None:
    """Raise InputError for `location` if any of `columns` looks like annotations in `rows`."""
    for column in columns:
        matches = [_TAG_CELL.fullmatch(str(row[column])) for row in rows if row[column]]
        if all(matches) and any(match and match["prefix"] for match in matches):
            raise InputError(
                f"{location}: the column {column} holds BIO tags. Save the words and tags as "
                "tab-separated text, with no header and a blank line after each sentence."
            )
    if names := [
        c for c in columns if c.lower() in _ARGUMENT_COLUMNS or _ANNOTATION_KEY.fullmatch(c)
    ]:
        raise InputError(
            f"{location}: the columns {', '.join(names)} look like annotations. A table of "
            "triples needs the columns sentence, head, relation and tail."
        )


def check_unread_keys(item: JsonObject) -> None:
    """Raise InputError if any of the unread keys in `item` looks like annotations."""
    for name, required_keys in _UNSUPPORTED_FORMATS.items():
        if required_keys <= item.keys():
            raise InputError(f"this is the format {name}, which is not read. {_HINT}")
    if keys := [key for key, value in item.items() if value and _ANNOTATION_KEY.fullmatch(key)]:
        raise InputError(
            f"the keys {', '.join(keys)} look like annotations, but are not read. {_HINT}"
        )


def check_inline_markup(text: str, location: str) -> None:
    """Raise InputError for `location` if the plain `text` is markup, tag columns or Python data."""
    if _TOKEN_ROWS.match(text[:4096]) and "\tO\n" in text[:4096]:
        raise InputError(f"{location}: this has a column of tags without B- and I-. {_HINT}")
    if _PYTHON_LITERAL.match(text):
        raise InputError(f"{location}: this holds Python dictionaries. Write them with json.dumps.")
    if match := _INLINE_MARKUP.search(text[:4096]):
        raise InputError(f"{location}: {match[0][:40]!r} is markup, which is not read. {_HINT}")
