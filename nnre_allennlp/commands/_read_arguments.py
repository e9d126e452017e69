"""The options of every command that reads a corpus."""

import argparse
from dataclasses import fields

from nnre_allennlp.formats import options
from nnre_allennlp.formats.options import ReadOptions
from nnre_allennlp.formats.registry import READ_FORMATS


def add_read_arguments(parser: argparse.ArgumentParser, text_key_count: int | str = 1) -> None:
    """Add the reading options to `parser`. `text_key_count` is the nargs of `--text-key`."""
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--from",
        dest="format",
        choices=READ_FORMATS,
        metavar="FORMAT",
        help="%(choices)s (default: detected from each file's structure)",
    )
    group.add_argument("--encoding", help="of the input files (default: utf-8)")
    group.add_argument(
        "--skip-invalid",
        action="store_true",
        help="omit and count invalid annotations and lines, instead of stopping",
    )
    group.add_argument(
        "--annotator",
        metavar="NAME",
        help="take only this annotator's work from Label Studio or Prodigy",
    )
    group.add_argument(
        "--pre-annotations",
        action="store_true",
        help="take a model's suggestions for unannotated tasks, and DyGIE++'s predicted_ner",
    )
    group.add_argument(
        "--text-unit",
        choices=options.TEXT_UNITS,
        help="what makes one document of plain text (default: file)",
    )
    group.add_argument(
        "--text-key",
        action="extend",
        nargs=text_key_count,
        metavar="KEY",
        help="the column, JSON key or Label Studio field that holds the text (may be repeated)",
    )
    group.add_argument("--id-key", metavar="KEY", help="the column or JSON key that holds the id")
    group.add_argument(
        "--doccano-offsets",
        choices=options.DOCCANO_OFFSETS,
        help="what doccano's offsets count (default: utf-16, as its editor does)",
    )
    group.add_argument(
        "--brat-equivalences",
        action="store_true",
        help="read each pair of an equivalence (a * line) as a relation",
    )
    _add_label_arguments(parser)
    _add_ace_arguments(parser)


def get_read_options(arguments: argparse.Namespace) -> ReadOptions:
    """Return the reading options in `arguments`, with defaults for the rest."""
    provided = {field.name: getattr(arguments, field.name, None) for field in fields(ReadOptions)}
    settings = {name: value for name, value in provided.items() if value is not None}
    for name in ("rename_entities", "rename_relations"):
        settings[name] = dict(settings.get(name, []))
    if "no_relation" in settings:
        settings["no_relation"] = [label for label in settings["no_relation"] if label]
    return ReadOptions(**settings)


def _add_label_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("labels", "Each of these may be repeated.")
    for kind, plural in ("entity", "entities"), ("relation", "relations"):
        group.add_argument(
            f"--rename-{kind}",
            dest=f"rename_{plural}",
            action="append",
            type=parse_label_mapping,
            metavar="OLD=NEW",
            help=f"give these {plural} another label",
        )
        group.add_argument(
            f"--drop-{kind}",
            dest=f"drop_{plural}",
            action="append",
            metavar="LABEL",
            help=f"omit these {plural}",
        )
    group.add_argument(
        "--no-relation",
        action="append",
        metavar="LABEL",
        help="a label that means no relation, or '' for none "
        f"(default: {', '.join(options.NO_RELATION)})",
    )


def _add_ace_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("ACE")
    group.add_argument("--ace-span", choices=options.ACE_SPANS, help="(default: head)")
    group.add_argument("--ace-entity-label", choices=options.ACE_LABELS, help="(default: type)")
    group.add_argument("--ace-relation-label", choices=options.ACE_LABELS, help="(default: type)")
    group.add_argument(
        "--ace-mention-types",
        type=lambda types: types.upper().split(","),
        metavar="TYPES",
        help=f"(default: {','.join(options.ACE_MENTION_TYPES)})",
    )


def parse_label_mapping(argument: str) -> tuple[str, str]:
    """Parse `argument`, of the form OLD=NEW."""
    old, _, new = argument.partition("=")
    if not old or not new:
        raise argparse.ArgumentTypeError(f"write {argument!r} as OLD=NEW, such as Peop=Person")
    return old, new
