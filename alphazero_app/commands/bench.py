import json
import platform
import time
from argparse import Namespace

import torch

from alphazero.devices import pick_device, pick_threads
from alphazero.evaluators import make_evaluator
from alphazero.model import load_model
from alphazero.model_file import best_shipped
from board import Game
from selfplay.bot import Bot
from selfplay.speed import REFERENCE_RATE, batch_rate, reference_network, selfplay_rate


def run(options: Namespace) -> int:
    device, threads, size, seconds = (
        pick_device(options.device),
        pick_threads(options.threads),
        options.size,
        options.seconds,
    )
    if not 0 < seconds <= 3600:
        raise ValueError(f"--seconds must be above 0 and at most 3600, not {seconds}")
    game, model, reference = Game(size), load_model(best_shipped(size)), reference_network(9)
    fastest = make_evaluator(model, size, device)
    rate, outside = selfplay_rate(model, size, threads, seconds, fastest)
    eager = batch_rate(model, size, threads, seconds)
    bot = Bot(model, device=options.device, threads=threads)
    bot.warm_up(size)
    started = time.perf_counter()
    visits = bot.analyse(game, seconds=seconds).visits / (time.perf_counter() - started)
    yardstick = batch_rate(reference, 9, threads, seconds, make_evaluator(reference, 9, device))
    evaluator, kind = fastest.name, torch.backends.cpu.get_cpu_capability()
    machine = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{platform.machine()} with {kind}"
    figures = {
        "selfplay_evaluations_per_second": (round(rate), "Self-play, evaluations a second"),
        "eager_fp32_evaluations_per_second": (round(eager), "The same network in eager fp32, no search"),
        "speedup": (round(rate / eager, 2), "Self-play against eager fp32"),
        "outside_network_share": (round(outside, 3), "Share of self-play outside the network"),
        "one_game_visits_per_second": (round(visits), "One game, visits a second"),
        "reference_evaluations_per_second": (round(yardstick), "6 blocks of 96 on 9x9, evaluations a second"),
        "minutes_factor": (round(REFERENCE_RATE / yardstick, 2), "Minutes here for one on the reference machine"),
    }
    if options.json:
        about = {"machine": machine, "threads": threads, "evaluator": evaluator, "size": size}
        print(json.dumps(about | {key: value for key, (value, _) in figures.items()}))
    else:
        print(f"{machine}, {threads} threads, {evaluator}; the shipped model on {size}x{size}")
        print(*(f"{label:46}{value:>9,}" for value, label in figures.values()), sep="\n")
    return 0
