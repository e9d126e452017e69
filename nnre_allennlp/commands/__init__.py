"""The subcommands of `nnre`, one module each.

A module's docstring is its help. It defines `add_arguments(parser)` and `run(arguments)`, and
imports torch, spaCy and AllenNLP only inside `run`, so that the other commands start at once.
Modules whose names start with an underscore hold shared code.
"""
