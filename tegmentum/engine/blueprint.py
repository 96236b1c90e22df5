"""A brain's Brian2 objects as text, without Brian2: what to build, and the key to its compiled form.

The plain blueprint has one group per population, one ``Synapses`` per projection and clock-driven
plasticity. The tuned one merges what shares equations, and makes three-factor plasticity event-driven.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.modulator import activity_equation, activity_of
from tegmentum.circuits.plasticity import Rule, ThreeFactor
from tegmentum.circuits.projection import Projection
from tegmentum.engine.handling import INDICES, SPIKE_HISTORY, TIME, Handling, handling
from tegmentum.engine.transmission import gated
from tegmentum.errors import InputError
from tegmentum.populations.code import defined, flagged, identifiers, names_in, uncommented
from tegmentum.populations.parameter import Parameter
from tegmentum.populations.population import Population
from tegmentum.populations.units import in_si

TISSUE = "tissue"
"""The one-element group that holds what every cell and synapse can sense: the modulators."""
CELL_CONSTANTS = {"position": "1", "polarity": "1", "light": "hertz"}
PAIRS = "rows.pairs"
"""The array that holds u and c, in turn, for each synapse of an event-driven bundle."""
SKIPPED_TOGETHER = 64
"""How many event-driven synapses are skipped together while none has a tag."""
RENAMED = "_syn"
"""The suffix of a synaptic variable whose name a cell model uses too, which Brian2 forbids."""
CLOCK_STEPS = "clock_steps"
"""In a group with clocks, the time steps by which they advance in this one: mostly none."""
CELL_COUNT = "cell_count"
"""What stands for ``N`` in a tuned group, whose arrays have room to spare."""
CLOCK_PERIOD = 0.01  # seconds
_WRITES_SOURCE = re.compile(r"_pre\s*[^\w\s<>=!]{0,2}=(?!=)")
_LARGE = 400  # cells per channel from which reading parameters cell by cell costs more than merging saves
_BOUNDING = 0.2  # seconds for which an event-driven weight may run past a bound
_FADED = 12  # time constants after which a tag is lost in rounding


class Restarts(NamedTuple):
    """The fresh starts of an event-driven bundle, at which its weights and tags are brought up to date."""

    steps: int
    """From one to the next."""
    until_idle: int
    """How many a synapse needs after its last spike."""


@dataclass
class Group:
    """A Brian2 ``NeuronGroup``: one population, or several that share a cell model."""

    size: int = field(repr=False)
    equations: str
    threshold: str | None = None
    reset: str | None = None
    constants: tuple[str, ...] = ()
    """The variables that only a change of settings can alter."""
    each_step: list[str] = field(default_factory=list)
    on_restart: dict[str, str] = field(default_factory=dict)
    """Code to run at each fresh start of an event-driven bundle, by that bundle's name."""
    clocks: tuple[str, ...] = ()
    """The variables that only count time. They are kept only if the group can sleep."""
    capacity: int = 1
    """The length of its arrays. It is in the key and `size` is not, so that tasks share a binary."""
    refractory: str | None = None
    method: str | None = None
    single: bool = False
    as_written: bool = False
    """See `Handling` for both."""

    @property
    def code(self) -> list[str | None]:
        spiking = [self.threshold, self.reset, self.refractory]
        return [self.equations, *spiking, *self.each_step, *self.on_restart.values()]


@dataclass
class Bundle:
    """A Brian2 ``Synapses``: one projection, or several that share their groups and receptor."""

    source: str
    target: str
    equations: str
    on_pre: dict[str, str]
    on_post: str = ""
    delays: dict[str, list[int]] = field(default_factory=dict, repr=False)
    """In time steps, for each pathway in use. They are not in the key, so that a fit can vary them.

    Fixed projections that share a bundle have one each, and their synapses are sorted by it.
    """
    each_step: list[str] = field(default_factory=list)
    on_restart: dict[str, str] = field(default_factory=dict)
    method: str | None = None
    single: bool = True
    """Its variables are in single precision, which serves unless they change a little at every step."""

    @property
    def pathways(self) -> list[str]:
        return [*self.on_pre, "post"] if self.on_post else [*self.on_pre]

    @property
    def code(self) -> list[str]:
        responses = [self.on_post, *self.on_pre.values()]
        return [self.equations, *responses, *self.each_step, *self.on_restart.values()]


def _declare(parameters: Mapping[str, Parameter], prefix: str = "", flags: str = "") -> str:
    return "".join(f"\n{prefix}{name} : {in_si(p.unit).name} {flags}" for name, p in parameters.items())


def _capacity(size: int) -> int:
    room = 4096
    while room < size:
        room *= 8
    return room + 16  # at a power of two, all arrays would compete for the same cache sets


def _lines(*statements: str) -> str:
    return "\n".join(filter(None, statements))


def _expression(code: str) -> str:
    """On one line and without comments, so that it can go between brackets."""
    return " ".join(uncommented(code).split())


class Blueprint:
    """The groups and bundles of synapses, and where each population and projection is in them."""

    def __init__(self, brain: Brain, tuned: bool) -> None:
        self.tuned = tuned
        self.dt = brain.circuit.si("dt")
        self.groups: dict[str, Group] = {}
        self.bundles: dict[str, Bundle] = {}
        self.cells: dict[str, tuple[str, slice]] = {}
        """Each population's group, and its place there."""
        self.members: dict[str, list[str]] = {}
        """The projections in each bundle."""
        self.volumes: dict[str, str] = {}
        """For each projection by volume transmission, the target's variable that holds its strength."""
        self.integrals: dict[str, str] = {}
        """For each event-driven bundle, the group that integrates its third factor."""
        self.restarts: dict[str, Restarts] = {}
        """For each event-driven bundle. Like delays, they are not in the key."""
        self.skipping: list[str] = []
        """The event-driven bundles that skip idle synapses."""
        self.episodic: list[str] = []
        """The bundles whose tags are erased when an episode begins."""
        self.listeners: dict[str, str] = {}
        """The bundles that carry spikes to the tissue, each with its source population."""
        self.shared: set[tuple[str, str]] = set()
        """Each group and variable with one value for all the cells, which needs only one copy."""
        self.timed: dict[str, set[str]] = {}
        """The variables of the groups and bundles whose code reads the time, but for weights."""

        circuit = brain.circuit
        levels = (m.equations + _declare(m.parameters, f"{m.name}_") for m in circuit.modulators.values())
        self.groups[TISSUE] = Group(1, _lines("learning : 1", *levels))
        merged: dict[tuple[str, Handling], list[Population]] = {}
        for population in circuit.populations.values():
            handled = handling(circuit, population)
            large = population.channels == "stimulus" or brain.cells(population.name) >= _LARGE
            key = (
                population.name if large or handled.alone or not tuned else population.model.model_dump_json()
            )
            merged.setdefault((key, handled), []).append(population)
        for (_, handled), populations in merged.items():
            self._add_group(brain, populations, handled)
        for projection in circuit.projections.values():
            if projection.via:
                self._add_volume(projection)
            else:
                self._add_projection(projection, circuit.populations[projection.target])
        for name, modulator in circuit.modulators.items():
            self._listen(f"{name}_release", modulator.source, f"{name}_released_post += w")
        for watched in dict.fromkeys(
            filter(None, (m.adapts_when_silent for m in circuit.modulators.values()))
        ):
            self.groups[TISSUE].equations += activity_equation(watched)
            self._listen(f"{watched}_watch", watched, f"{activity_of(watched)}_post += 1")
        for name, group in self.groups.items():
            if not (tuned and self.can_sleep(name)):
                group.clocks = ()

    def _add_group(self, brain: Brain, populations: list[Population], handled: Handling) -> None:
        model = populations[0].model
        name = f"cells{len(self.groups)}" if self.tuned else populations[0].name
        if name == TISSUE:
            raise InputError(f"a Brian2 network keeps its modulators in {TISSUE!r}; rename that population")
        size = 0
        for population in populations:
            start, size = size, size + sum(brain.channels[population.name].values())
            self.cells[population.name] = name, slice(start, size)
        self.shared |= {(name, variable) for variable in flagged(model.equations, "shared")}
        if handled.timed:
            self.timed[name] = {*model.variables, *SPIKE_HISTORY}
        parameters = ""
        for key, parameter in model.parameters.items():
            if len(populations) == 1 and not populations[0].parameters[key].varies:
                self.shared.add((name, key))
            flags = "(constant, shared)" if (name, key) in self.shared else "(constant)"
            parameters += _declare({key: parameter}, flags=flags)
        constants = (f"{constant} : {unit}" for constant, unit in CELL_CONSTANTS.items())
        equations = _lines(model.equations, parameters, *constants)
        fixed, capacity = (*model.parameters, *CELL_CONSTANTS), _capacity(size) if self.tuned else size
        self.groups[name] = Group(
            size,
            equations,
            _expression(model.threshold),
            model.reset,
            fixed,
            clocks=model.clocks,
            capacity=capacity,
            refractory=model.refractory and _expression(model.refractory),
            method=model.method,
            single=handled.single,
            as_written=handled.as_written,
        )

    def _listen(self, name: str, population: str, code: str) -> None:
        if population in self.cells:  # a modulator outlasts the removal of its nucleus
            self.listeners[name] = population
            source = self.cells[population][0]
            self.bundles[name] = Bundle(source, TISSUE, "w : 1", {"pre": code}, delays={"pre": [0]})

    def steps(self, projection: Projection, parameter: str) -> int:
        """A projection's delay or lag, in time steps."""
        return round(projection.si(parameter) / self.dt)

    def _add_volume(self, projection: Projection) -> None:
        group, receptors = self.cells[projection.target][0], f"receptors{len(self.volumes)}"
        self.volumes[projection.name] = receptors
        self.groups[group].equations += f"\n{receptors} : hertz"
        code = f"{projection.onto} += PER_{projection.onto}*dt*{receptors}*{projection.via}"
        self.groups[group].each_step.append(code)

    def _add_projection(self, projection: Projection, receiver: Population) -> None:
        source, target = self.cells[projection.source][0], self.cells[projection.target][0]
        onto, delay, rule = projection.onto, self.steps(projection, "delay"), projection.rule
        if not self.tuned:
            name = f"{projection.source}_to_{projection.target}"
        elif rule:
            name = f"plastic{len(self.bundles)}"
        else:
            name = f"{source}_{target}_{onto}"
        self.members.setdefault(name, []).append(projection.name)
        deliver = f"{onto}_post += PER_{onto}*"  # the builder knows what a weight of 1 does to a receptor
        bundle = self.bundles.setdefault(name, Bundle(source, target, "w : 1", {"pre": deliver + "w"}))
        bundle.delays["pre"] = sorted({delay, *bundle.delays.get("pre", [])})
        if rule is None:
            return
        if isinstance(rule, ThreeFactor) and re.search(r"_pre\b", rule.factor):
            raise InputError(f"the third factor of {projection.name} cannot use the source cell's variables")
        if isinstance(rule, ThreeFactor) and rule.episodic:
            self.episodic.append(name)
        deliver += "gain*int(intact)*"
        if isinstance(rule, Rule):
            if names_in(rule) & TIME:
                self.timed[name] = {*defined(rule.equations), "lastupdate"} - {"w"}
            rule = gated(rule, receiver)
            bundle.equations, bundle.on_post = rule.equations, rule.on_post
            bundle.method, bundle.single = rule.method, False
            bundle.on_pre["pre"] = _lines(deliver + "w", rule.on_pre)
            if rule.on_post:
                bundle.delays["post"] = [0]
        else:
            pieces = ("factor", "pre_tag", "post_tag", "relaxation")
            rule = rule.model_copy(update={key: _expression(getattr(rule, key)) for key in pieces})
            if self.tuned and self._same_for_a_cells_synapses(rule, self.groups[target]):
                self._event_driven(name, projection, rule, deliver)
            else:
                self._clock_driven(bundle, projection, rule, deliver)
        own = {key: projection.parameters[key] for key in plastic_parameters(projection)}
        bundle.equations += "\nintact : boolean\ngain : 1 (shared)" + _declare(own, flags="(shared)")

    def _same_for_a_cells_synapses(self, rule: ThreeFactor, target: Group) -> bool:
        """Whether the target can integrate a third factor for all its synapses."""
        used = {name.removesuffix("_post") for name in identifiers(rule.factor)}
        of_synapse = {"w", "tag", "rand", "randn", "xi", "N_incoming", "N_outgoing", *INDICES, *SPIKE_HISTORY}
        by_other_method = target.as_written and used & defined(target.equations)
        return not (used & of_synapse or by_other_method or names_in(rule) & TIME)

    def _clock_driven(self, bundle: Bundle, projection: Projection, rule: ThreeFactor, deliver: str) -> None:
        bundle.single = False
        bundle.equations = _lines(
            "dtag/dt = -tag/eligibility : 1 (clock-driven)",
            f"dw/dt = learning*int(intact)*learning_rate*tag*({rule.factor}) : 1 (clock-driven)",
        )
        bundle.each_step = ["w = clip(w, lowest, highest)"]
        relax = f"w -= learning*int(intact)*({rule.relaxation})*(w - weight)"
        self._respond(bundle, projection, rule, deliver + "w", "tag += {}", relax)

    def _event_driven(self, name: str, projection: Projection, rule: ThreeFactor, deliver: str) -> None:
        """The same rule with no work per synapse and step.

        Every tag fades by the same factor E, and a cell's synapses all see the same third factor, whose
        integral with E is G. So tag = c*E and w = u + c*G, where u and c change only at spikes.
        """
        bundle, tissue, fade, integral = self.bundles[name], self.groups[TISSUE], f"E_{name}", f"G_{name}"
        own = {key: projection.parameters[key] for key in factor_parameters(projection)}
        tissue.equations += f"\nd{fade}/dt = -{fade}/{name}_eligibility : 1"
        tissue.equations += _declare(own, f"{name}_")
        factor = re.sub(
            r"\w+",
            lambda word: f"{name}_{word[0]}" if word[0] in own else word[0].removesuffix("_post"),
            f"learning*learning_rate*{fade}*({rule.factor})",
        )
        # A factor that reads nothing of the target cell needs only one integral.
        local = identifiers(factor) & defined(self.groups[bundle.target].equations)
        self.integrals[name] = bundle.target if local else TISSUE
        holder = self.groups[self.integrals[name]]
        holder.equations += f"\nd{integral}/dt = {factor} : 1"
        g = f"{integral}_post" if local else integral
        w = f"(u + c*{g})"
        bundle.equations = "u : 1\nc : 1"
        # Start afresh to keep weights in bounds, and before E is so small that single precision suffers.
        eligibility = projection.si("eligibility")
        steps = round(min(2 * eligibility, _BOUNDING) / self.dt)
        self.restarts[name] = Restarts(steps, ceil(_FADED * eligibility / (steps * self.dt)))
        if not rule.post_tag:  # such tags reach synapses everywhere, so none could be skipped
            self.skipping.append(name)
        bundle.on_restart[name] = f"u = clip({w}, lowest, highest)\nc *= {fade}"
        tissue.on_restart[name] = f"{fade} = 1"
        holder.on_restart[name] = _lines(holder.on_restart.get(name, ""), f"{integral} = 0")
        tag = f"tag_step = ({{}})*(1/{fade})\nc += tag_step\nu -= tag_step*{g}"
        bounded = f"clip({w}, lowest, highest)"
        spelled_out = {"w": bounded, "tag": f"(c*{fade})"}
        written = {
            key: re.sub(r"\b(w|tag)\b", lambda word: spelled_out[word[0]], getattr(rule, key))
            for key in ("pre_tag", "post_tag", "relaxation")
        }
        rule = rule.model_copy(update=written)
        relax = f"u -= learning*({rule.relaxation})*({w} - weight)"
        self._respond(bundle, projection, rule, deliver + bounded, tag, relax)

    def _respond(
        self, bundle: Bundle, projection: Projection, rule: ThreeFactor, deliver: str, tag: str, relax: str
    ) -> None:
        """Give a three-factor bundle its responses to spikes.

        With no lag, one pass over the synapses delivers and tags. The delays say which pathways are in use.
        """
        learn = _lines(relax if rule.relaxation else "", tag.format(rule.pre_tag) if rule.pre_tag else "")
        delay, lag = self.steps(projection, "delay"), self.steps(projection, "lag")
        bundle.on_pre = {"pre": deliver}
        if learn:
            bundle.on_pre |= {"tagging": learn, "pre_and_tagging": _lines(deliver, learn)}
            bundle.delays = (
                {"pre": [delay], "tagging": [delay + lag]} if lag else {"pre_and_tagging": [delay]}
            )
        if rule.post_tag:
            bundle.on_post = tag.format(rule.post_tag)
            bundle.delays["post"] = [lag]

    def can_sleep(self, name: str) -> bool:
        """Whether only a spike, a sensation or a setting can stir cells that have stopped changing."""
        group = self.groups[name]
        used = identifiers(group.equations, group.threshold)
        restless = {*TIME, "xi", "rand", "randn", "tau_refractory"}
        if not group.clocks:  # a model that names its clocks vouches that modulators alone stir nothing
            restless |= defined(self.groups[TISSUE].equations)
        written = any(
            (bundle.target == name and "summed" in identifiers(bundle.equations))
            or (bundle.source == name and _WRITES_SOURCE.search(_lines(*bundle.code)))
            for bundle in self.bundles.values()
        )
        regular = group.as_written or group.each_step or group.on_restart
        return not (written or regular or used & restless or any(n.startswith("xi_") for n in used))

    def parts_in(self, name: str) -> list[str]:
        """The populations or projections that a Brian2 object, or a piece of its code, belongs to."""
        owners = [(group, population) for population, (group, _) in self.cells.items()]
        owners += [(bundle, member) for bundle, members in self.members.items() for member in members]
        owner = max((own for own, _ in owners if f"{name}_".startswith(f"{own}_")), key=len, default=None)
        return [part for own, part in owners if own == owner]

    def key(self) -> str:
        return repr((self.dt, self.groups, self.bundles, self.episodic))


def plastic_parameters(projection: Projection) -> Iterable[str]:
    """The parameters that a plastic projection's code can read."""
    return (name for name in projection.parameters if name not in ("indegree", "delay", "lag"))


def factor_parameters(projection: Projection) -> list[str]:
    """Those that the integral of a third factor reads, so the tissue needs a copy."""
    assert isinstance(projection.rule, ThreeFactor)
    used = identifiers(projection.rule.factor, "learning_rate", "eligibility")
    return [name for name in projection.parameters if name in used]
