"""Makes the `allennlp` command's output quiet and readable, unless ALLENNLP_LOG_LEVEL is set."""

import logging
import os
import re
import sys
import warnings
from functools import partial
from types import TracebackType

from allennlp.common.checks import ConfigurationError
from allennlp.common.tqdm import Tqdm
from torch.multiprocessing import ProcessRaisedException

from nnre_allennlp.common.errors import InputError

USER_ERRORS = (InputError, ConfigurationError, FileNotFoundError)
"""Exceptions whose message is sufficient, so that they are printed without a traceback."""
IGNORED_WARNINGS = (
    "patience was set to None",  # intended: the learning rate decays until the last epoch
    "completed its entire epoch",  # every distributed worker does
    "vocabulary serialization directory",  # is not empty in a distributed or recovered run
)
VERBOSE_LIBRARIES = ("allennlp", "cached_path", "httpx", "spacy")


def configure_logging() -> None:
    """Silence the libraries' informational output, and the tracebacks of `USER_ERRORS`."""
    if {"ALLENNLP_LOG_LEVEL", "ALLENNLP_DEBUG"} & os.environ.keys():
        return
    for name in VERBOSE_LIBRARIES:
        logging.getLogger(name).setLevel(logging.WARNING)
    for name in ("allennlp.training.gradient_descent_trainer", "allennlp.data.vocabulary"):
        logging.getLogger(name).addFilter(_should_log_record)
    warnings.filterwarnings("ignore", module="allennlp")
    Tqdm.tqdm = partial(Tqdm.tqdm, leave=False, disable=not sys.stderr.isatty())  # type: ignore[method-assign]
    sys.excepthook = _print_exception
    logging.getLogger().addFilter(_drop_traceback)  # training replaces the hook with a logging one


def _should_log_record(record: logging.LogRecord) -> bool:
    return not any(warning in str(record.msg) for warning in IGNORED_WARNINGS)


def _print_exception(
    error_type: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    if isinstance(error, USER_ERRORS):
        print(error, file=sys.stderr)
    else:
        sys.__excepthook__(error_type, error, traceback)


def _drop_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and (message := _get_user_error_message(record.exc_info[1])):
        record.msg, record.args, record.exc_info = "%s", (message,), None
    return True


def _get_user_error_message(error: BaseException | None) -> str | None:
    if isinstance(error, ProcessRaisedException):  # a distributed worker's error arrives as text
        names = "|".join(error_type.__name__ for error_type in USER_ERRORS)
        match = re.search(rf"(?s).*\n[\w.]*(?:{names}): (.*)", str(error))
        return match[1].rstrip() if match else None
    return str(error) if isinstance(error, USER_ERRORS) else None
