"""Every setting of training. The defaults here are the default recipe; None means "chosen automatically"."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from alphazero.search import SearchConfig
from alphazero.settings import MoveRule, NetworkConfig, Settings
from board.position import MAX_SIZE, MIN_SIZE
from selfplay.config import GameConfig, SelfPlayConfig
from selfplay.match_config import MAX_GAMES

DEFAULT_MINUTES = 10.0
DEFAULT_LOSS = {"policy": 1.0, "value": 1.0, "ownership": 3.0, "score": 0.0}


class WindowConfig(Settings):
    """The window holds the latest `positions + growth * all positions so far`, within both caps."""

    positions: int = Field(default=15_000, ge=1)
    growth: float = Field(default=0.5, ge=0, le=1)  # paper: 1, so that only max_games binds
    max_positions: int = Field(default=500_000, ge=1)
    max_games: int = Field(default=500_000, ge=1)


class LearnerConfig(Settings):
    batch: int = Field(default=256, ge=2, le=65536)  # paper: 2,048
    reuse: float = Field(default=1.4, gt=0, le=1000)  # positions learned from, for each one played
    value_lambda: float = Field(default=0.85, ge=0, le=1)  # of the value target's lambda-return; paper: 1, the result
    mask_policy: bool = True  # a softmax over the considered moves only; paper: false


class OptimizerConfig(Settings):
    name: str = "muon"  # paper: momentum
    learning_rate: float | None = Field(default=None, gt=0)  # by default the optimizer's own
    weight_decay: float | None = Field(default=None, ge=0)  # by default the optimizer's own
    trunk_share: float = Field(default=1.0, ge=0, le=1)  # of the rate, for all but the heads; lower it to fine-tune
    momentum: float = Field(default=0.9, ge=0, lt=1)
    warmup_steps: int = Field(default=20, ge=0)  # paper: 0
    schedule: Literal["constant", "step", "cosine", "linear"] = "linear"  # how the rate falls
    decay_share: float = Field(default=0.4, ge=0, le=1)  # the last part of the run, over which the rate falls; paper: 0
    drop_steps: tuple[int, ...] = ()  # the rate falls tenfold at each; paper: 400,000 and 600,000


class SmallBoardsConfig(Settings):
    """The boards on which a run begins. Each is left after its positions, or its part of `share` of the minutes."""

    sizes: tuple[Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)], ...] = (5, 7)
    positions: tuple[Annotated[int, Field(ge=1)], ...] = (25_000, 175_000)
    share: float = Field(default=0.0, ge=0, le=0.95)


class GateConfig(Settings):
    enabled: bool = False  # paper: true
    every_steps: int = Field(default=1000, ge=1)
    games: int = Field(default=400, ge=2, le=MAX_GAMES)
    simulations: int = Field(default=1600, ge=0, le=100_000)
    threshold: float = Field(default=0.55, ge=0, lt=1)


class RatingConfig(Settings):
    share: float = Field(default=0.05, ge=0, le=0.5)  # the most of the run's time that rating may take
    games: int = Field(default=72, ge=2, le=MAX_GAMES)  # for each model that is rated


class ValidationConfig(Settings):
    share: float = Field(default=0.05, gt=0, le=0.5)  # of the games, which are never learned from
    positions: int = Field(default=8192, ge=1, le=10_000_000)  # measured at the end; on the way, up to 2,048


class StorageConfig(Settings):
    checkpoint_seconds: float = Field(default=20.0, ge=0)
    games_megabytes: float = Field(default=1000.0, gt=0)  # past this, the oldest games are deleted


class ClusterConfig(Settings):
    """Where the work is done. These hold for one sitting: a resume that leaves them out runs in one process."""

    workers: int = Field(default=0, ge=0, le=10_000)  # self-play actors on Ray
    learners: int = Field(default=0, ge=0, le=256)  # asynchronous learners on Ray, around a parameter server
    address: str | None = Field(default=None, min_length=1)  # of a Ray cluster; by default one starts on this machine
    threads: int = Field(default=1, ge=1, le=1024)  # for each worker or learner
    gpus: float | None = Field(default=None, ge=0, le=1)  # for each of them; by default a share of this machine's
    max_staleness: int = Field(default=4, ge=1)  # newer weights that may appear during a worker's turn
    max_gradient_staleness: int | None = Field(default=None, ge=0)  # updates during a gradient; by default 2 a learner
    pipeline: bool = False  # under torchrun, split the tower among the processes, and not the batch
    microbatches: int = Field(default=4, ge=1, le=256)  # in the pipeline


class LearningConfig(Settings):
    """What every kind of training has."""

    base: str = "default"  # the shipped recipe that these settings start from
    size: int = Field(default=9, ge=MIN_SIZE, le=MAX_SIZE)
    seed: int = Field(default=0, ge=0, lt=2**63)
    minutes: float | None = Field(default=None, ge=0)  # with neither limit, DEFAULT_MINUTES
    start_from: str | None = None  # a model to take the first weights from
    network: NetworkConfig = NetworkConfig()
    moves: MoveRule = MoveRule()
    learner: LearnerConfig = LearnerConfig()
    loss: dict[str, Annotated[float, Field(ge=0)]] = DEFAULT_LOSS  # each loss's weight
    optimizer: OptimizerConfig = OptimizerConfig()
    cluster: ClusterConfig = ClusterConfig()

    def time_gone(self, seconds: float) -> float:
        """The share of `minutes`, which is 0 where there is no such limit."""
        return 0.0 if self.minutes is None else seconds / (60 * self.minutes) if self.minutes else 1.0

    def for_model(self) -> dict[str, Any]:
        """Models get passed on, so theirs leave out the cluster's address."""
        return self.model_dump(exclude={"cluster": {"address"}})


class FitConfig(LearningConfig):
    """Training on fixed games, or on any other lesson."""

    steps: int | None = Field(default=None, ge=1)
    komi_shift: float = Field(default=0.0, ge=0, le=100)  # the spread of a change of komi, in some examples
    validation: ValidationConfig = ValidationConfig()
    checkpoint_seconds: float = Field(default=20.0, ge=0)


class RunConfig(LearningConfig):
    """Training by self-play. A group's own defaults leave off what only suits a run from nothing."""

    games: int | None = Field(default=None, ge=1)
    network: NetworkConfig = NetworkConfig(planes="tactical")
    learner: LearnerConfig = LearnerConfig(batch=128)
    optimizer: OptimizerConfig = OptimizerConfig(decay_share=0.7)
    game: GameConfig = GameConfig()
    search: SearchConfig = SearchConfig()
    selfplay: SelfPlayConfig = SelfPlayConfig(average_share=0.05, settled_doubt=0.06)
    small_boards: SmallBoardsConfig = SmallBoardsConfig(share=0.6)
    window: WindowConfig = WindowConfig()
    gate: GateConfig = GateConfig()
    rating: RatingConfig = RatingConfig()
    storage: StorageConfig = StorageConfig()

    @classmethod
    def stored(cls, settings: Mapping[str, Any]) -> "RunConfig":
        """From a checkpoint. What an earlier release did not have stays off."""
        return cls(**{"small_boards": {}, **settings})

    def on_board(self, size: int) -> "RunConfig":
        return self.model_copy(update={"size": size})
