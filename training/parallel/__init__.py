"""The same learning on several processes: under torchrun, and on Ray."""
