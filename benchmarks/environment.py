"""Our vector environment's steps a second against OpenSpiel's, for several sizes, batches and planes."""

import itertools

from alphazero_app.rivals.open_spiel import step_rates

if __name__ == "__main__":
    for size, envs, planes in itertools.product((9, 19), (32, 256, 2560), ("minimal", "zero")):
        ours, theirs = step_rates(size, envs, planes)
        print(f"{size}x{size}, {envs} games, {planes}: {ours:,.0f} against {theirs:,.0f}, {ours / theirs:.1f}x")
