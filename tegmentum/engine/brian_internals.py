"""All that the engine's Python uses of Brian2 beyond its public interface.

This module and the templates are why the version of Brian2 is capped, and what to check when raising it.
"""

from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

import brian2 as b2
from brian2.codegen.generators.cpp_generator import CPPCodeGenerator, c_data_type
from brian2.core.functions import DEFAULT_FUNCTIONS
from brian2.core.namespace import DEFAULT_UNITS
from brian2.devices.cpp_standalone.codeobject import CPPStandaloneCodeObject
from brian2.devices.cpp_standalone.device import CPPStandaloneDevice
from brian2.equations.equations import extract_constant_subexpressions
from brian2.groups.group import CodeRunner
from brian2.utils.stringtools import word_substitute

__all__ = ["DEFAULT_UNITS", "CodeRunner", "c_data_type", "extract_constant_subexpressions", "word_substitute"]

_OUR_NAMES = {"_synaptic_pre": "sources", "_synaptic_post": "targets"}


class CodeObject(NamedTuple):
    """A piece of C++, and the group or bundle that it belongs to."""

    name: str
    owner: str
    source: str


def standalone_device(template_globals: Mapping[str, Any]) -> tuple[Any, str]:
    """A device that writes C++ from the engine's templates, and the support code which that C++ needs.

    It changes Brian2's global state, so call it only in a process of its own.
    """

    class OwnTemplates(CPPStandaloneCodeObject):
        templater = CPPStandaloneCodeObject.templater.derive(__package__, env_globals=dict(template_globals))

    class Device(CPPStandaloneDevice):
        def code_object_class(self, *args: Any, **options: Any) -> type:
            return OwnTemplates

    for name in ("rand", "randn", "clip", "int", "exp"):  # the main program has versions that vectorise
        DEFAULT_FUNCTIONS[name].implementations.add_implementation(OwnTemplates, code="", name=f"_{name}")
    del DEFAULT_FUNCTIONS["poisson"]  # it draws in a loop, where hashed noise would repeat one number
    # Once is enough; by default every code object repeats these hundred lines.
    support, CPPCodeGenerator.universal_support_code = CPPCodeGenerator.universal_support_code, ""
    return Device(), support


def code_objects(device: Any, network: b2.Network) -> Iterator[CodeObject]:
    """What a network runs in a time step, in order. The engine has no use for Brian2's queues of spikes."""
    files: dict[str, str] = {}
    device.generate_codeobj_source(SimpleNamespace(write=files.__setitem__))
    for owner in network.sorted_objects:
        for code in owner._code_objects:
            if not code.name.endswith("push_spikes"):
                yield CodeObject(code.name, code.owner.name, files[f"code_objects/{code.name}.cpp"])


def arrays(device: Any) -> Iterator[tuple[str, str, tuple[str, Any, int]]]:
    """Each array's owner and variable; then its name in C++, its type, and its size (0 if it can change)."""
    for variable in device.arrays:
        size = 0 if variable in device.dynamic_arrays else variable.size
        array = device.get_array_name(variable, access_data=False), variable.dtype, size
        yield variable.owner.name, _OUR_NAMES.get(variable.name, variable.name), array


def object_at_fault(error: Exception) -> str | None:
    """The name of the Brian2 object that an error arose in, if Brian2 noted it."""
    return getattr(error, "_brian_objname", None)
