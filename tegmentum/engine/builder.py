"""Brian2 objects from a blueprint."""

import ast
import re
from dataclasses import replace
from typing import Any

import brian2 as b2
import numpy as np

from tegmentum.engine.blueprint import CELL_COUNT, CLOCK_STEPS, RENAMED, TISSUE, Blueprint, Bundle, Group
from tegmentum.engine.brian_internals import CodeRunner, extract_constant_subexpressions, word_substitute
from tegmentum.engine.euler import Euler
from tegmentum.populations.code import identifiers


def build(blueprint: Blueprint) -> list[b2.BrianObject]:
    """The objects, with no values and no synapses yet. An error's last note names the object at fault."""
    builder = _Builder(blueprint)
    for name, plan in (blueprint.groups | blueprint.bundles).items():
        try:
            builder.add(name, plan)
        except Exception as error:
            error.add_note(name)
            raise
    return list(builder.objects.values())


class _Builder:
    def __init__(self, blueprint: Blueprint) -> None:
        self.tuned = blueprint.tuned
        self.clock = b2.Clock(blueprint.dt * b2.second, name="time_steps")
        self.objects: dict[str, Any] = {}
        self.counting_down: set[str] = set()
        """The groups whose refractoriness is the engine's own."""

    def add(self, name: str, plan: Group | Bundle) -> None:
        if isinstance(plan, Bundle):
            self._synapses(name, plan)
        elif name == TISSUE:
            self._tissue(plan)
        else:
            self._group(name, plan)

    def _tissue(self, tissue: Group) -> None:
        """Last to update, so that within a step every cell and synapse sees the same values."""
        equations, options = b2.Equations(tissue.equations), self._options(TISSUE, tissue, "euler")
        if self.tuned:
            options["method"] = Euler(extract_constant_subexpressions(equations)[0], ())
        self.tissue = b2.NeuronGroup(1, equations, order=1, **options)
        self._register(self.tissue, tissue.each_step, tissue.on_restart, {}, order=2)

    def _options(self, name: str, plan: Group | Bundle, method: str) -> dict[str, Any]:
        dtype = np.float32 if self.tuned and plan.single else np.float64
        return {"name": name, "clock": self.clock, "method": method, "namespace": {}, "dtype": dtype}

    def _links(self, plan: Group | Bundle, suffix: str = "") -> dict[str, str]:
        """The tissue's variables that a plan's code reads, by their local names."""
        used = identifiers(*plan.code) & set(self.tissue.equations.names)
        return {name + suffix: name for name in sorted(used)}

    def _declared(self, links: dict[str, str]) -> str:
        return "".join(f"\n{local} : {_unit(self.tissue, name)} (linked)" for local, name in links.items())

    def _register(
        self,
        made: Any,
        each_step: list[str],
        on_restart: dict[str, str],
        links: dict[str, str],
        order: int,
        when: str = "start",
    ) -> None:
        for local, name in links.items():
            setattr(made, local, b2.linked_var(self.tissue, name))
        if each_step:
            made.run_regularly("\n".join(each_step), when=when, order=order, name=f"{made.name}_each_step")
        for bundle, code in on_restart.items():  # the main program finds them by name, and knows when
            made.run_regularly(code, order=order, name=f"{made.name}_restart_{bundle}")
        self.objects[made.name] = made

    def _group(self, name: str, group: Group) -> None:
        links = self._links(group)
        if self.tuned:
            group = _with_cell_count(group)
        equations = b2.Equations(group.equations + self._declared(links))
        multiplicative = _multiplicative(equations)
        options = self._options(name, group, group.method or _default_method(multiplicative))
        if self.tuned and not (group.as_written or multiplicative):
            self.counting_down.add(name)
            cells = _tuned_group(equations, group, options)
        else:
            cells = _plain_group(equations, group, options)
        each_step = [self._onto(cells, code) for code in group.each_step]
        self._register(cells, each_step, group.on_restart, links, order=1)

    def _onto(self, cells: b2.NeuronGroup, code: str, suffix: str = "") -> str:
        """Spell out ``PER_x*``. A weight is in the SI unit of x, and is lost if refractoriness holds x."""

        def factors(found: re.Match[str]) -> str:
            unit = _unit(cells, found[1])
            held = cells.name in self.counting_down and "unless refractory" in cells.equations[found[1]].flags
            scale = "" if unit == "1" else f"({unit})*"
            return f"{scale}int(waiting{suffix} < 0.5)*" if held else scale

        return re.sub(r"\bPER_(\w+)\*", factors, code)

    def _synapses(self, name: str, bundle: Bundle) -> None:
        source, target = self.objects[bundle.source], self.objects[bundle.target]
        links = self._links(bundle, "_here")  # Brian2 forbids a name that either group uses too
        equations = b2.Equations(bundle.equations)
        clashes = equations.names & (source.equations.names | target.equations.names)
        names = {name: here for here, name in links.items()} | {name: name + RENAMED for name in clashes}
        if self.tuned:
            names |= {f"N{end}": CELL_COUNT + end for end in ("_pre", "_post")}

        def local(code: str) -> str:
            code = re.sub(r"\bd(\w+)(?=\s*/\s*dt\s*=)", lambda d: "d" + names.get(d[1], d[1]), code)
            return word_substitute(self._onto(target, code, "_post"), names)

        # The tuned engine is given its delays when it starts, so it compiles every pathway.
        delays = (
            dict.fromkeys(bundle.pathways, 0) if self.tuned else {p: d for p, [d] in bundle.delays.items()}
        )
        synapses = b2.Synapses(
            source,
            target,
            local(bundle.equations) + self._declared(links),
            on_pre={path: local(code) for path, code in bundle.on_pre.items() if path in delays},
            on_post=local(bundle.on_post) or None,
            delay={path: steps * self.clock.dt_ * b2.second for path, steps in delays.items()},
            order=-1,  # before the cells move on
            **self._options(name, bundle, bundle.method or _default_method(_multiplicative(equations))),
        )
        for summed in synapses.summed_updaters.values():
            summed.order = -2  # before the synapses move on, as in Brian2
        each_step = [local(code) for code in bundle.each_step]
        on_restart = {name: local(code) for name, code in bundle.on_restart.items()}
        self._register(synapses, each_step, on_restart, links, order=0, when="after_groups")


def _unit(group: b2.NeuronGroup, variable: str) -> str:
    dimensions = group.variables[variable].dim
    return "1" if dimensions.is_dimensionless else repr(b2.get_unit(dimensions))


def _multiplicative(equations: b2.Equations) -> bool:
    return bool(equations.is_stochastic) and equations.stochastic_type == "multiplicative"


def _default_method(multiplicative: bool) -> str:
    """Brian2 reads multiplicative noise as Stratonovich did, which Euler's method does not."""
    return "heun" if multiplicative else "euler"


def _with_cell_count(group: Group) -> Group:
    pieces = {key: getattr(group, key) for key in ("equations", "threshold", "reset", "refractory")}
    pieces["equations"] += f"\n{CELL_COUNT} : integer (constant, shared)"
    return replace(
        group, **{key: code and word_substitute(code, {"N": CELL_COUNT}) for key, code in pieces.items()}
    )


def _is_condition(code: str, equations: b2.Equations) -> bool:
    """Whether a refractory expression is true or false, and not a duration."""
    match ast.parse(code, mode="eval").body:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()) | ast.Constant(value=bool()):
            return True
        case ast.Name(id=name):
            return name in equations and equations[name].var_type == "boolean"
    return False


def _plain_group(equations: b2.Equations, group: Group, options: dict[str, Any]) -> b2.NeuronGroup:
    """With Brian2's own refractoriness, in which a silenced cell stays."""
    refractory = group.refractory or ("tau_refractory" if "tau_refractory" in equations else "0*ms")
    condition = _is_condition(refractory, equations)
    cells = b2.NeuronGroup(
        group.capacity,
        equations + b2.Equations("silenced : boolean"),
        threshold=f"({group.threshold}) and not silenced",
        reset=group.reset,
        refractory=f"silenced or ({refractory})"
        if condition
        else f"({refractory}) + int(silenced)*1e9*second",
        **options,
    )
    if condition:  # it can only keep a cell refractory
        cells.run_regularly(
            "not_refractory = not_refractory and not silenced", name=f"{cells.name}_silencing"
        )
    return cells


def _tuned_group(equations: b2.Equations, group: Group, options: dict[str, Any]) -> b2.NeuronGroup:
    """Refractory by a countdown of steps, which needs no double precision. Silencing sets it for ever."""
    timed = "tau_refractory" in equations
    equations += b2.Equations("dwaiting/dt = -1/dt : 1" if timed else "waiting : 1")
    if group.clocks:
        equations += b2.Equations(f"{CLOCK_STEPS} : 1 (shared)")
    euler = Euler(extract_constant_subexpressions(equations)[0], group.constants, group.clocks)
    each = {name for name in group.constants if "shared" not in equations[name].flags}
    hoisted = sorted(euler.hoisted.items(), key=lambda item: bool(identifiers(item[0]) & each))
    for code, name in hoisted:
        equations += b2.Equations(f"{name} : 1 {'' if identifiers(code) & each else '(shared)'}")
    cells = b2.NeuronGroup(
        group.capacity,
        equations,
        threshold=f"({group.threshold}) and waiting < 0.5",
        reset=f"{group.reset}\nwaiting = floor(tau_refractory/dt + 0.001)" if timed else group.reset,
        **options | {"method": euler},
    )
    code = "\n".join(f"{name} = {code}" for code, name in hoisted)
    prepare = CodeRunner(
        cells, "stateupdate", code, clock=cells.clock, name=f"{cells.name}_prepare", check_units=False
    )
    cells.contained_objects.append(prepare)
    return cells
