"""Networks, evaluators, tree search and the model file. Importing this package does not import torch."""
