import importlib.util
import json
from argparse import Namespace

from alphazero.devices import describe_device, pick_device, pick_threads
from alphazero_app.rivals.katago import visit_rates
from board.position import check_size
from selfplay.contestant import EngineError
from selfplay.speed import Figure, speed_figures


def _against_rivals(options: Namespace, threads: int) -> dict[str, Figure]:
    size, rates = options.size, dict[str, tuple[tuple[float, float], str]]()
    if options.katago:
        try:
            found = visit_rates(options.katago[0], options.katago[1], size, threads, options.seconds)
        except EngineError as error:
            raise ValueError(f"cannot time {options.katago[0]}: {error}") from None
        rates["visits_against_katago"] = found, "One game's visits against KataGo's, 6x96"
    if importlib.util.find_spec("pyspiel"):
        from alphazero_app.rivals.open_spiel import playout_rates, step_rates

        rates["steps_against_open_spiel"] = step_rates(size, 256, "minimal"), "Environment steps against OpenSpiel's"
        rates["playouts_against_open_spiel"] = playout_rates(size, options.seconds), "Playouts against OpenSpiel's"
    return {key: Figure(round(ours / theirs, 2), label) for key, ((ours, theirs), label) in rates.items()}


def run(options: Namespace) -> int:
    device, threads, size = pick_device(options.device), pick_threads(options.threads), options.size
    if not 0 < options.seconds <= 3600:
        raise ValueError(f"--seconds must be above 0 and at most 3600, not {options.seconds}")
    check_size(size)
    rivals = _against_rivals(options, threads)
    (evaluator, figures), machine = speed_figures(size, device, threads, options.seconds), describe_device(device)
    figures |= rivals
    if options.json:
        about = {"machine": machine, "threads": threads, "evaluator": evaluator, "size": size}
        print(json.dumps(about | {key: figure.value for key, figure in figures.items()}))
    else:
        print(f"{machine}, {threads} threads, {evaluator}; the shipped model on {size}x{size}")
        print(*(f"{label:46}{value:>9,}" for value, label in figures.values()), sep="\n")
        if "steps_against_open_spiel" not in figures or not options.katago:
            print("To time the rivals too: pip install open-spiel, and --katago PROGRAM NETWORK.")
    return 0
