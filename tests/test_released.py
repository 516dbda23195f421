"""What release 0.1.0 wrote must still open, whole. The archive was made by that release, and is never remade."""

import json
import tarfile
from pathlib import Path

import pytest

from alphazero.model import load_model
from selfplay.match_config import tournament_config
from selfplay.tournament import Tournament
from training import train
from training.corpus import read_corpus
from training.history import History


@pytest.fixture(autouse=True)
def _unpacked(_on_one_core_in_a_scratch_folder):
    with tarfile.open(Path(__file__).parent / "released-0.1.0.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            Path(member.name).parent.mkdir(parents=True, exist_ok=True)
            Path(member.name).write_bytes(archive.extractfile(member).read())


def test_its_model_is_the_same_to_the_bit_and_stays_so_when_saved_again():
    load_model("run").save("again.safetensors")
    recorded = json.loads(Path("match/match.json").read_text())["weights"][0]
    assert load_model("run").checksum() == load_model("again.safetensors").checksum() == recorded


def test_its_run_reads_and_resumes():
    assert History.read("run").state.steps == 62
    assert read_corpus("run").records.games == 40
    progress = train("run", games=50, threads=1).progress
    assert (progress.games, progress.steps > 62) == (50, True)


def test_its_match_resumes():
    first_game = Path("match/game-1v2-0001.sgf").read_bytes()
    settings = {"players": [{"player": "run"}, {"player": "random"}], "size": 5, "visits": 2, "games": 4}
    assert Tournament(tournament_config(None, settings), "match").run(1)["games"] == 4
    assert Path("match/game-1v2-0001.sgf").read_bytes() == first_game
