"""Making a model smaller or faster: quantizing, distilling, pruning and exporting."""

from training.compression.distillation import distill
from training.compression.job import Job
from training.compression.pruning import prune_channels, prune_weights, sparsity_curve
from training.compression.quantization import quantize
from training.compression.summary import duel, summarise

__all__ = ["Job", "distill", "duel", "prune_channels", "prune_weights", "quantize", "sparsity_curve", "summarise"]
