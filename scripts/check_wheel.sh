#!/usr/bin/env bash
# Builds the wheel, and trains and predicts with it outside the checkout: check_wheel.sh VENV
# VENV supplies the dependencies. Its editable install and import hook stay inactive, because Python
# does not process .pth files in a directory that another .pth file adds.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=$(cd "$1" && pwd)/bin/python
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"
unset PYTHONPATH

get_site_packages() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

mkdir source  # a copy, so that files from an earlier build are excluded
git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --null --ignore-failed-read -T - -c | tar -C source -x
(cd source && find -L nnre_allennlp -type f | sort) >expected
"$python" -m pip wheel --quiet --no-deps --wheel-dir dist ./source
rm -rf source

"$python" -m venv --without-pip venv
"$python" -m pip --python venv/bin/python install --quiet --no-deps --no-compile dist/*.whl
site_packages=$(get_site_packages venv/bin/python)
(cd "$site_packages" && find nnre_allennlp -type f | sort) | diff expected -
get_site_packages "$python" >"$site_packages/dependencies.pth"

source venv/bin/activate
[[ $(python -c 'import nnre_allennlp; print(nnre_allennlp.__path__[0])') -ef $site_packages/nnre_allennlp ]]
python -c 'import allennlp.commands'
python -c 'import sys; assert not {"nnre_allennlp", "torch"} & sys.modules.keys()'
# AllenNLP's console script, with this environment's interpreter.
allennlp() { python "$(dirname "$python")/allennlp" "$@" --include-package nnre_allennlp; }

nnre init "$root/fixtures/dev.jsonl" --recipe lstm -o mine.jsonnet
allennlp train mine.jsonnet -s run -o '{"trainer.num_epochs": 3}'
python -m allennlp predict run/model.tar.gz mine.dev.jsonl --include-package nnre_allennlp \
    --output-file predictions.jsonl --silent
nnre view predictions.jsonl --gold mine.dev.jsonl -o page.html
echo "The wheel works."
