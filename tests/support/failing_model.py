"""A model for Ray's workers that notes each load, and whose process is killed once."""

import os
import signal
from pathlib import Path

import torch

from nnre_allennlp.models.table_filling import TableFilling


class FailingModel(TableFilling):
    has_logged_load = False

    def extract(self, documents, *arguments):
        directory = Path(os.environ["MODEL_LOG_DIRECTORY"])
        if not self.has_logged_load:
            self.has_logged_load = True
            with (directory / "loads").open("a") as loads:
                print(os.getpid(), torch.get_num_threads(), file=loads)
        if any(item.id == "fatal" for item in documents) and not (directory / "killed").exists():
            (directory / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().extract(documents, *arguments)
