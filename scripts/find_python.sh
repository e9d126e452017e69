#!/usr/bin/env bash
# Prints the path of the Python version that .python-version names: find_python.sh [INTERPRETER]
# With INTERPRETER, checks only that one. Each candidate is run, because a pyenv shim can fail.
version=$(<"$(dirname "$0")/../.python-version")

print_if_matching() {
    "$1" -c "import sys; assert '%d.%d' % sys.version_info[:2] == '$version'; print(sys.executable)" \
        2>/dev/null
}

if [[ -n ${1:-} ]]; then
    print_if_matching "$1" && exit
    echo "$1 is not Python $version." >&2
    exit 1
fi

for candidate in "python$version" python3 \
    "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version"*/bin/python; do
    print_if_matching "$candidate" && exit
done
print_if_matching "$(uv python find --system --no-project "$version" 2>/dev/null)" && exit

cat >&2 <<MESSAGE
Python $version was not found. Install it with "uv python install $version" or "pyenv install $version",
or name the interpreter: make PYTHON=/path/to/python$version
MESSAGE
exit 1
