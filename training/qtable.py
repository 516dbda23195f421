"""Q-learning with a table, on a board so small that the exact values can be worked out beside it."""

from typing import NamedTuple

import numpy as np

from board import Game
from board.scoring import sign_for
from board.vector_env import GoVectorEnv

# With a cap on the moves and simple ko, a state is all that matters of a game's past.
MOVE_CAPS = {2: 12, 3: 6}
_KOMI, _ENVIRONMENTS = 0.5, 256
State = tuple[bytes, int, int, int]
Table = dict[State, np.ndarray]  # Q for each action; minus infinity for an illegal one


class TableReport(NamedTuple):
    moves_played: int
    states: int  # in the whole game
    exact_share: float  # of the Q values of all of them
    optimal_share: float  # of the states, in which the move with the highest Q is a best one
    first_moves: dict[str, tuple[float, float]]  # learned and exact, for Black


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator) -> np.ndarray:
    """For each row, the action with the highest value, or with chance `epsilon` any whose value is finite."""
    explores = rng.random((len(values), 1)) < epsilon
    candidates = np.where(explores, np.isfinite(values), values == values.max(1, keepdims=True))
    return np.asarray((candidates * (1 + rng.random(values.shape))).argmax(1))


def state_of(game: Game) -> State:
    position = game.position
    return position["stones"][:32].tobytes(), int(position["ko_point"]), int(position["passes"]), game.move_count


def _new_game(size: int) -> Game:
    if size not in MOVE_CAPS:
        raise ValueError(f"a table fits only boards of {' or '.join(map(str, MOVE_CAPS))}, not {size}")
    return Game(size, _KOMI, ko="simple", max_moves=MOVE_CAPS[size])


def learn_table(size: int, moves: int, epsilon: float, rng: np.random.Generator) -> Table:
    """Both colours share the table. Nothing in Go is chance, so the learning rate is 1."""
    cap, table = _new_game(size).position["max_moves"], Table()
    env = GoVectorEnv(_ENVIRONMENTS, size, _KOMI, planes="minimal", ko="simple", max_moves=int(cap))

    def rows_for(masks: np.ndarray) -> list[np.ndarray]:
        fresh = np.where(masks, 0.0, -np.inf)
        states = map(state_of, env.games)
        return [
            table[s] if s in table else table.setdefault(s, row.copy()) for s, row in zip(states, fresh, strict=True)
        ]

    rows, restarting = rows_for(env.reset()[1]["action_mask"]), np.zeros(_ENVIRONMENTS, bool)
    for _ in range(-(-moves // _ENVIRONMENTS)):
        actions = epsilon_greedy(np.array(rows), epsilon, rng)
        _, rewards, terminated, _, info = env.step(actions)
        following = rows_for(info["action_mask"])
        targets = np.where(terminated, rewards, -np.max(following, axis=1))  # the next state is the opponent's
        for index in np.flatnonzero(~restarting):
            rows[index][actions[index]] = targets[index]
        rows, restarting = following, terminated
    return table


def exact_table(size: int) -> Table:
    """By minimax, for every state in which the game goes on."""
    table = Table()

    def value(game: Game) -> float:
        if game.is_over:
            return float(np.sign(game.score()) * sign_for(game.to_play))
        if (state := state_of(game)) not in table:
            table[state] = np.full(game.pass_action + 1, -np.inf)
            for action in np.flatnonzero(game.legal_mask()).tolist():
                (after := game.copy()).play(action)
                table[state][action] = -value(after)
        return float(table[state].max())

    value(_new_game(size))
    return table


def learn_and_check(size: int = 2, moves: int | None = None, epsilon: float = 0.8, seed: int = 0) -> TableReport:
    start, moves = _new_game(size), {2: 1_000_000, 3: 3_000_000}.get(size, 0) if moves is None else moves
    if not 0 <= epsilon <= 1 or moves < 1 or seed < 0:
        raise ValueError("epsilon must be from 0 to 1, the steps at least 1, and the seed at least 0")
    table, exact = learn_table(size, moves, epsilon, np.random.default_rng(seed)), exact_table(size)
    truth = np.array(list(exact.values()))
    learned = np.array([table.get(state, np.where(np.isfinite(row), 0, row)) for state, row in exact.items()])
    optimal = truth[np.arange(len(truth)), learned.argmax(1)] == truth.max(1)
    first = {
        start.vertex(action): (float(learned[0, action]), float(truth[0, action])) for action in range(size**2 + 1)
    }
    return TableReport(
        moves, len(exact), float((learned == truth)[np.isfinite(truth)].mean()), float(optimal.mean()), first
    )
