"""Signs that a run is not learning, each with the setting to change."""

from collections import deque

import numpy as np

from selfplay.ratings import Ratings
from selfplay.records import COUNTED, RESIGNED, SETTLED, GameRecords
from training.history import RunState

RECENT_GAMES = 200
START_UP_SECONDS = 60  # imports and compiling are not the learner's fault
_FEWEST_SNAPSHOTS = 5

WARNINGS = {
    "early_passes": "Many games end in early passes, which teach nothing: raise moves.earliest_pass.",
    "one_colour": "One colour wins nearly every game, so the value head has nothing to learn: change game.komi.",
    "overfitting": "The value head does much worse on unseen games than on those it learns from: "
    "lower learner.reuse, or raise window.positions.",
    "flat_rating": "The rating has not risen over the last three quarters of the run: change optimizer.learning_rate, "
    "or raise network.filters if the run is long.",
    "starved_learner": "The learner is starved: it spends nearly all its time waiting for games. "
    "Lower search.simulations, or raise learner.reuse.",
    "no_actors": "Ray has found no room for any worker, or for any learner, so the run is waiting: "
    "add a node, or lower cluster.threads or cluster.gpus.",
}


class RecentGames:
    def __init__(self, size: int) -> None:
        self._area = size * size
        self._games: deque[tuple[int, int, int, int]] = deque(maxlen=RECENT_GAMES)

    def add(self, game: GameRecords) -> None:
        first_move = game.actions[0] if game.handicap[0, 0] < 0 else self._area
        self._games.append((game.length[0], game.outcome[0], game.ending[0], first_move))

    def figures(self) -> dict[str, float]:
        """The mean length, and the shares of each kind of game."""
        lengths, outcomes, endings, _ = np.array(self._games).T
        short = (lengths < self._area / 2) & (endings == COUNTED)
        figures = {"mean_length": lengths, "black_wins": outcomes > 0, "white_wins": outcomes < 0, "short": short}
        shares = {"resigned": endings == RESIGNED, "settled": endings == SETTLED}
        return {name: round(float(v.mean()), 3) for name, v in (figures | shares).items()}

    def first_moves(self) -> list[int]:
        """How often each point began an even game."""
        return list(np.bincount(np.array(self._games)[:, 3], minlength=self._area + 1)[:-1].tolist())


def diagnose_cluster(figures: dict[str, float], sitting_seconds: float) -> list[str]:
    waiting = 0 in (figures.get("workers"), figures.get("learners"))
    return ["no_actors"] if waiting and sitting_seconds > START_UP_SECONDS else []


def diagnose(
    state: RunState, games: dict[str, float], losses: dict[str, float], unseen: dict[str, float], ratings: Ratings
) -> list[str]:
    """The names of the `WARNINGS` that apply now."""
    enough, newest = state.games >= RECENT_GAMES and bool(games), len(state.snapshots) - 1
    # Ratings are noisy and level off before the rate falls, so this looks a long way back, from the better of two.
    ages = [each.seconds for each in state.snapshots]
    earlier = int(np.searchsorted(ages, ages[-1] / 4, "right")) - 1
    gain = max(ratings.gap(recent, earlier) for recent in (newest, max(0, newest - 1)))
    signs = {
        "early_passes": enough and games["short"] > 0.3,
        "one_colour": enough and max(games["black_wins"], games["white_wins"]) > 0.9,
        "overfitting": enough and "value" in losses and unseen.get("value", 0) > 2 * losses["value"] + 0.1,
        "flat_rating": (newest >= _FEWEST_SNAPSHOTS and gain.elo < 50 and gain.low < 0)
        or (state.gates_held >= _FEWEST_SNAPSHOTS and not state.gates_passed),
        "starved_learner": state.seconds > START_UP_SECONDS
        and state.games > 0
        and state.learning_seconds < 0.03 * state.seconds
        and state.steps < state.seconds,
    }
    return [name for name, applies in signs.items() if applies]
