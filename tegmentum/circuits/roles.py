"""What a circuit's populations stand for, so that analyses and figures need not assume their names."""

from collections.abc import Mapping

from tegmentum.errors import InputError, unknown
from tegmentum.populations.parameter import Identifier
from tegmentum.populations.population import Population
from tegmentum.schema import Description


class Roles(Description):
    """The populations that carry the error, the value and the preferences. A circuit may lack any."""

    error: Identifier | None = None
    """Its spikes above the resting rate are the TD error."""
    negative_error: Identifier | None = None
    """Its spikes above the resting rate are subtracted from the error's, spike for spike per cell."""
    value: Identifier | None = None
    """The rate of its appetitive channel minus that of its aversive channel is V."""
    go: Identifier | None = None
    """The rate of each of its channels counts for that channel's action."""
    no_go: Identifier | None = None
    """The rate of each of its channels counts against that channel's action."""
    chosen: Identifier | None = None
    """It adds the chosen action's advantage to the prediction, so that go minus no-go learns to be Q."""
    output: Identifier | None = None
    """Each of its channels holds its action back, so the slowest is the action that the animal prefers."""

    def merged(self, changes: Mapping[str, str | None]) -> dict[str, str | None]:
        """Each role's population after some changes. An error that moves leaves its mirror behind."""
        moves = changes.get("error", self.error) != self.error
        return {**dict(self), **({"negative_error": None} if moves else {}), **changes}

    def check(self, populations: Mapping[str, Population]) -> None:
        """Refuse a role whose population is missing, or has the wrong kind of channels."""
        for role, name in self:
            if name is None:
                continue
            if name not in populations:
                raise unknown(f"{role} population", name, populations)
            if not _suits(populations[name], role):
                raise InputError(f'the {role} population {name} needs channels="{_CHANNELS[role]}"')
        named = [name for _, name in self if name]
        for name in named:
            if named.count(name) > 1:
                raise InputError(f"{name} has two roles; a population can have only one")


_CHANNELS = {"value": "valence", "go": "action", "no_go": "action", "chosen": "action", "output": "action"}


def _suits(population: Population, role: str) -> bool:
    return role not in _CHANNELS or population.channels == _CHANNELS[role]


NAMES_IN_FORMAT_1 = {"error": "snc", "value": "patch", "go": "matrix_d1", "no_go": "matrix_d2"}
"""Format 1 stored no roles: each went by its population's name."""


def roles_by_name(populations: Mapping[str, Population]) -> Roles:
    """The roles of a circuit stored in format 1."""
    present = {role: name for role, name in NAMES_IN_FORMAT_1.items() if name in populations}
    return Roles(**{role: name for role, name in present.items() if _suits(populations[name], role)})
