"""Training by self-play: recipes, the replay window, losses, optimizers and the run folder."""

from alphazero.blocks import register_block
from training.losses import register_loss
from training.optimizers import register_optimizer
from training.run import train

__all__ = ["register_block", "register_loss", "register_optimizer", "train"]
