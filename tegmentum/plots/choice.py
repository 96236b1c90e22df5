"""What the animal chose and earned, beside textbook agents on the same task."""

import json
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from tegmentum.analysis.events import free_choices, offered
from tegmentum.errors import unknown
from tegmentum.plots.parts import draw_trials, legend, mark_phases, need, running_mean
from tegmentum.plots.style import INK, PALETTE, WIDE, figure_of, panel, panels, sheet, short, styled
from tegmentum.plots.world import discount, is_gym, task_of
from tegmentum.recording import Recording
from tegmentum.recording.source import RecordingLike, recording_of

References = Mapping[str, Sequence[Any]]
"""A name to runs of one agent, as `tegmentum.analysis.references.play` returns them."""
DASHES = ((4, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2))


def _references(rec: Recording, given: References | bool | None) -> References:
    """By default, agents play unless the task is a Gymnasium environment, whose steps may be costly."""
    if isinstance(given, Mapping):
        return given
    if given is False or (given is None and is_gym(rec)):
        return {}
    from tegmentum.analysis.references import ActorCritic, QLearning, play  # SciPy is slow to import

    task = task_of(rec)
    gamma = discount(rec, task, rec.phases[0])
    seeds = range(min(5, max(1, 20_000 // max(len(rec.choices), len(rec.trials)))))
    agents = {"actor-critic": ActorCritic, "Q-learning": QLearning}
    return {
        name: [play(agent(gamma=gamma), task, seed, most=len(rec.trials)) for seed in seeds]
        for name, agent in agents.items()
    }


def _curves(
    ax: Axes, rec: Recording, references: References, measure: Callable[[Any], pd.Series], label: str
) -> None:
    """A measure per trial: the circuit's running mean, over each agent's mean over its runs."""
    trials = rec.trials.index
    own = measure(rec).reindex(trials)
    draw_trials(ax, own, INK, 0.3)
    ax.plot(trials + 1, running_mean(own, len(trials)), color=INK, label="circuit", zorder=3)
    for (name, runs), colour, dashes in zip(references.items(), cycle(PALETTE), cycle(DASHES), strict=False):
        mean = pd.concat([measure(run).reindex(trials) for run in runs], axis=1).mean(axis=1)
        ax.plot(trials + 1, running_mean(mean, len(trials)), color=colour, dashes=dashes, label=name)
    ax.set(xlabel="Trial", ylabel=label)
    mark_phases(ax, rec)


def _shares(ax: Axes, rec: Recording, references: References, action: str | None) -> None:
    own = free_choices(rec.choices)
    actions = offered(own)
    if action is None:
        taken = own["action"].value_counts().reindex(actions, fill_value=0)
        action = actions[0] if len(actions) == 2 else taken.idxmax()
    elif action not in actions:
        raise unknown("action", action, actions)

    def share(run: Any) -> pd.Series:
        free = free_choices(run.choices)
        offers = free[free["offered"].map(lambda offer: action in json.loads(offer))]
        return (offers["action"] == action).groupby(offers["trial"]).mean()

    _curves(ax, rec, references, share, f"Share of {short(action, 18)}")
    ax.set_ylim(-0.04, 1.04)


def _rewards(ax: Axes, rec: Recording, references: References) -> None:
    _curves(ax, rec, references, lambda run: run.trials["reward"], "Reward per trial")


@styled
def choices(
    rec: RecordingLike,
    action: str | None = None,
    references: References | bool | None = None,
    ax: Axes | None = None,
) -> Figure:
    """How often an action is taken when it is on offer beside another.

    Args:
        rec: A result, a recording or a run's folder.
        action: By default the first of two, or else the one most often taken.
        references: Whether textbook agents play too, or your own agents' runs by name. By default they play
            unless the task is a Gymnasium environment.
        ax: The axes to draw in; by default, those of a new figure.
    """
    rec = recording_of(rec)
    need(rec.trials if len(free_choices(rec.choices)) else (), "finished trial with a choice")
    ax = panel(ax)
    _shares(ax, rec, _references(rec, references), action)
    legend(ax)
    return figure_of(ax)


@styled
def behaviour(
    rec: RecordingLike, references: References | bool | None = None, figure: FigureBase | None = None
) -> Figure:
    """Choices (or, in a world of many states, steps), reward and reaction time over trials.

    Args:
        rec: A result, a recording or a run's folder.
        references: Whether textbook agents play too, or your own agents' runs by name. By default they play
            unless the task is a Gymnasium environment.
        figure: The figure or subfigure to draw in; by default, a new one.

    Example:
        `behaviour(tg.run(tg.doya2002(), tg.task("bandit")))`
    """
    rec = recording_of(rec)
    need(rec.trials if len(free_choices(rec.choices)) else (), "finished trial with a choice")
    agents = _references(rec, references)
    figure = sheet(figure, WIDE, 2.3)
    first, second, third = panels(figure, 1, 3)
    free = free_choices(rec.choices)
    if free.groupby("trial")["state"].nunique().max() > 1:
        _curves(first, rec, agents, lambda run: run.choices.groupby("trial").size(), "Steps per trial")
        first.set_ylim(bottom=0)
    else:
        _shares(first, rec, agents, None)
    _rewards(second, rec, agents)
    made = free[free["action"] != ""]
    _curves(third, rec, {}, lambda _: made.groupby("trial")["reaction_time"].mean(), "Reaction time (s)")
    third.set_ylim(bottom=0)
    keys, names = first.get_legend_handles_labels()
    figure.legend(keys, names, loc="outside lower center", ncols=len(keys), handlelength=2.5)
    return figure_of(figure)


@styled
def rewards(
    rec: RecordingLike, references: References | bool | None = None, ax: Axes | None = None
) -> Figure:
    """The reward in each trial, beside that of textbook agents.

    Args:
        rec: A result, a recording or a run's folder.
        references: Whether textbook agents play too, or your own agents' runs by name. By default they play
            unless the task is a Gymnasium environment.
        ax: The axes to draw in; by default, those of a new figure.
    """
    rec = recording_of(rec)
    need(rec.trials, "finished trial")
    ax = panel(ax)
    _rewards(ax, rec, _references(rec, references))
    legend(ax)
    return figure_of(ax)
