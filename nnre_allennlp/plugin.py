"""Registers every component with AllenNLP and applies the patches. `.allennlp_plugins` names it."""

from nnre_allennlp import models, modules, predictors, training
from nnre_allennlp.common.garbage_collection import freeze_gc
from nnre_allennlp.common.submodules import import_submodules
from nnre_allennlp.data import dataset_readers
from nnre_allennlp.formats.output_protection import check_replaceable_outputs
from nnre_allennlp.patches.archive_writing import patch_archive_writing
from nnre_allennlp.patches.compatibility import is_allennlp_command
from nnre_allennlp.patches.console_output import configure_logging
from nnre_allennlp.patches.prediction_commands import patch_prediction_commands
from nnre_allennlp.patches.thread_limits import choose_thread_count
from nnre_allennlp.patches.train_command import patch_train_command
from nnre_allennlp.patches.vocabulary_order import patch_vocabulary_order

import_submodules(modules, dataset_readers, models, training, predictors)

patch_archive_writing()
patch_vocabulary_order()
patch_prediction_commands(check_replaceable_outputs)
if is_allennlp_command():  # in any other program, these settings are its own
    import torch

    configure_logging()
    torch.set_num_threads(choose_thread_count())
    patch_train_command()
    freeze_gc()  # collections that traverse the libraries' objects cost a tenth of the run time
