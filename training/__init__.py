"""Training by self-play or from records: recipes, losses, optimizers, run folders, comparisons and compression.

The names below load on first use, since reading a run's history needs no torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alphazero.blocks import register_block
    from training.losses import register_loss
    from training.optimizers import register_optimizer
    from training.pretraining import pretrain
    from training.run import train

__all__ = ["pretrain", "register_block", "register_loss", "register_optimizer", "train"]
_MODULES = ["training.pretraining", "alphazero.blocks", "training.losses", "training.optimizers", "training.run"]
_HOMES = dict(zip(__all__, _MODULES, strict=True))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(importlib.import_module(_HOMES[name]), name)
