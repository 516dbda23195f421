"""The training pipeline of AlphaGo (Silver et al. 2016), stage by stage."""

from training.alphago.pipeline import Pipeline

__all__ = ["Pipeline"]
