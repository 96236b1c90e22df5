"""What a fit found, and its files."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tegmentum.circuits.brain import Brain
from tegmentum.errors import unknown
from tegmentum.experiments.batch import folder_name
from tegmentum.experiments.summaries import write_csv
from tegmentum.fitting.circuit_file import circuit_file
from tegmentum.fitting.folder import CIRCUIT_FILE, SUMMARY
from tegmentum.fitting.split import HELD_OUT, TRAINING
from tegmentum.plots import fits, style

_LISTED = 12  # animals whose estimates are printed


@dataclass(frozen=True, repr=False)
class Fit:
    """What `fit` found. Printing it gives the estimates and the held-out scores."""

    kind: str
    """What was fitted: `choices`, `responses` or `traces`."""
    estimates: pd.DataFrame
    """A row per animal and parameter: the `value`, its 95% interval from `low` to `high`, and the bounds."""
    values: dict[str, float]
    """The median of each parameter over the animals."""
    scores: pd.DataFrame
    """A row per animal, model and measure, with the score in `training` and `held_out`."""
    predictions: pd.DataFrame
    """A row per observation: its `line` in the table, its `part`, and what was recorded and predicted."""
    evaluations: pd.DataFrame
    """A row per simulation of the search: the animal, the parameters' values and the loss."""
    free_play: pd.DataFrame | None
    """For choices, each trial twice: as the animal played it, and as the fitted circuit did, by `player`."""
    start: Brain
    """The brain before the fit."""
    settings: dict[str, Any]
    """How it was made."""
    notes: list[str]
    """What to know before relying on it."""
    folder: Path | None

    def brain(self, animal: str | None = None) -> Brain:
        """The brain that the fit began with, with one animal's estimates or else with the medians.

        Example:
            `tg.run(fitted.brain("m1"), tg.task("reversal"), lesion="stn")`
        """
        return self.start.set(self.values if animal is None else self._values_of(animal))

    def figures(self) -> dict[str, Figure]:
        """By name: `predictions`, `estimates` and, for choices, `free_play`."""
        if self.kind == "choices":
            drawn = {"predictions": fits.choices(self.predictions, self.scores)}
        else:
            draw = fits.responses if self.kind == "responses" else fits.traces
            drawn = {"predictions": draw(self.predictions, self.scores, self.settings["signal"])}
        drawn["estimates"] = fits.estimates(self.estimates, self.evaluations)
        if self.free_play is not None:
            drawn["free_play"] = fits.free_play(self.free_play, self.settings["blocks_inferred"])
        return drawn

    @property
    def held_out(self) -> pd.DataFrame:
        """Each model's held-out scores, as means over the animals, with a column for each measure."""
        return self.scores.pivot_table(HELD_OUT, "model", "measure", sort=False).rename_axis(columns=None)

    def _values_of(self, animal: str) -> dict[str, float]:
        own = self.estimates[self.estimates["animal"] == str(animal)]
        if own.empty:
            raise unknown("animal", str(animal), self.estimates["animal"].unique())
        return dict(zip(own["parameter"], own["value"].tolist(), strict=True))

    def __repr__(self) -> str:
        lines, animals = [], self.estimates.groupby("animal", sort=False)
        width = self.estimates["parameter"].str.len().max() + 2
        for animal, own in list(animals)[:_LISTED]:
            lines.append(f"{animal}: estimates, with 95% intervals")
            for row in own.itertuples():
                unit = "" if row.unit == "1" else f" {row.unit}"
                lines.append(
                    f"  {row.parameter:<{width}}{row.value:>10.4g}{unit}  ({row.low:.4g} to {row.high:.4g})"
                )
        if len(animals) > _LISTED:
            lines.append(f"and {len(animals) - _LISTED} more animals")
        scores = self.held_out.rename_axis(None).to_string(float_format="{:.3f}".format)
        lines += ["Held out:" if len(animals) == 1 else "Held out, as means over the animals:", scores]
        return "\n".join([*lines, *self.notes])


def write_fit(fit: Fit, tables: dict[str, Any] | None, folder: Path) -> None:
    """`tables` are those of the circuit file that the fit began with, if there can be one."""
    animals, about = {}, f"fitted to the {fit.kind} of {fit.settings['table']}"
    circuits = {CIRCUIT_FILE: fit.values}
    for animal, own in fit.estimates.groupby("animal", sort=False):
        parts = fit.predictions["part"][fit.predictions["animal"] == animal]
        scores = fit.scores[fit.scores["animal"] == animal].groupby("model", sort=False)
        animals[animal] = {
            "estimates": _by_row(own.set_index("parameter")[["value", "low", "high"]]),
            "observations": {part: int((parts == part).sum()) for part in (TRAINING, HELD_OUT)},
            "scores": {
                model: _by_row(rows.set_index("measure")[[TRAINING, HELD_OUT]]) for model, rows in scores
            },
        }
        if tables is not None and len(own) < len(fit.estimates):
            animals[animal]["circuit"] = name = f"animals/{folder_name({'animal': animal})}.toml"
            circuits[name] = fit._values_of(animal)
    for name, values in circuits.items():
        if tables is not None:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(circuit_file(tables, values, about), encoding="utf-8")
    summary = {
        "kind": fit.kind,
        "parameters": fit.values,
        "held_out": _by_row(fit.held_out),
        "animals": animals,
        "settings": fit.settings,
        "notes": fit.notes,
    }
    (folder / SUMMARY).write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n", encoding="utf-8")
    for name in ("estimates", "scores", "predictions", "evaluations", "free_play"):
        if (table := getattr(fit, name)) is not None:
            write_csv(table, folder / f"{name}.csv")
    for name, figure in fit.figures().items():
        style.save(figure, folder / name)


def _by_row(table: pd.DataFrame) -> dict[str, dict[str, float | None]]:
    return table.astype(object).where(table.notna(), None).to_dict("index")
