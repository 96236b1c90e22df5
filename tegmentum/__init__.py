"""Reinforcement learning by spiking neurons, after Doya (2002).

Example:
    ```python
    import tegmentum as tg

    run = tg.run(tg.doya2002(), tg.task("conditioning"), seed=1)
    tg.plots.classic(run)
    ```
"""

from importlib import import_module
from typing import TYPE_CHECKING

# Editors and type checkers read these imports. A running program loads each name on first use instead, so
# that the command line starts at once.
if TYPE_CHECKING:
    from tegmentum import analysis, plots
    from tegmentum.circuits.brain import Brain
    from tegmentum.circuits.circuit import Circuit
    from tegmentum.circuits.critic import critic
    from tegmentum.circuits.describe import describe
    from tegmentum.circuits.diff import diff
    from tegmentum.circuits.doya2002 import doya2002
    from tegmentum.circuits.modulator import modulator
    from tegmentum.circuits.plasticity import Rule, ThreeFactor
    from tegmentum.circuits.presets import preset
    from tegmentum.circuits.projection import projection
    from tegmentum.circuits.roles import Roles
    from tegmentum.engine.network import plain_network as brian_network
    from tegmentum.errors import InputError, RangeWarning, SeedWarning, TegmentumError
    from tegmentum.experiments.compare import compare
    from tegmentum.experiments.replaying.replay import replay
    from tegmentum.experiments.replaying.sessions import Sessions, read_sessions
    from tegmentum.experiments.result import Result, load
    from tegmentum.experiments.run import rerun, run
    from tegmentum.experiments.study import Study, atlas, study
    from tegmentum.experiments.sweep import sweep
    from tegmentum.findings.scorecard import reproduce
    from tegmentum.fitting.fit import fit
    from tegmentum.fitting.result import Fit
    from tegmentum.populations import models
    from tegmentum.populations.distributions import Normal, Uniform
    from tegmentum.populations.parameter import Parameter
    from tegmentum.populations.population import CellModel, Sense, population
    from tegmentum.recording.recording import Recording
    from tegmentum.tasks.loading import from_dict as task_from
    from tegmentum.tasks.loading import load as task
    from tegmentum.tasks.task import Task

    __version__: str

__all__ = [
    "Brain",
    "CellModel",
    "Circuit",
    "Fit",
    "InputError",
    "Normal",
    "Parameter",
    "RangeWarning",
    "Recording",
    "Result",
    "Roles",
    "Rule",
    "SeedWarning",
    "Sense",
    "Sessions",
    "Study",
    "Task",
    "TegmentumError",
    "ThreeFactor",
    "Uniform",
    "analysis",
    "atlas",
    "brian_network",
    "compare",
    "critic",
    "describe",
    "diff",
    "doya2002",
    "fit",
    "load",
    "models",
    "modulator",
    "plots",
    "population",
    "preset",
    "projection",
    "read_sessions",
    "replay",
    "reproduce",
    "rerun",
    "run",
    "study",
    "sweep",
    "task",
    "task_from",
]

_HOMES = {
    "Brain": "circuits.brain:Brain",
    "CellModel": "populations.population:CellModel",
    "Circuit": "circuits.circuit:Circuit",
    "Fit": "fitting.result:Fit",
    "InputError": "errors:InputError",
    "Normal": "populations.distributions:Normal",
    "Parameter": "populations.parameter:Parameter",
    "RangeWarning": "errors:RangeWarning",
    "Recording": "recording.recording:Recording",
    "Result": "experiments.result:Result",
    "Roles": "circuits.roles:Roles",
    "Rule": "circuits.plasticity:Rule",
    "SeedWarning": "errors:SeedWarning",
    "Sense": "populations.population:Sense",
    "Sessions": "experiments.replaying.sessions:Sessions",
    "Study": "experiments.study:Study",
    "Task": "tasks.task:Task",
    "TegmentumError": "errors:TegmentumError",
    "ThreeFactor": "circuits.plasticity:ThreeFactor",
    "Uniform": "populations.distributions:Uniform",
    "analysis": "analysis:",
    "atlas": "experiments.study:atlas",
    "brian_network": "engine.network:plain_network",
    "compare": "experiments.compare:compare",
    "critic": "circuits.critic:critic",
    "describe": "circuits.describe:describe",
    "diff": "circuits.diff:diff",
    "doya2002": "circuits.doya2002:doya2002",
    "fit": "fitting.fit:fit",
    "load": "experiments.result:load",
    "models": "populations.models:",
    "modulator": "circuits.modulator:modulator",
    "plots": "plots:",
    "population": "populations.population:population",
    "preset": "circuits.presets:preset",
    "projection": "circuits.projection:projection",
    "read_sessions": "experiments.replaying.sessions:read_sessions",
    "replay": "experiments.replaying.replay:replay",
    "reproduce": "findings.scorecard:reproduce",
    "rerun": "experiments.run:rerun",
    "run": "experiments.run:run",
    "study": "experiments.study:study",
    "sweep": "experiments.sweep:sweep",
    "task": "tasks.loading:load",
    "task_from": "tasks.loading:from_dict",
}

if not TYPE_CHECKING:  # or else a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'tegmentum' has no attribute {name!r}")
        module, _, attribute = _HOMES[name].partition(":")
        found = import_module(f"{__name__}.{module}")
        return getattr(found, attribute) if attribute else found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
