"""Documents from marked-up text, such as "[Ada|Person] joined [Northwind|Company]."."""

import re

from hypothesis import settings

from nnre_allennlp.common.document import Document, Entity, Relation

QUICK_SETTINGS = settings(max_examples=60, derandomize=True, deadline=None)


def parse_markup(markup, *relations):
    """Brackets may nest. A relation is (head, label, tail), counting entities as they close."""
    text, entities, open_starts = "", [], []
    for fragment in re.split(r"(\[|\|\w+\])", markup):
        if fragment == "[":
            open_starts.append(len(text))
        elif fragment.startswith("|"):
            entities.append(Entity(open_starts.pop(), len(text), fragment[1:-1]))
        else:
            text += fragment
    return Document(text, entities, [Relation(h, t, label) for h, label, t in relations])


def build_relation_document(person="Ada", company="Northwind", label="works_for"):
    return parse_markup(f"[{person}|Person] joined [{company}|Company].", (0, label, 1))
