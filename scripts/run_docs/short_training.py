"""The `allennlp` command, with training limited to three epochs, one per stage."""

import json
import os
import sys

arguments = sys.argv[1:]
if arguments[0] == "train":
    if "-o" not in arguments:
        arguments += ["-o", "{}"]
    index = arguments.index("-o") + 1
    arguments[index] = json.dumps(json.loads(arguments[index]) | {"trainer.num_epochs": 3})
os.execvp("allennlp", ["allennlp", *arguments])
