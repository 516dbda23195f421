import numpy as np
import pytest

from board import Game
from selfplay.clock import Clock, TimeControl
from tests.helpers import random_game


@pytest.mark.parametrize(
    ("notation", "in_time", "too_slow"),
    [
        ("10", [4, 5], 1.1),
        ("10+2", [9, 3, 1], 3.1),
        ("5+3x10", [14, 9, 25, 9], 10.1),
        ("5+10/3", [6, 4, 4, 7], 3.1),
        ("0+1/1", [0.9, 0.9], 1.1),
    ],
)
def test_each_clock_runs_out_when_it_should(notation, in_time, too_slow):
    clock = Clock(TimeControl.parse(notation))
    assert all(map(clock.spend, in_time))
    assert clock.available == pytest.approx(too_slow - 0.1)
    assert not clock.spend(too_slow)


@pytest.mark.parametrize("notation", ["10", "600", "5+0.3", "0+1x1", "20+3x2", "0+10/25", "30+30/5"])
@pytest.mark.parametrize("size", [9, 19])
def test_the_allowance_lasts_a_long_game_and_uses_much_of_the_time(notation, size):
    control, game, rng, thought = TimeControl.parse(notation), Game(size), np.random.default_rng(0), []
    clock = Clock(control)
    for _, action in random_game(size, 3 * size * size).moves:
        if game.move_count % 2 == 0:
            thought.append(clock.allowance(game, lag=0.01))
            assert clock.spend(thought[-1] + rng.uniform(0, 0.01))
        game.play(action)
    assert sum(thought) > 0.5 * (control.main + len(thought) * (control.increment + control.period / control.stones))


@pytest.mark.parametrize("notation", ["", "0", "-5", "5+", "1+2x3/4", "ten", "1+0x5", "99999999999"])
def test_bad_clocks_are_refused(notation):
    with pytest.raises(ValueError, match="clock"):
        TimeControl.parse(notation)
