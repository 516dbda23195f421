"""One module for each subcommand, with a `run(options)` that returns the exit status."""
