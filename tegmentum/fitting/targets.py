"""What a fit aims at: one animal's choices, its responses trial by trial, or its mean traces."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tegmentum.analysis.regressors import regressors
from tegmentum.circuits.brain import Brain, stream
from tegmentum.errors import InputError
from tegmentum.experiments.compare import gain_and_offset, model_traces
from tegmentum.experiments.plan import plan
from tegmentum.experiments.replaying.evaluation import evaluate
from tegmentum.experiments.replaying.plan import plan_replay
from tegmentum.experiments.replaying.sessions import Sessions
from tegmentum.experiments.run import execute
from tegmentum.fitting import small_models
from tegmentum.fitting.losses import LogLoss, Loss, SquaredError
from tegmentum.fitting.payoffs import Payoffs
from tegmentum.fitting.split import HELD_OUT, TRAINING
from tegmentum.tasks import Task

CIRCUIT = "circuit"
"""The fitted circuit's name among the models that are scored."""
FEWEST_TRAINING = 5


class Assessment(NamedTuple):
    predictions: pd.DataFrame
    """A row for each observation, with its `part`, and what each model predicted."""
    scores: pd.DataFrame
    """model, measure, training, held_out."""


@dataclass(frozen=True, kw_only=True)
class Target(ABC):
    observed: pd.DataFrame
    """A row for each observation that counts, with its `part`."""
    options: Mapping[str, Any]
    """For each simulation. The seed among them gives every evaluation the same wiring and noise."""

    @property
    def training(self) -> np.ndarray:
        return (self.observed["part"] == TRAINING).to_numpy()

    def check(self, brain: Brain, animal: str) -> None:
        """Refuse what cannot be fitted, before anything is simulated."""
        training, held_out = self.training.sum(), (~self.training).sum()
        if training < FEWEST_TRAINING or not held_out:
            raise InputError(
                f"{animal!r} has {training} observations to fit and {held_out} to hold out; "
                f"it needs at least {FEWEST_TRAINING} and 1"
            )

    @property
    @abstractmethod
    def loss(self) -> Loss:
        """For the training observations."""

    @abstractmethod
    def predict(self, brain: Brain) -> np.ndarray:
        """The training observations, as the loss takes them. No held-out one is looked at."""

    @abstractmethod
    def assess(self, brain: Brain) -> Assessment:
        """Score a fitted brain, and the simple models beside it."""

    @abstractmethod
    def inputs(self) -> list[Any]:
        """Everything but the brain that a prediction depends on, as tables and plain values."""


@dataclass(frozen=True, kw_only=True)
class Replayed(Target, ABC):
    sessions: Sessions

    def check(self, brain: Brain, animal: str) -> None:
        super().check(brain, animal)
        plan_replay(brain, self.sessions.task, self.sessions.rows, **self.options)

    def inputs(self) -> list[Any]:
        return [self.observed, self.sessions.rows, self.sessions.task.to_dict(), self.options]

    @property
    def lives(self) -> pd.Series:
        """A number for each stretch of rows through which learning carries on."""
        keys = ["animal"] if self.options["carry"] else ["animal", "session"]
        return self.sessions.rows.groupby(keys, sort=False).ngroup()

    def _leading_to(self, observed: pd.DataFrame) -> Sessions:
        """The rows that must be lived through to predict these, with the rest of their trials."""
        rows = self.sessions.rows
        wanted = pd.Series(rows.index.isin(observed.index), rows.index)
        if "group" in rows:
            wanted = wanted.groupby(rows["group"]).transform("any")
        session = rows.groupby(["animal", "session"], sort=False).ngroup()
        last_wanted = session.where(wanted).groupby(self.lives).transform("max")
        return self.sessions.subset(wanted[::-1].groupby(session).cummax()[::-1] | (session < last_wanted))


@dataclass(frozen=True, kw_only=True)
class Choices(Replayed):
    payoffs: Payoffs

    @property
    def loss(self) -> LogLoss:
        return self._loss(self.observed[self.training])

    def predict(self, brain: Brain) -> np.ndarray:
        return self._log_odds(brain, self.observed[self.training])

    def assess(self, brain: Brain) -> Assessment:
        loss, observed = self._loss(self.observed), self.observed
        odds = {CIRCUIT: self._log_odds(brain, observed), **self._small_models()}
        losses = pd.DataFrame({name: loss.each(each) for name, each in odds.items()}, observed.index)
        losses["chance"] = np.log(loss.offered.sum(axis=1))
        chances = pd.DataFrame(loss.probabilities(odds[CIRCUIT]), observed.index, self.sessions.actions)
        p_choice = np.exp(-losses).add_prefix("p_choice.").rename(columns={f"p_choice.{CIRCUIT}": "p_choice"})
        shown = observed[["line", "session", "part", "state", "choice", "reward"]]
        scores = losses.groupby(observed["part"]).mean().T.assign(measure="log_loss")
        return Assessment(
            pd.concat([shown, p_choice, chances.add_prefix("p.")], axis=1), scores.reset_index(names="model")
        )

    def play(self, brain: Brain) -> pd.DataFrame:
        """The animal's free choices, and the same trials with the circuit choosing for itself."""
        rows = self.sessions.rows
        pays = self.payoffs.dispenser(rows, stream(self.options["seed"], "payoffs"))
        played = evaluate(brain, self.sessions, wanted=[], pays=pays, **self.options).table
        offers = {"offered": rows["offered"].map("|".join), "better": self.payoffs.better(rows["offered"])}
        shared = rows[["animal", "session", "line", "state"]].assign(**offers)[rows["offered"].map(len) > 1]
        players = {"animal": rows, CIRCUIT: played}
        return pd.concat(
            shared.join(own[["choice", "reward"]]).assign(player=who) for who, own in players.items()
        )

    def _log_odds(self, brain: Brain, observed: pd.DataFrame) -> np.ndarray:
        table = evaluate(brain, self._leading_to(observed), wanted=["p_choice"], **self.options).table
        chances = table.loc[observed.index, [f"p.{action}" for action in self.sessions.actions]].to_numpy()
        return np.log(np.where(chances > 0, chances, 1))  # the loss ignores what was not on offer

    def _loss(self, rows: pd.DataFrame) -> LogLoss:
        actions = pd.Index(self.sessions.actions)
        offered = np.array([[action in offer for action in actions.tolist()] for offer in rows["offered"]])
        return LogLoss(actions.get_indexer(rows["choice"]), offered)

    def _small_models(self) -> dict[str, np.ndarray]:
        rows = self.sessions.rows.query("choice != ''")  # a forced choice teaches them too
        choices = small_models.Choices(
            self._loss(rows),
            rows["reward"].to_numpy() / self.sessions.reward_unit,
            pd.factorize(rows["state"])[0],
            self.lives[rows.index].to_numpy(),
        )
        found = small_models.predictions(choices, rows.index.isin(self.observed.index[self.training]))
        return {name: odds[rows.index.get_indexer(self.observed.index)] for name, odds in found.items()}


@dataclass(frozen=True, kw_only=True)
class Signal(Target, ABC):
    """Firing rates or fluorescence. `observed` has the columns `recorded` and `condition`."""

    signal: str
    sensor: Mapping[str, Any] = field(default_factory=dict)
    """Its kernel and its modulator."""

    @property
    def loss(self) -> SquaredError:
        return SquaredError(self.observed["recorded"].to_numpy()[self.training])

    def predict(self, brain: Brain) -> np.ndarray:
        return self._predicted(brain, self.observed[self.training])

    def assess(self, brain: Brain) -> Assessment:
        observed, training = self.observed, self.observed[self.training]
        mean = training["recorded"].mean()
        means = observed["condition"].map(training.groupby("condition")["recorded"].mean()).fillna(mean)
        models = pd.DataFrame(
            {CIRCUIT: self._predicted(brain, observed), "condition_means": means, "mean": mean}
        )
        errors = (models.sub(observed["recorded"], axis=0) ** 2).groupby(observed["part"]).mean().T
        variance = observed.groupby("part")["recorded"].var(ddof=0)
        measures = {"rmse": errors**0.5, "r2": 1 - errors / variance.where(variance > 0)}
        scores = pd.concat(measures, names=["measure", "model"]).reset_index()
        return Assessment(
            observed.assign(predicted=models[CIRCUIT]), scores[["model", "measure", TRAINING, HELD_OUT]]
        )

    def _predicted(self, brain: Brain, observed: pd.DataFrame) -> np.ndarray:
        model = self._simulated(brain, observed).reindex(observed.index).to_numpy(float)
        if np.isnan(model).any():
            line = observed["line"][np.isnan(model)].iloc[0]
            raise InputError(f"line {line} of the table lies outside what was simulated; leave it out")
        if self.signal == "rate":
            return model
        training = (observed["part"] == TRAINING).to_numpy()
        gain, offset = gain_and_offset(model[training], observed["recorded"].to_numpy()[training])
        return gain * model + offset

    @abstractmethod
    def _simulated(self, brain: Brain, observed: pd.DataFrame) -> pd.Series: ...


@dataclass(frozen=True, kw_only=True)
class Responses(Signal, Replayed):
    moment: str
    """In a choice table, `state` or `outcome`."""
    window: tuple[float, float]

    def inputs(self) -> list[Any]:
        return [*super().inputs(), self.signal, *self.sensor.values(), self.moment, self.window]

    def _simulated(self, brain: Brain, observed: pd.DataFrame) -> pd.Series:
        group = "response" if self.signal == "rate" else "sensor"
        done = evaluate(brain, self._leading_to(observed), wanted=[], **self.options)
        table = regressors(done.recording, [group], window=self.window, **self.sensor)
        return table[f"{self.moment}_{group}" if self.sessions.kind == "choices" else group]


@dataclass(frozen=True, kw_only=True)
class Traces(Signal):
    task: Task
    align: str

    def inputs(self) -> list[Any]:
        return [
            self.observed,
            self.task.to_dict(),
            self.options,
            self.signal,
            *self.sensor.values(),
            self.align,
        ]

    def _simulated(self, brain: Brain, observed: pd.DataFrame) -> pd.Series:
        return self.traces(brain)[0]

    def traces(self, brain: Brain) -> tuple[pd.Series, list[str]]:
        """The circuit's signal at each point that a run of the task covers, and notes on what it does not."""
        run = execute(plan(brain, self.task, **self.options), progress=False)
        # The width of a bin follows from the whole trace, so its held-out times are simulated too.
        times = self.observed.assign(condition=self.observed["trials"], label=self.observed["condition"])
        traces, _, notes = model_traces(run.recording, times, self.align, self.signal, **self.sensor)
        return traces["model"].dropna(), notes
