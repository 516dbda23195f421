"""What each release wrote must still open, whole. Each archive was made by its release, and is never remade."""

import json
import tarfile
from pathlib import Path

import pytest

from alphazero.model import load_model
from selfplay.match_config import tournament_config
from selfplay.tournament import Tournament
from training import pretrain, train
from training.corpus import read_corpus
from training.history import History


@pytest.fixture(autouse=True)
def _unpacked(_on_one_core_in_a_scratch_folder):
    for path in Path(__file__).parent.glob("released-*.tar.xz"):
        with tarfile.open(path) as archive:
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


def test_the_second_releases_run_and_pretraining_open_and_resume():
    assert [load_model(name).checksum() for name in ("run-0.2.0", "pretrained-0.2.0")] == [4169631543, 4159791007]
    assert pretrain("run-0.2.0", "pretrained-0.2.0", steps=12, threads=1).state.steps == 12
    _, config, progress = train("run-0.2.0", games=50, threads=1)
    assert (config.network.planes, config.selfplay.average_share, config.small_boards.share) == ("rich", 0, 0)
    assert (progress.games, progress.steps > 58) == (50, True)


def test_the_third_releases_run_resumes_with_its_own_settings():
    assert load_model("run-0.3.0").checksum() == 2077745859
    _, config, progress = train("run-0.3.0", "quick", {"network.blocks": 1, "network.filters": 8}, games=50, threads=1)
    assert (config.selfplay.average_share, config.selfplay.settled_doubt, config.window.growth) == (0.05, 0, 0.25)
    assert (progress.games, progress.steps > 58, read_corpus("run-0.3.0").records.games) == (50, True, 50)
