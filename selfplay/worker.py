"""One thread's self-play games, searched in step and restarted as they end."""

from collections.abc import Callable

import numpy as np

from alphazero.evaluation import Evaluator
from alphazero.search import Search, SearchResult
from board.jit import kernel
from board.position import MAX_KOMI, NO_ACTION, Boards, default_komi
from board.rules import is_over, play, start_game
from board.scoring import area_score, scoring_scratch, sign_for
from selfplay.config import MAX_HANDICAP, GameConfig, SelfPlayConfig
from selfplay.judging import Judge, Ownership
from selfplay.records import COUNTED, POLICY_UNIT, RESIGNED, SETTLED, UNFINISHED, GameRecords

SMALLEST_TARGET = POLICY_UNIT // 2000  # smaller policy weights are not stored
_JUDGE_EVERY = 3  # moves
_WIDE_KOMI_SHARE, _WIDE_KOMI_FACTOR = 0.1, 4  # a few games go far from the usual komi


@kernel
def _play_all(boards: Boards, actions: np.ndarray, ended: np.ndarray) -> None:
    """Play each action, unless its game has `ended` by resignation, and mark the games that it ends."""
    for game in range(len(actions)):
        if not ended[game]:
            position = boards.positions[game]
            play(position, boards.logs[game], actions[game], position.to_play)
            ended[game] = is_over(position)


class Worker:
    def __init__(self, search: Search, rules: GameConfig, config: SelfPlayConfig, rng: np.random.Generator) -> None:
        self.search, self.rules, self.config, self.size = search, rules, config, search.size
        count, moves, area = len(search.forest.states), rules.max_moves(self.size), self.size**2
        self.boards = rules.new_boards(count, self.size)
        self._games = list(zip(*self.boards, strict=True))
        self._played_out = np.zeros(count, bool)
        self._values, self._outlook = np.zeros((2, count, moves), np.float32)
        self._policies = np.zeros((count, moves, area + 1), np.uint16)
        self._scratch, self._moves_made = scoring_scratch(), 0
        self._judge = Judge(search.planes, self.size, config.settled_doubt)
        for slot in range(count):
            self._start_new_game(slot, rng)

    def play_moves(
        self,
        moves: int,
        evaluate: Evaluator,
        ownership: Ownership | None,
        rng: np.random.Generator,
        resign_below: float,
        stop: Callable[[], bool],
    ) -> list[GameRecords]:
        """Make `moves` moves in every game, or fewer once `stop` is true. Returns the games that ended."""
        finished = []
        for _ in range(moves):
            result = self.search.run(self.boards, evaluate, rng, explore=True, stop=stop)
            if stop():
                break  # a search cut short makes no target
            actions = self._choose(result, rng)
            resigning = (self._note_targets(result, actions) < resign_below) & ~self._played_out
            _play_all(self.boards, actions, ended := resigning.copy())
            self._moves_made += 1
            settled = {}
            if ownership and self.config.settled_doubt and self._moves_made % _JUDGE_EVERY == 0:
                settled = self._judge.settled(self.boards, ~ended & ~self._played_out, ownership)
            for slot in [*np.flatnonzero(ended).tolist(), *settled]:
                ending = SETTLED if slot in settled else RESIGNED if resigning[slot] else COUNTED
                finished.append(self._record(slot, ending, settled.get(slot)))
                self._start_new_game(slot, rng)
                actions[slot] = NO_ACTION
            self.search.advance(actions)
        return finished

    def unfinished(self) -> list[GameRecords]:
        return [self._record(slot, UNFINISHED) for slot in range(len(self._games))]

    def restore(self, slot: int, game: GameRecords) -> None:
        """Go on in `slot` with one of the games that `unfinished` returned."""
        self._set_up(slot, game.komi[0], game.handicap[0], game.played_out[0])
        position, log = self._games[slot]
        for action in game.actions.tolist():
            play(position, log, action, position["to_play"])
        moves = np.arange(game.positions)
        self._values[slot, moves], self._outlook[slot, moves] = game.values, game.outlook
        self._policies[slot, np.repeat(moves, game.policy_length), game.policy_actions] = game.policy_weights

    def _choose(self, result: SearchResult, rng: np.random.Generator) -> np.ndarray:
        actions = result.action.copy()
        if (early := self.boards.positions["moves"] < self.config.sampled_moves).any():
            policy = result.policy[early]
            actions[early] = (policy / rng.standard_exponential(policy.shape)).argmax(1)  # a draw from each row
        return actions

    def _note_targets(self, result: SearchResult, actions: np.ndarray) -> np.ndarray:
        """Store this move's targets, and return each mover's outlook."""
        slots = np.arange(len(actions))
        here = slots, self.boards.positions["moves"]
        self._values[here] = result.values[slots, actions]
        self._outlook[here] = outlook = np.maximum(result.value, result.values[slots, result.action])
        self._policies[here] = result.policy * POLICY_UNIT
        return np.asarray(outlook)

    def _start_new_game(self, slot: int, rng: np.random.Generator) -> None:
        rules, area, stones = self.rules, self.size**2, np.zeros(0, int)
        komi = default_komi(self.size) if rules.komi is None else rules.komi
        most = min(rules.max_handicap, area // 16)
        if most >= 2 and rng.random() < rules.handicap_share:
            stones = self._handicap_stones(int(rng.integers(2, most + 1)), rng)
            # From no komi to enough to even the game, at two komi a stone: either side can then win.
            komi = round(2 * rng.uniform(0, komi * (2 * len(stones) - 1))) / 2
        elif rules.komi_spread:
            spread = rules.komi_spread * (_WIDE_KOMI_FACTOR if rng.random() < _WIDE_KOMI_SHARE else 1)
            komi += round(2 * rng.normal(0, spread)) / 2
        may_end_early = self.config.resign or self.config.settled_doubt
        played_out = not may_end_early or rng.random() < self.config.played_out_share
        self._set_up(slot, np.clip(komi, -MAX_KOMI, MAX_KOMI), stones, played_out)

    def _handicap_stones(self, count: int, rng: np.random.Generator) -> np.ndarray:
        margin = 2 if self.size >= 7 else 1  # people do not put them on the first two lines
        inner = np.arange(self.size**2).reshape(self.size, -1)[margin:-margin, margin:-margin]
        return rng.choice(inner.ravel(), count, replace=False)

    def _set_up(self, slot: int, komi: float, stones: np.ndarray, played_out: bool) -> None:
        position, log = self._games[slot]
        start_game(position, log, float(komi), stones.astype(np.int16))
        self._played_out[slot] = played_out
        self._policies[slot] = 0

    def _record(self, slot: int, ending: int, owners: np.ndarray | None = None) -> GameRecords:
        position, log = self._games[slot]
        length, events = position["moves"], log["action"][: position["events"]]
        handicap, ownership = np.full((1, MAX_HANDICAP), NO_ACTION, np.int16), np.zeros((1, self.size**2), np.int8)
        stones = len(events) - length
        handicap[0, :stones] = events[:stones]
        if owners is None:
            area_score(position, self._scratch, ownership[0])
        else:
            ownership[0] = owners
        score = ownership.sum() - position["komi"]
        outcome = -sign_for(position["to_play"]) if ending == RESIGNED else np.sign(score)
        policies = self._policies[slot, :length]
        stored = policies >= SMALLEST_TARGET
        return GameRecords(
            komi=np.array([position["komi"]], np.float32),
            handicap=handicap,
            length=np.array([length], np.int32),
            ending=np.array([ending], np.int8),
            outcome=np.array([outcome], np.int8),
            played_out=self._played_out[slot : slot + 1].copy(),
            ownership=ownership,
            actions=events[stones:].copy(),
            values=self._values[slot, :length].copy(),
            outlook=self._outlook[slot, :length].copy(),
            policy_length=stored.sum(1, dtype=np.int16),
            policy_actions=stored.nonzero()[1].astype(np.int16),
            policy_weights=policies[stored],
        )
