"""Undoes the process-wide settings that importing AllenNLP changes."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def preserve_global_settings() -> Iterator[None]:
    """Restore the logger class, the warning filters and tqdm's monitor when the block ends."""
    from tqdm import tqdm

    logger_class, monitor_interval = logging.getLoggerClass(), tqdm.monitor_interval
    try:
        with warnings.catch_warnings():
            yield
    finally:
        logging.setLoggerClass(logger_class)
        tqdm.monitor_interval = monitor_interval
