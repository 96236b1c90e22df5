"""A fit's figures, from the tables of a `Fit`."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, MaxNLocator

from tegmentum.analysis.choice_habits import learning_curve, swap_curve, switching
from tegmentum.plots import parts, style

_PLAYERS = {"animal": style.INK, "circuit": style.VERMILION}
_MODELS = {
    "q_learner": "Q-learner",
    "forgetting_q_learner": "forgetting Q",
    "logistic_regression": "logistic",
    "condition_means": "condition means",
}
_SHOWN_TRIALS, _NAMED_ANIMALS = 200, 24


@style.styled
def choices(predictions: pd.DataFrame, scores: pd.DataFrame) -> Figure:
    """Held-out choices against the circuit's probabilities, and its log-loss beside the small models'."""
    figure = style.sheet(None, style.WIDE, 4.2)
    top, bottom = np.ravel(figure.subfigures(2, 1, height_ratios=[1, 1.25], squeeze=False))
    [trials], (calibration, compared) = style.panels(top), style.panels(bottom, 1, 2)
    held = predictions[predictions["part"] == "held_out"]
    _, shown = next(iter(held.groupby(["animal", "session"], sort=False)))
    shown = shown.head(_SHOWN_TRIALS).reset_index(drop=True)
    action = shown["choice"].mode()[0]
    took, paid = shown["choice"] == action, shown["reward"] > 0
    trials.plot(shown.index + 1, shown[f"p.{action}"], color=style.VERMILION, label="circuit's probability")
    for rows, size, colour, label in (
        (paid, 7, style.INK, "rewarded"),
        (~paid, 3.5, style.GREY, "unrewarded"),
    ):
        heights = np.where(took[rows], 1.1, -0.1)
        trials.plot(shown.index[rows] + 1, heights, "|", color=colour, ms=size, label=f"{label} choice")
    trials.set(xlabel="Held-out trial", ylabel=f"Choice of {style.short(action)}", yticks=[0, 0.5, 1])
    trials.set(xlim=(0, len(shown) + 1), ylim=(-0.2, 1.2))
    parts.legend(trials)

    chances = held.filter(regex=r"^p\.").rename(columns=lambda name: name.removeprefix("p."))
    pairs = chances.assign(**{"": held["choice"]}).melt("", var_name="action", value_name="p").query("p > 0")
    pairs = pairs.assign(taken=(pairs[""] == pairs["action"]).astype(float))
    bins = pairs.groupby(pairs["p"] // 0.1)
    calibration.axline((0, 0), slope=1, color=style.GREY, linewidth=0.6)
    _points(calibration, bins["p"].mean(), bins["taken"].agg(["mean", "sem"]), style.VERMILION)
    calibration.set(
        xlabel="Circuit's probability", ylabel="Share chosen, held out", xlim=(0, 1), ylim=(0, 1.02)
    )
    _scores(compared, scores, "log_loss", "Held-out log-loss (nats)")
    return style.figure_of(figure)


@style.styled
def responses(predictions: pd.DataFrame, scores: pd.DataFrame, signal: str) -> Figure:
    """Held-out responses against the predicted ones, by trial and by condition, and the scores."""
    figure = style.sheet(None, style.WIDE, 2.6)
    each, means, compared = style.panels(figure, 1, 3)
    held, unit = predictions[predictions["part"] == "held_out"], _unit(signal)
    size = 2.5 if len(held) > 200 else 5
    each.plot(held["predicted"], held["recorded"], "k.", markersize=size, alpha=0.4, mew=0, rasterized=True)
    conditions = held.groupby("condition")
    _points(
        means, conditions["predicted"].mean(), conditions["recorded"].agg(["mean", "sem"]), style.VERMILION
    )
    for ax, title in ((each, "Held-out trials"), (means, "Their means by condition")):
        ax.axline((held["predicted"].mean(),) * 2, slope=1, color=style.GREY, linewidth=0.6)
        ax.set(title=title, xlabel=f"Predicted ({unit})", ylabel=f"Recorded ({unit})", xmargin=0.05)
    _scores(compared, scores, "rmse", f"Held-out RMSE ({unit})")
    return style.figure_of(figure)


@style.styled
def traces(predictions: pd.DataFrame, scores: pd.DataFrame, signal: str) -> Figure:
    """The fitted traces over the recorded ones, with the held-out points marked, and the scores."""
    conditions = predictions.groupby("condition", sort=False)
    figure, axes = _grid(len(conditions) + 1, 2.1)
    for ax, (name, trace) in zip(axes, conditions, strict=False):
        held = trace[trace["part"] == "held_out"]
        parts.draw_band(ax, trace["time"], trace["recorded"], trace["sem"], style.INK, label="recorded")
        ax.plot(held["time"], held["recorded"], ".", color=style.BLUE, markersize=3, label="held out")
        ax.plot(trace["time"], trace["predicted"], color=style.VERMILION, label="circuit")
        label = "Rate" if signal == "rate" else "Signal"
        ax.set(title=style.short(name, 32), xlabel="Time (s)", ylabel=f"{label} ({_unit(signal)})")
    axes[0].legend()
    _scores(axes[-1], scores, "rmse", f"Held-out RMSE ({_unit(signal)})")
    return figure


@style.styled
def estimates(estimates: pd.DataFrame, evaluations: pd.DataFrame) -> Figure:
    """Each animal's estimates and 95% intervals between the bounds, and the course of the search."""
    parameters, animals = estimates.groupby("parameter", sort=False), estimates["animal"].unique()
    named = len(animals) <= _NAMED_ANIMALS
    figure, axes = _grid(len(parameters) + 1, 1.4 + 0.1 * min(len(animals), _NAMED_ANIMALS))
    for ax, (name, own) in zip(axes, parameters, strict=False):
        first, places = own.iloc[0], np.arange(len(own))
        ax.hlines(places, own["low"], own["high"], color=style.VERMILION)
        ax.plot(own["value"], places, "o", color=style.VERMILION, markersize=3.5, clip_on=False)
        bounds = first["low_bound"], first["high_bound"]
        if first["logarithmic"]:
            ax.set_xscale("symlog", linthresh=min(map(abs, bounds)))  # which takes negative values too
            ax.minorticks_off()
        ax.set_xticks((np.geomspace if first["logarithmic"] else np.linspace)(*bounds, 3))
        ax.xaxis.set_major_formatter(FormatStrFormatter("%.4g"))
        ax.set_yticks(
            places if named else [], [style.short(animal, 12) for animal in animals] if named else []
        )
        part, _, key = name.rpartition(".")
        unit = "" if first["unit"] == "1" else f" ({first['unit']})"
        ax.set(xlim=bounds, ylim=(len(own) - 0.5, -0.5), xlabel=f"{style.short(part, 30)}\n{key}{unit}")
    for _, own in evaluations.groupby("animal", sort=False):
        best = own["loss"].cummin().to_numpy()
        axes[-1].plot(np.arange(len(best)) + 1, best - best[-1], color=style.INK, alpha=0.6, linewidth=0.8)
    axes[-1].set_yscale("symlog", linthresh=10)
    axes[-1].set(
        xlabel="Evaluations", ylabel="Loss above the\nbest (nats)", ylim=(-1, max(10, axes[-1].get_ylim()[1]))
    )
    axes[-1].xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[-1].yaxis.set_major_formatter(FormatStrFormatter("%g"))
    return figure


@style.styled
def free_play(played: pd.DataFrame, inferred: bool = False) -> Figure:
    """The fitted circuit choosing for itself, beside the animal. The swaps may have been `inferred`."""
    figure = style.sheet(None, style.WIDE, 2.6)
    course, switches = style.panels(figure, 1, 2)
    for shift, (player, colour) in zip((-0.12, 0.12), _PLAYERS.items(), strict=True):
        trials = played[played["player"] == player]
        swaps = swap_curve(trials)
        curve = learning_curve(trials) if swaps.empty else swaps
        parts.draw_band(course, curve.index, curve["mean"], curve["sem"], colour, label=player)
        habits = switching(trials)
        _points(switches, np.arange(len(habits)) + shift, habits, colour)
    label = "Trial" if swaps.empty else f"Trials from {'an inferred' if inferred else 'a'} swap"
    course.set(xlabel=label, ylabel="Better action chosen", ylim=(0, 1.02))
    parts.legend(course)
    switches.set_xticks(range(len(habits)), habits.index)
    switches.set(xlabel="Last two choices; a capital was rewarded", ylabel="Chance of a switch")
    switches.set(xlim=(-0.5, len(habits) - 0.5), ylim=(-0.02, 1.02))
    return style.figure_of(figure)


def _grid(count: int, height: float) -> tuple[Figure, list[Axes]]:
    columns = 2 if count in (2, 4) else 3
    figure = style.sheet(None, style.WIDE, height * ceil(count / columns))
    axes = style.panels(figure, ceil(count / columns), columns)
    for spare in axes[count:]:
        spare.remove()
    return style.figure_of(figure), axes[:count]


def _points(ax: Axes, x: pd.Series | np.ndarray, summary: pd.DataFrame, colour: str) -> None:
    ax.errorbar(x, summary["mean"], summary["sem"], fmt="o", color=colour, markersize=3.5, linewidth=0.8)


def _scores(ax: Axes, scores: pd.DataFrame, measure: str, label: str) -> None:
    """A bar for each model's mean, and a line for each animal."""
    table = scores[scores["measure"] == measure].pivot_table("held_out", "model", "animal", sort=False)
    places = np.arange(len(table))
    colours = [style.VERMILION if model == "circuit" else style.PALE for model in table.index]
    ax.bar(places, table.mean(axis=1), color=colours, edgecolor=style.GREY, linewidth=0.5)
    if table.shape[1] > 1:
        ax.plot(places, table, ".-", color=style.INK, alpha=0.5, linewidth=0.5, markersize=3)
    ax.set_xticks(places, [_MODELS.get(model, model).replace(" m", "\nm") for model in table.index])
    ax.set(ylabel=label, xmargin=0.03)


def _unit(signal: str) -> str:
    return "Hz" if signal == "rate" else "table's units"
