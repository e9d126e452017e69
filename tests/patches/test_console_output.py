import logging

import pytest
from torch.multiprocessing import ProcessRaisedException

from nnre_allennlp.patches.console_output import _drop_traceback


@pytest.mark.parametrize(
    ("last_lines", "message"),
    [
        (
            "nnre_allennlp.common.errors.InputError: No encoder.\nName one.\n",
            "No encoder.\nName one.",
        ),
        ("ZeroDivisionError: division by zero\n", "Uncaught exception"),
    ],
)
def test_drop_traceback_applies_only_to_user_errors(last_lines, message):
    error = ProcessRaisedException(f"Traceback (most recent call last):\n  ...\n{last_lines}", 0, 1)
    record = logging.makeLogRecord(
        {"msg": "Uncaught exception", "exc_info": (type(error), error, None)}
    )
    _drop_traceback(record)
    assert record.getMessage() == message
    assert (record.exc_info is None) == ("InputError" in last_lines)
