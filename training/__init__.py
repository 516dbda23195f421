"""Training by self-play: recipes, the replay window, losses, optimizers and the run folder.

The names below load on first use, since reading a run's history needs no torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alphazero.blocks import register_block
    from training.losses import register_loss
    from training.optimizers import register_optimizer
    from training.run import train

__all__ = ["register_block", "register_loss", "register_optimizer", "train"]
_HOMES = dict(zip(__all__, ["alphazero.blocks", "training.losses", "training.optimizers", "training.run"], strict=True))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(importlib.import_module(_HOMES[name]), name)
