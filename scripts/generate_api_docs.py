"""Prints docs/api.md, generated from the docstrings of the public API. Run `make api-docs`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import griffe

PACKAGE = "nnre_allennlp"
PUBLIC_PATHS = [
    PACKAGE,
    f"{PACKAGE}.formats",
    f"{PACKAGE}.formats.records.from_record",
    f"{PACKAGE}.formats.records.to_record",
    *(f"{PACKAGE}.evaluation.{name}" for name in ("pairing", "scores", "analyses", "matching")),
    f"{PACKAGE}.tokenizer.every_sentence",
    f"{PACKAGE}.spacy_component.make_component",
]
"""A module stands for its `__all__` or, without one, for the public names that it defines."""
HEADER = "# API reference\n\nGenerated from the docstrings by `make api-docs`."
MAX_LINE_LENGTH = 100

type Member = griffe.Object | griffe.Alias


def list_public_members(parent: Member) -> list[Member]:
    """Return the public classes and functions of a module, or the members of a class."""
    return [
        member
        for name, member in parent.members.items()
        if member.is_public
        and not name.startswith("_")
        and (member.is_class or member.is_function or (parent.is_class and member.docstring))
    ]


def format_declaration(member: Member) -> str:
    """Return the signature of a function, or of a class's constructor or fields."""
    if member.is_attribute:
        return f"{member.name}: {member.annotation}" if member.annotation else member.name
    if member.is_class and "__init__" not in member.members:
        fields = [field for field in member.attributes.values() if "property" not in field.labels]
        header = f"class {member.name}({', '.join(map(str, member.bases))})".removesuffix("()")
        return "\n    ".join([header, *map(format_declaration, fields)])
    parameters = []
    for parameter in member.parameters:
        if parameter.name in ("self", "cls"):
            continue
        stars = {"var_positional": "*", "var_keyword": "**"}.get(parameter.kind.name, "")
        if parameter.kind.name == "keyword_only" and not any(p[0] == "*" for p in parameters):
            parameters.append("*")
        annotation = f": {parameter.annotation}" if parameter.annotation else ""
        default = f" = {parameter.default}" if parameter.default and not stars else ""
        parameters.append(f"{stars}{parameter.name}{annotation}{default}")
    returns = f" -> {member.returns}" if member.is_function and member.returns else ""
    signature = f"{member.name}({', '.join(parameters)}){returns}"
    if len(signature) <= MAX_LINE_LENGTH:
        return signature
    return "".join([f"{member.name}(", *(f"\n    {p}," for p in parameters), f"\n){returns}"])


def format_docstring(member: Member) -> Iterator[str]:
    """Yield the Markdown paragraphs of a Google-style docstring."""
    for section in member.docstring.parse("google", warnings=False) if member.docstring else ():
        if isinstance(section.value, str):
            yield section.value
            continue
        yield f"**{section.title or section.kind.value.capitalize()}**"
        if isinstance(section, griffe.DocstringSectionAdmonition):
            yield section.value.contents
        elif isinstance(section, griffe.DocstringSectionExamples):
            yield from (f"```python\n{code}\n```" for _, code in section.value)
        elif section.kind.value in ("returns", "yields"):
            yield " ".join(filter(None, (item.description for item in section.value)))
        else:
            yield "\n".join(
                f"- `{getattr(item, 'name', item.annotation)}`: {item.description}".replace(
                    "\n", " "
                )
                for item in section.value
            )


def format_member(member: Member, class_name: str | None = None) -> Iterator[str]:
    """Yield the Markdown paragraphs for `member`, which belongs to `class_name` if that is set."""
    yield f"#### `{class_name}.{member.name}`" if class_name else f"### `{member.name}`"
    yield f"```python\n{format_declaration(member)}\n```"
    yield from format_docstring(member)
    if member.is_class:
        if constructor := member.members.get("__init__"):
            yield from format_docstring(constructor)
        for child in list_public_members(member):
            yield from format_member(child, member.name)


def main() -> None:
    package = griffe.load(PACKAGE, search_paths=[Path(__file__).parents[1]], allow_inspection=False)
    paragraphs = [HEADER]
    for path in PUBLIC_PATHS:
        target = package.modules_collection[path]
        heading = f"## `{(target if target.is_module else target.parent).path}`"
        if heading not in paragraphs:
            paragraphs.append(heading)
        for member in list_public_members(target) if target.is_module else [target]:
            paragraphs += format_member(member)
    sys.stdout.reconfigure(encoding="utf-8")
    print(*paragraphs, sep="\n\n")


if __name__ == "__main__":
    main()
