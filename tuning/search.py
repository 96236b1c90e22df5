"""Search for the actor's parameters with CMA-ES, on a table-based stand-in for the spiking circuit.

    python tuning/search.py                                  # the search, which takes a few minutes
    python tuning/search.py --generations 0                  # only score the starting values
    python tuning/search.py --generations 0 turnover=0.05    # score others

The circuit's parameters were set near this search's starting values, the defaults in stand_in.py, and were
then adjusted by hand on the spiking circuit. So the search does not give the circuit's numbers, and its
scores are not the circuit's. The units differ too: the stand-in counts per choice, and the circuit per spike
or in ms.

    Stand-in               Circuit
    advantage_rate         learning_rate of cortex:matrix_d1 and cortex:matrix_d2
    advantage_trace        their eligibility
    advantage_forgetting   their forgetting
    familiarity            their familiarity
    turnover               their turnover, which there grows more steeply with habit
    recent_rate            learning_rate of cortex:recent
    recent_trace           its eligibility
    recent_forgetting      its forgetting
    inverse_temperature    no single one: the gain from the matrix through snr, over the noise of thalamus
    habit_weight           weight of habit:snr
    per_reversal           per_reversal of flip, and its negative in streak
    per_repeat             per_repeat of streak, and its negative in flip
    per_pause              per_variance of flip and streak, which weighs the error's square instead

    Not searched
    none                   doubt, which the stand-in lacks
    value_rate             learning_rate of cortex:patch
    habit_rate             learning_rate of cortex:habit
    discount               weight of patch:snc
    advantage_leak, noise  none: they stand for what spikes lose and add
"""

import argparse
from dataclasses import replace

import numpy as np
from cmaes import CMA
from measures import GOALS, loss, measure
from stand_in import NAMES, Parameters

SEARCHED = NAMES[: NAMES.index("value_rate")]
SENSITIVE = ("advantage_trace", "recent_trace", "familiarity", "inverse_temperature")
"""These move in smaller steps."""
SHARES = ("advantage_trace", "recent_trace", "familiarity", "recent_forgetting")
LARGEST_SHARE = 0.95
REPORTING_SEED = 5000
"""Reports use animals from this seed on. Each generation has its own, from 100 times its number."""


def moved(start: Parameters, position: np.ndarray) -> Parameters:
    """The parameters at a point of the search, whose coordinates are logarithms of factors on `start`."""
    values = {}
    for name, coordinate in zip(SEARCHED, position, strict=True):
        value = getattr(start, name) * np.exp(coordinate * (0.3 if name in SENSITIVE else 1))
        values[name] = float(f"{min(value, LARGEST_SHARE) if name in SHARES else value:.3g}")
    return replace(start, **values)


def report(title: str, parameters: Parameters) -> None:
    """Print the values, in the form that the command takes, and their scores."""
    scores = measure(parameters, animals=12, first_seed=REPORTING_SEED)
    print(f"{title}:", *(f"{name}={value:g}" for name, value in vars(parameters).items()))
    for name, goal in GOALS.items():
        bound = "at most" if goal.lower_is_better else "at least"
        print(f"  {name:42}{scores[name]:10.3f}   goal: {bound} {goal.level:g}")
    print(f"  {'loss':42}{loss(scores):10.3f}\n", flush=True)


def search(start: Parameters, generations: int) -> None:
    """Report the start, and then the search's mean at every tenth generation and at the last."""
    report("Start", start)
    optimizer = CMA(np.zeros(len(SEARCHED)), sigma=0.35, population_size=14, seed=1)
    for generation in range(generations):
        tried = []
        for _ in range(optimizer.population_size):
            position = optimizer.ask()
            scores = measure(moved(start, position), animals=3, first_seed=100 * generation)
            tried.append((position, loss(scores)))
        optimizer.tell(tried)
        if optimizer.generation % 10 == 0 or optimizer.generation == generations:
            report(f"Generation {optimizer.generation}", moved(start, optimizer.mean))


def assignment(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    if name not in NAMES:
        raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(NAMES)}")
    value = float(number)
    highest = 1 if name in (*SHARES, "advantage_forgetting", "turnover", "habit_rate", "discount") else 1000
    if not 0 <= value <= highest:
        raise argparse.ArgumentTypeError(f"{name} must be from 0 to {highest}, not {number}")
    return name, value


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("values", nargs="*", type=assignment, metavar="NAME=VALUE", help="a starting value")
    parser.add_argument("--generations", type=int, default=30, help="30 by default; 0 only scores the start")
    arguments = parser.parse_args()
    if arguments.generations < 0:
        parser.error("--generations must be 0 or more")
    search(Parameters(**dict(arguments.values)), arguments.generations)


if __name__ == "__main__":
    main()
