import subprocess
import sys

from tests.support.small_models import ROOT

WORDNET = {
    "index.noun": "  1 a licence\nbush n 2 1 @ 2 1 01 02\n"
    "kill n 1 0 1 0 03\nred_bush n 1 0 1 0 01\n",
    "data.noun": "01 20 n 02 red_bush 0 bush 0 000 |\n02 18 n 01 Bush 0 000 |\n"
    "03 04 n 01 kill 0 000 |",
    "index.verb": "bush v 1 0 1 0 02\nkill v 2 0 2 1 01 02\n",
    "data.verb": "01 35 v 01 kill 0 000 |\n02 40 v 02 kill 1 bush 0 000 |\n",
    "cntlist.rev": "bush%1:20:00:: 1 5\nkill%1:04:00:: 1 2\nkill%2:35:00:: 1 9\n",
}


def test_wordnet_lexicon_uses_first_sense_of_most_frequent_part_of_speech(tmp_path):
    for name, contents in WORDNET.items():
        (tmp_path / name).write_text(contents)
    script = ROOT / "scripts" / "wordnet_lexicon.py"
    subprocess.run([sys.executable, script, tmp_path, "-o", tmp_path / "out.tsv"], check=True)
    expected = "bush\tnoun.20\nBush\tnoun.18\nkill\tverb.35\nred bush\tnoun.20\n"
    assert (tmp_path / "out.tsv").read_text() == expected
