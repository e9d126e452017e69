"""Lets AllenNLP 2.10.1, its final release, import with current libraries.

AllenNLP imports removed names before it loads any plugin, so nnre_allennlp.pth installs an import
hook that calls `before_allennlp_import`. A program that does not import AllenNLP never gets here.
"""

import sys
from pathlib import Path


def is_allennlp_command() -> bool:
    """Return whether this process is the `allennlp` command, not a program that imports it."""
    arguments = sys.orig_argv[1:]
    if sys.argv[0] == "-m":  # `python -m` imports the package before it sets `sys.argv[0]`
        return "allennlp" in arguments[: len(arguments) - len(sys.argv) + 1]
    program = Path(sys.argv[0])
    return program.stem == "allennlp" or program.parts[-2:] == ("allennlp", "__main__.py")


def before_allennlp_import(module_name: str) -> None:
    """Prepare the process for the import of an AllenNLP module.

    Args:
        module_name: The qualified name of the module that the import system is looking for.
    """
    if module_name == "allennlp" and is_allennlp_command():
        from nnre_allennlp.common.processors import configure_thread_environment

        configure_thread_environment()  # OpenMP reads its settings when torch is imported
    elif module_name == "allennlp.common.push_to_hf":
        _restore_hub_names()
    elif module_name == "allennlp.training.optimizers":
        _restore_adamw()


def _restore_hub_names() -> None:
    import huggingface_hub

    for name in ("HfFolder", "Repository"):  # used only by `allennlp push-to-hf`
        vars(huggingface_hub).setdefault(name, None)


def _restore_adamw() -> None:
    import torch
    import transformers

    class AdamW(torch.optim.AdamW):
        """Accepts the `correct_bias` argument of AllenNLP's `huggingface_adamw`."""

        def __init__(self, *, correct_bias: bool = True, **kwargs: object) -> None:
            if not correct_bias:
                raise ValueError("correct_bias=false is not supported by torch.optim.AdamW.")
            super().__init__(**kwargs)  # type: ignore[arg-type]

    # transformers replaces its module object while it imports, so only its class keeps a name.
    type(transformers).AdamW = AdamW  # type: ignore[attr-defined]
