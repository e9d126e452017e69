"""Writes a lexicon of WordNet's nouns and verbs, each with the supersense of its first sense.

python scripts/wordnet_lexicon.py /usr/share/wordnet -o supersenses.tsv

A supersense is named by its lexicographer file's number: noun.18 is noun.person in lexnames(5WN).
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

PARTS_OF_SPEECH = {"1": "noun", "2": "verb"}
REQUIRED_FILES = ("cntlist.rev", "index.noun", "data.noun", "index.verb", "data.verb")


def read_rows(path: Path) -> Iterator[list[str]]:
    """Return the fields of each line after the licence header. See wndb(5WN)."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return (line.split() for line in lines if not line.startswith(" "))


def iter_senses(directory: Path, part_of_speech: str) -> Iterator[tuple[str, str]]:
    """Yield (spelling, supersense) for each word, in sense order."""
    synsets = {row[0]: row for row in read_rows(directory / f"data.{part_of_speech}")}
    for lemma, _, sense_count, *rest in read_rows(directory / f"index.{part_of_speech}"):
        for offset in rest[-int(sense_count) :]:
            _, supersense, _, word_count, *words = synsets[offset]
            for spelling in words[: 2 * int(word_count, 16) : 2]:
                if spelling.lower() == lemma:
                    yield spelling, f"{part_of_speech}.{supersense}"


def build_lexicon(directory: Path) -> dict[str, str]:
    """Map each spelling to the first supersense of its most frequent part of speech."""
    frequencies: Counter[tuple[str, str | None]] = Counter()
    for key, _, count in read_rows(directory / "cntlist.rev"):
        lemma, _, sense = key.partition("%")
        frequencies[lemma, PARTS_OF_SPEECH.get(sense[0])] += int(count)
    entries = [
        (part_of_speech, *sense)
        for part_of_speech in ("noun", "verb")
        for sense in iter_senses(directory, part_of_speech)
    ]
    entries.sort(key=lambda entry: (entry[1].lower(), -frequencies[entry[1].lower(), entry[0]]))
    lexicon: dict[str, str] = {}
    for _, spelling, supersense in entries:
        lexicon.setdefault(spelling.replace("_", " "), supersense)
    return lexicon


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="WordNet's dict directory")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    if missing := [name for name in REQUIRED_FILES if not (arguments.directory / name).is_file()]:
        parser.error(f"{arguments.directory} is not WordNet's dict directory: no {missing[0]}.")
    lexicon = build_lexicon(arguments.directory)
    lines = (f"{phrase}\t{supersense}\n" for phrase, supersense in lexicon.items())
    arguments.output.write_text("".join(lines), encoding="utf-8")
    print(f"Wrote {len(lexicon):,} entries to {arguments.output}")


if __name__ == "__main__":
    main()
