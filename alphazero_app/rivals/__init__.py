"""Our speed beside that of other programs, on the same cores and in the same run."""
