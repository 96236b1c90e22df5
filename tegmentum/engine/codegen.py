"""C++ for a blueprint, from Brian2's standalone device.

Brian2 turns the equations into code objects. The templates beside this file replace its loops over
thresholds and spiking synapses, and its main program. Run it as a program: a device is global state.
"""

import json
import pickle
import re
import sys
from pathlib import Path
from typing import Any

import brian2 as b2
import jinja2
import numpy as np

from tegmentum.engine import brian_internals as internals
from tegmentum.engine.blueprint import (
    CLOCK_PERIOD,
    CLOCK_STEPS,
    PAIRS,
    RENAMED,
    SKIPPED_TOGETHER,
    TISSUE,
    Blueprint,
    Restarts,
)
from tegmentum.engine.builder import build

# What the main program records with: name, type, and size if it is fixed.
_TABLES = [
    ("seed", np.int64, 1),
    ("origin", np.int64, 1),
    ("changed", np.int32, 1),
    ("restart", np.int32, 1),
    ("bin_steps", np.int32, 1),
    *((name, np.int32, 0) for name in ("columns", "units", "quorum", "bin", "counts")),
    *((name, np.int32, 0) for name in ("level_probes", "voltage_probes", "diverged")),
    ("spikes", np.int64, 0),
    ("levels", np.float32, 0),
    ("voltages", np.float32, 0),
]


class RewriteError(Exception):
    """Brian2 did not write the C++ that the engine expects, as a new version of it might not."""


def rewrite(code: str, pattern: str, replacement: str, needed_if: str = "") -> str:
    """Replace a regular expression, which must occur if `needed_if` does: always, by default."""
    rewritten, count = re.subn(pattern, replacement, code)
    if not count and re.search(needed_if, code):
        raise RewriteError(f"Brian2 {b2.__version__} wrote no {pattern!r} where the engine expects it")
    return rewritten


def _in_precision(code: internals.CodeObject, blueprint: Blueprint) -> str:
    """A code object that computes in the precision of all that it may change.

    In single precision one double in a loop would halve its speed, so even the tissue is read as floats.
    """
    bundle = blueprint.bundles.get(code.owner)
    single = (
        (bundle.single and blueprint.groups[bundle.target].single)
        if bundle
        else blueprint.groups[code.owner].single
    )
    head, opening, body = code.source.partition("static void run()\n{")
    if single:
        body = re.sub(r"(?<![\w.])(\d+\.\d*(?:e[-+]?\d+)?|\d+e[-+]?\d+)(?![\w.])", r"\1f", body)
        body = re.sub(r"\bdouble (?!t\b|lastspike\b)(?=\w)", "float ", body)
    return f"{head}{opening} using namespace {'single' if single else 'double'}_precision;{body}"


def _paired(code: str, bundle: str) -> str:
    """Keep each synapse's u and c side by side, so that a tag misses the cache once and not twice."""
    for place, name in enumerate("uc"):
        own = rf"_ptr_array_{bundle}_{name}({RENAMED})?\[_idx\]"
        code = rewrite(code, own, f"_pairs_{bundle}[2*_idx + {place}]")
    return code


def _condition(code: internals.CodeObject, blueprint: Blueprint) -> str:
    """C++ that says whether a code object has anything to do in this step."""
    name = code.name.removeprefix(f"{code.owner}_").removesuffix("_codeobject")
    if name.startswith("restart_"):
        return name
    bundle = blueprint.bundles.get(code.owner)
    if bundle and name in bundle.pathways:
        group = bundle.target if name == "post" else bundle.source
        spikes = f"_array_{group}__spikespace[{blueprint.groups[group].capacity}]"
        return f"_axons_{code.owner}_{name}.busy({spikes})"
    return "true"


def generate(blueprint: Blueprint) -> tuple[str, dict[str, Any]]:
    """The source, and each array's number, type and size by ``object.variable``."""
    cells = {name: group.capacity for name, group in blueprint.groups.items() if name != TISSUE}
    sleepers = list(filter(blueprint.can_sleep, cells))
    known = {
        "cells": cells,
        "sleepers": sleepers,
        "clocks_by_group": {name: blueprint.groups[name].clocks for name in sleepers},
        "clock_steps_name": CLOCK_STEPS,
        "clock_period": round(CLOCK_PERIOD / blueprint.dt),
        "skipping": blueprint.skipping,
        "block": SKIPPED_TOGETHER,
    }
    device, support = internals.standalone_device({"rewrite": rewrite, **known})
    b2.set_device(device, build_on_run=False)
    network = b2.Network(*build(blueprint))
    for name in blueprint.bundles:
        network[name].connect(False)
    network.run(0 * b2.second, namespace={})

    steps = list(internals.code_objects(device, network))
    schedule = [(step.name, _condition(step, blueprint)) for step in steps]
    arrays = {name: (f"_{name}", dtype, size) for name, dtype, size in _TABLES}
    for owner, variable, array in internals.arrays(device):
        own = variable.removesuffix(RENAMED) if owner in blueprint.bundles else variable
        arrays[f"{owner}.{own}"] = array
    for group in blueprint.groups:
        arrays[f"{group}._size"] = f"_size_{group}", np.int32, 1
    for bundle, plan in blueprint.bundles.items():
        for pathway in plan.pathways:
            arrays[f"{bundle}.delays.{pathway}"] = f"_delays_{bundle}_{pathway}", np.int32, 0
        for rows in ("pre", "post", "post_synapse", "post_partner"):
            arrays[f"{bundle}.rows.{rows}"] = f"_rows_{bundle}_{rows}", np.int32, 0
    support = rewrite(support, r"#define _brian_pow.*", "#define _brian_pow _power")
    code = "\n".join([support, *(_in_precision(step, blueprint) for step in steps)])
    for bundle in blueprint.integrals:
        arrays[f"{bundle}.{PAIRS}"] = f"_pairs_{bundle}", np.float32, 0
        for name in Restarts._fields:
            arrays[f"{bundle}.restarts.{name}"] = f"_{name}_{bundle}", np.int32, 1
        code = _paired(code, bundle)
    for bundle in blueprint.skipping:
        arrays[f"{bundle}.rows.restarts"] = f"_restarts_{bundle}", np.int32, 0
    arrays = dict(sorted(arrays.items()))

    clocks = {owner.clock.name: owner.clock.dt_ for owner in network.sorted_objects}
    template = (Path(__file__).parent / "templates" / "main.cpp").read_text()
    source = jinja2.Template(template, trim_blocks=True).render(
        arrays=[
            {"name": n, "ctype": internals.c_data_type(dtype), "size": size}
            for n, dtype, size in arrays.values()
        ],
        code=code,
        integrated=[
            (group, list(arrays).index(f"{group}.{name}"), arrays[f"{group}.{name}"][0])
            for group in cells
            for name in sorted(network[group].equations.diff_eq_names)
        ],
        preparations=[name for name, _ in schedule if name.endswith("_prepare_codeobject")],
        schedule=[(name, when) for name, when in schedule if not name.endswith("_prepare_codeobject")],
        groups=zip(cells, cells.values(), np.cumsum([0, *cells.values()]), strict=False),
        clocks=clocks,
        pathways=[f"{name}_{path}" for name, plan in blueprint.bundles.items() for path in plan.pathways],
        restarted={bundle: bundle in blueprint.episodic for bundle in blueprint.restarts},
        dt=repr(blueprint.dt),
        **known,
    )
    unused = {f"{bundle}.{name}" for bundle in blueprint.integrals for name in "uc"}
    numbered = enumerate(arrays.items())
    table = {
        key: (k, np.dtype(dtype).str, int(n)) for k, (key, (_, dtype, n)) in numbered if key not in unused
    }
    return source, {"arrays": table, "clocks": clocks}


def main() -> None:
    """Read a blueprint from the parent; write its source, or why it has none, in the working directory."""
    b2.BrianLogger.log_level_error()
    blueprint = pickle.load(sys.stdin.buffer)
    try:
        source, manifest = generate(blueprint)
    except Exception as error:  # Brian2 reports faults in equations with a dozen unrelated types
        cause = error.__cause__ if isinstance(error, b2.BrianObjectException) else error
        if isinstance(cause, RewriteError):  # no fault of the equations
            raise cause from None
        culprit = internals.object_at_fault(error) or getattr(error, "__notes__", [""])[-1]
        parts = ", ".join(blueprint.parts_in(culprit)) or "the circuit"
        reason = cause.args[0] if isinstance(cause, KeyError) else str(cause)
        Path("refusal.txt").write_text(f"Brian2 refused the equations of {parts}: {reason}", "utf-8")
        return
    Path("main.cpp").write_text(source, "utf-8")
    Path("manifest.json").write_text(json.dumps(manifest))


if __name__ == "__main__":
    main()
