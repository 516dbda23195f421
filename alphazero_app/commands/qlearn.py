from argparse import Namespace

from alphazero_app.console import given_settings
from selfplay.standings import format_grid
from training.qtable import learn_and_check


def run(options: Namespace) -> int:
    return _table(options) if options.table else _network(options)


def _table(options: Namespace) -> int:
    if options.set or options.out or options.minutes is not None:
        raise ValueError("--table takes only --size, --steps, --epsilon and --seed")
    given = {"size": options.size, "moves": options.steps, "epsilon": options.epsilon, "seed": options.seed}
    report = learn_and_check(**{name: value for name, value in given.items() if value is not None})
    learned, exact = ([f"{values[kind]:+.0f}" for values in report.first_moves.values()] for kind in (0, 1))
    print(format_grid([["Black's first move", *report.first_moves], ["Learned", *learned], ["Exact", *exact]]))
    print(f"After {report.moves_played:,} moves, {report.exact_share:.1%} of the Q values are exact,", end=" ")
    print(f"and it plays a best move in {report.optimal_share:.1%} of all {report.states:,} states.")
    return 0


def _network(options: Namespace) -> int:
    from alphazero_app.progress import workbench
    from training.qlearning import learn_q_network

    settings, size = given_settings(options, "size", "minutes", "steps", "seed", "epsilon"), options.size or 5
    with workbench(options) as bench:
        compute = bench.options(lambda state: f"{state.steps:,} steps")
        model, _, state = learn_q_network(options.out or f"runs/qlearn-{size}x{size}", settings, **compute)
    if state.done < 1:
        print(f"Stopped after {state.steps:,} steps, and saved. The same command resumes.")
        return 130
    print(f"{model}: {state.steps:,} steps in {state.seconds:.0f} s.")
    print(
        "It scores {score_against_random:.0%} of {games} games against random play.".format(**state.checks[-1].figures)
    )
    return 0
