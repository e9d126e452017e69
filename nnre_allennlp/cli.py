"""The `nnre` script: the jobs that AllenNLP has no command for."""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

from nnre_allennlp import commands
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.processors import configure_thread_environment


class _VersionAction(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # slow to import

        print(f"nnre {version('nnre_allennlp')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of `nnre`, with one subcommand per module of `commands`."""
    parser = argparse.ArgumentParser(
        prog="nnre",
        description="Prepare corpora, extract relations in bulk, and judge the results.",
    )
    parser.add_argument(
        "--version", action=_VersionAction, nargs=0, help="print the version and exit"
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module_info in pkgutil.iter_modules(commands.__path__):
        if module_info.name.startswith("_"):
            continue
        command = importlib.import_module(f"{commands.__name__}.{module_info.name}")
        description = command.__doc__ or ""
        subparser = subparsers.add_parser(
            module_info.name.replace("_", "-"),
            help=description.partition("\n")[0],
            description=description,
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run `nnre` with `argv`, by default the process's arguments, and return the exit status."""
    arguments = build_parser().parse_args(argv)
    configure_thread_environment()
    # Unwinding removes half-written files, which the default action would leave.
    previous_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. Flushing at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if error.name != "allennlp":
            raise
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    return 0
