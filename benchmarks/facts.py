"""Time and peak memory of `nnre facts` on synthetic predictions, relative to parsing their JSON.

python benchmarks/facts.py --mention-counts 100000 1000000 --suffix .jsonl
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MENTIONS_PER_DOCUMENT = 5
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def generate_word(index: int) -> str:
    """Return a distinct capitalized word for each `index`."""
    syllables = []
    while index or len(syllables) < 2:
        index, remainder = divmod(index, len(SYLLABLES))
        syllables.append(SYLLABLES[remainder])
    return "".join(syllables).capitalize()


def generate_record(index: int, pair_count: int, generator: random.Random) -> dict:
    """Return record `index`, whose facts are drawn uniformly from `pair_count` pairs."""
    text, entities, relations = "", [], []
    for _ in range(MENTIONS_PER_DOCUMENT):
        pair = generator.randrange(pair_count)
        person = f"{generate_word(pair % 997)} {generate_word(pair // 2)}"
        company = generate_word(pair // 10) + generator.choice(["", " Ltd."])
        introduction = f"According to report {generator.randrange(10**6)}, "
        for prefix, name, label in (
            (introduction, person, "Person"),
            (" joined ", company, "Company"),
        ):
            start = len(text + prefix)
            text += prefix + name
            entity = {"start": start, "end": len(text), "label": label, "text": name}
            entities.append(entity | {"score": 0.99})
        text += " as an engineer after several years of working abroad. "
        relation = {"head": len(entities) - 2, "tail": len(entities) - 1, "label": "works_for"}
        score = round(generator.uniform(0.5, 1), 4)
        relations.append(relation | {"head_text": person, "tail_text": company, "score": score})
    record = {"id": f"reports/{index}", "year": 2000 + index % 25, "text": text}
    return record | {"entities": entities, "relations": relations}


def measure_command(mention_count: int, suffix: str, directory: Path) -> str:
    """Run `nnre facts` on `mention_count` mentions in `directory`, and return a table row."""
    generator = random.Random(0)
    input_path = directory / "predictions.jsonl"
    with input_path.open("w") as file:
        for index in range(mention_count // MENTIONS_PER_DOCUMENT):
            print(json.dumps(generate_record(index, mention_count // 2, generator)), file=file)

    start_time = time.process_time()
    with input_path.open() as file:
        for line in file:
            json.loads(line)
    baseline_seconds = time.process_time() - start_time

    program = "import sys; from nnre_allennlp.cli import main; sys.exit(main())"
    arguments = ["facts", input_path, "-o", directory / f"facts{suffix}"]
    process = subprocess.Popen([sys.executable, "-c", program, *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("nnre facts failed.")
    seconds = usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    ratio = seconds / baseline_seconds
    return f"| {mention_count:,} | {seconds:.1f} | {ratio:.1f} | {megabytes:.0f} |"


def main() -> None:
    """Print one Markdown row per mention count."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mention-counts", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--suffix", default=".jsonl")
    arguments = parser.parse_args()
    print("| mentions | CPU seconds | ratio to `json.loads` | peak MB |\n|---|---|---|---|")
    for mention_count in arguments.mention_counts:
        with tempfile.TemporaryDirectory() as directory:
            print(measure_command(mention_count, arguments.suffix, Path(directory)), flush=True)


if __name__ == "__main__":
    main()
