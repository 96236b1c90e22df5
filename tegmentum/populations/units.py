"""The units of parameters, read without importing Brian2, which is slow to load."""

import re
import unicodedata
from functools import cache
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

_PREFIXES = {"f": -15, "p": -12, "n": -9, "u": -6, "μ": -6, "m": -3, "c": -2, "": 0, "k": 3, "M": 6, "G": 9}
# Each SI unit as Brian2 names it, with the spellings that take a prefix and their power of ten.
_BASES = {
    "second": {"s": 0, "second": 0},
    "hertz": {"Hz": 0, "hertz": 0},
    "volt": {"V": 0, "volt": 0},
    "amp": {"A": 0, "amp": 0},
    "siemens": {"S": 0, "siemens": 0},
    "farad": {"F": 0, "farad": 0},
    "ohm": {"Ω": 0, "ohm": 0},
    "coulomb": {"C": 0, "coulomb": 0},
    "meter": {"m": 0, "meter": 0, "metre": 0},
    "mmolar": {"M": 3, "molar": 3},
    "mole": {"mol": 0, "mole": 0},
    "kelvin": {"K": 0, "kelvin": 0},
}
_SIMPLE = {"1": (0, "1"), "count": (0, "1")} | {
    prefix + spelling: (shift + power, name)
    for prefix, shift in _PREFIXES.items()
    for name, spellings in _BASES.items()
    for spelling, power in spellings.items()
}
_TERM = re.compile(r"([*/]) *([^\W\d]+|1)(?:(?:\*\*|\^)?([2-4]))? *")


class SI(NamedTuple):
    """A unit as a multiple of the SI unit that Brian2's equations call `name`."""

    factor: float
    name: str


@cache
def in_si(unit: str) -> SI:
    """Read a unit such as ``nA``, ``µM`` or ``mS/cm2``. Raises ValueError if it is none."""
    text = "*" + unicodedata.normalize("NFKC", unit)  # which gives µ, Ω and ² one spelling each
    terms = _TERM.findall(text)
    if _TERM.sub("", text) or any(symbol not in _SIMPLE for _, symbol, _ in terms):
        raise ValueError(f"{unit!r} is not a unit; write one as in 1, count, ms, Hz, nA, uM or mS/cm2")
    exponent, name = 0, ""
    for operator, symbol, power in terms:
        tens, base = _SIMPLE[symbol]
        exponent += tens * int(power or 1) * (1 if operator == "*" else -1)
        name += operator + base + (f"**{power}" if power else "")
    return SI(float(f"1e{exponent}"), name[1:])


def _known(unit: str) -> str:
    in_si(unit)
    return unit


Unit = Annotated[str, AfterValidator(_known)]
