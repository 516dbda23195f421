from pathlib import Path

import pytest

from alphazero.model import load_model, weights_of
from tests.helpers import TINY
from training import train
from training.config import RunConfig
from training.export import export_games
from training.history import History, RunState
from training.recipe import build_config, read_recipe
from training.run_folder import RunFolder
from training.small_boards import board_to_play

LADDER = {"small_boards.share": 0.6, "small_boards.sizes": [3, 4], "small_boards.positions": [500, 1500]}


@pytest.mark.parametrize(
    ("settings", "positions", "time_gone", "size"),
    [
        ({}, 0, 0, 5),
        ({}, 25_000, 0, 7),
        ({}, 7_000, 0.1, 7),
        ({}, 0, 0.1, 5),  # its time went on starting up
        ({}, 200_000, 0, 9),
        ({}, 0, 0.6, 9),
        ({"size": 7}, 25_000, 0, 7),
        ({"size": 5}, 0, 0, 5),
        ({"games": 10}, 0, 0, 9),
        ({"minutes": 0.2}, 0, 0, 9),
        ({"start_from": "go9"}, 0, 0, 9),
        ({"network.heads": "flat"}, 0, 0, 9),
        ({"small_boards.share": 0}, 0, 0, 9),
    ],
)
def test_the_board_follows_the_positions_and_the_time(settings, positions, time_gone, size):
    config, state = (
        build_config(RunConfig, read_recipe("quick") | {"minutes": 10} | settings),
        RunState(positions=positions),
    )
    assert board_to_play(config, state, time_gone) == size
    state.positions = 0
    assert board_to_play(config, state, 0) == size  # as when a run is extended


@pytest.mark.parametrize("overlap", [False, True])
def test_a_run_climbs_through_a_resume_and_keeps_only_its_own_boards_games(overlap):
    def run_until(reached):
        return train("run", settings=settings, minutes=5, threads=1, stop=lambda: reached(History.read("run").state))

    settings = TINY | LADDER | {"selfplay.overlap": overlap, "storage.checkpoint_seconds": 0, "rating.share": 0}
    settings |= {"search.simulations": 1}
    first = run_until(lambda state: state.board == 4).progress
    assert first.board == 4 and first.games > 0 and not Path("run/games").exists()
    last = run_until(lambda state: state.shards > 1).progress
    assert last.board == load_model("run").size == 5 and last.evaluations > first.evaluations
    assert 0 < export_games("run", "out") < last.games - first.games


@pytest.mark.parametrize("settings", [{"small_boards.sizes": [7, 5]}, {"small_boards.sizes": [5]}])
def test_a_ladder_that_makes_no_sense_is_refused(settings):
    with pytest.raises(ValueError, match="must rise"):
        train("run", settings=settings)


def test_the_model_is_an_average_that_trails_the_learner():
    gaps = []
    for share in (0, 0.1, 1):
        train(f"run{share}", settings=TINY | {"selfplay.average_share": share}, games=80, threads=1, device="cpu")
        checkpoint, name = RunFolder(f"run{share}").load(), "trunk.stem.0.weight"
        gaps.append(abs(weights_of(checkpoint.model.network)[name] - checkpoint.learner[0][f"weights/{name}"]).mean())
    assert 0 == gaps[0] < gaps[1] < gaps[2]
