"""Each warning, on a run that is broken on purpose."""

import pytest

from tests.helpers import TINY
from training import health, train
from training.config import RunConfig
from training.health import WARNINGS
from training.history import History
from training.recipe import flatten

BROKEN = {
    "starved_learner": {"search.simulations": 300, "learner.reuse": 0.05},
    "early_passes": {
        "size": 7,
        "moves.earliest_pass": 0,
        "search.score_weight": 0,
        "search.root": "puct",
        "search.first_play": "zero",
        "search.simulations": 12,
        "selfplay.sampled_moves": 99,
    },
    "one_colour": {"game.komi": 40},
    "overfitting": {
        "window.max_positions": 100,
        "learner.reuse": 8,
        "learner.value_lambda": 1,
        "network.filters": 16,
        "selfplay.moves_per_turn": 60,
        "game.komi": 0.5,
    },
    "flat_rating": {"optimizer.learning_rate": 1e-9, "rating.share": 0.5, "rating.games": 60, "learner.reuse": 0.1},
}


@pytest.mark.parametrize("name", BROKEN)
def test_the_warning_fires(name, monkeypatch):
    monkeypatch.setattr(health, "START_UP_SECONDS", 2)
    seen = set()
    train(
        "run",
        settings=TINY | BROKEN[name],
        games=3000,
        minutes=3,
        threads=1,
        on_progress=lambda p: seen.update(p.warnings),
        stop=lambda: name in seen,
    )
    assert name in seen


def test_warnings_name_real_settings_and_spare_a_sound_run(tiny_run):
    settings = flatten(RunConfig().model_dump())
    assert all(any(key in text for key in settings if "." in key) for text in WARNINGS.values())
    assert not {"early_passes", "overfitting"} & set(History.read(tiny_run).metrics[-1]["warnings"])
