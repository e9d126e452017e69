# Each target first builds the virtual environment if needed, with the Python version that
# .python-version names. Set PYTHON to choose the interpreter: make test PYTHON=/path/to/python
VENV ?= .venv
# `make demo DEMO=lstm` downloads no model.
DEMO ?= transformer
TEST_WORKERS ?= 2
# Spin-waiting threads make training many times slower on a busy machine.
export OMP_WAIT_POLICY ?= passive

# The inputs of `make full-model`. See docs/syntax.md.
TREEBANK ?= fixtures/treebank/train.conllu
TREEBANK_DEV ?= fixtures/treebank/dev.conllu
TRAIN ?= fixtures/train.jsonl
DEV ?= fixtures/dev.jsonl
VECTORS ?= en_core_web_lg
RECIPE ?= paper_tuned
RUN ?= runs/full

BIN := $(VENV)/bin
# Written last, so an interrupted install runs again. Its name changes with the Python version.
INSTALLED := $(VENV)/.installed-$(shell cat .python-version)

.PHONY: install test demo lint api-docs check-wheel check-docs check-label-studio full-model

install: $(INSTALLED)

test: $(INSTALLED)
	"$(BIN)/python" -m pytest --numprocesses $(TEST_WORKERS) --dist loadfile

demo_lstm := "trainer.num_epochs": 16
demo_transformer := "trainer.num_epochs": 12, "model.adversarial_norm": 0, \
    "model.embedder.source": "sentence-transformers/all-MiniLM-L6-v2", \
    "trainer.optimizer.parameter_groups": [[["pretrained"], {"lr": 2e-4}]]

demo: $(INSTALLED)
	"$(BIN)/allennlp" train training_config/$(DEMO).jsonnet -s runs/demo --force -o '{$(demo_$(DEMO))}'
	"$(BIN)/allennlp" predict runs/demo/model.tar.gz fixtures/unseen.jsonl \
	    --output-file runs/demo/predictions.jsonl --batch-size 256 --silent
	@"$(BIN)/python" scripts/print_triples.py runs/demo/predictions.jsonl

# Trains recipe $(1) into directory $(2), resuming from a checkpoint if there is one. Ctrl-C also
# leaves an archive, so only the `finished` file marks a complete run.
train = test -f "$(2)/finished" || "$(BIN)/allennlp" train training_config/$(1).jsonnet -s "$(2)" \
    $$(ls "$(2)"/model_state_* >/dev/null 2>&1 && echo --recover || echo --force) -o

full-model: $(INSTALLED)
	$(call train,parser,$(RUN)/parser) \
	    '{"train_data_path": "$(TREEBANK)", "validation_data_path": "$(TREEBANK_DEV)"}'
	touch "$(RUN)/parser/finished"
	$(call train,$(RECIPE),$(RUN)/extractor) \
	    '{"train_data_path": "$(TRAIN)", "validation_data_path": "$(DEV)", "model.syntax.source": "$(RUN)/parser/model.tar.gz", "model.embedder.vectors.source": "$(VECTORS)"}'
	touch "$(RUN)/extractor/finished"
	@echo "The model is $(RUN)/extractor/model.tar.gz"

lint: $(INSTALLED)-lint
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	"$(BIN)/python" scripts/generate_api_docs.py | diff -u docs/api.md - || \
	    { echo "docs/api.md is stale. Run: make api-docs" >&2; exit 1; }

api-docs: $(INSTALLED)-lint
	reference=$$("$(BIN)/python" scripts/generate_api_docs.py) && printf '%s\n' "$$reference" >docs/api.md

check-wheel: $(INSTALLED)
	scripts/check_wheel.sh "$(VENV)"

check-docs: $(INSTALLED)
	"$(BIN)/python" -m scripts.run_docs

# Label Studio's pins conflict with this package's, so it gets an environment of its own.
LABEL_STUDIO_PYTHON ?= python3.12
LABEL_STUDIO ?= runs/label-studio/bin/label-studio

runs/label-studio/bin/label-studio:
	"$(LABEL_STUDIO_PYTHON)" -m venv runs/label-studio
	runs/label-studio/bin/python -m pip install label-studio

check-label-studio: $(INSTALLED) $(LABEL_STUDIO)
	"$(BIN)/python" scripts/check_label_studio.py "$(LABEL_STUDIO)"

# AllenNLP's pins cannot be met, so it is installed with --no-deps and setup.cfg lists its imports.
$(INSTALLED): setup.cfg setup.py nnre_allennlp.pth
	rm -f "$@"
	@{ scripts/find_python.sh "$(BIN)/python" && "$(BIN)/python" -m pip --version; } >/dev/null 2>&1 || { \
	    interpreter=$$(scripts/find_python.sh "$(PYTHON)") && \
	    echo "Creating $(VENV) with $$interpreter" && \
	    "$$interpreter" -m venv $$(test -f "$(VENV)/pyvenv.cfg" && echo --clear) "$(VENV)"; }
	"$(BIN)/python" -m pip install --editable '.[test]'
	"$(BIN)/python" -m pip install --no-deps allennlp==2.10.1
	touch "$@"

$(INSTALLED)-lint: $(INSTALLED)
	"$(BIN)/python" -m pip install --editable '.[lint]'
	touch "$@"
