"""Calling a user's Gymnasium environment, so that a seed fixes what it does and its failures are named."""

import pkgutil
import random
import sys
import sysconfig
import threading
import traceback
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, find_highest_version, get_env_id, parse_env_id
from numpy.random import mtrand

from tegmentum.errors import InputError, TegmentumError
from tegmentum.tasks.senses import MASK

_PACKAGE = str(Path(__file__).parents[1])
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_ONE_THREAD = threading.RLock()  # the global generators are shared by the threads of a Dask worker
_true_files: dict[str, str] = {}
"""The script that code came from, by the stand-in for a file's name that cloudpickle gave that code."""


def find(name: str) -> EnvSpec:
    """The registration that `gymnasium.make` would use for ``ID`` or ``MODULE:ID``."""
    module, _, env_id = name.rpartition(":")
    with failures_named(f"cannot make the environment {name!r}", InputError):
        if module:
            import_module(module)
        namespace, stem, version = parse_env_id(env_id)
        if version is None:
            env_id = get_env_id(namespace, stem, find_highest_version(namespace, stem))
        try:
            return gymnasium.spec(env_id)
        except gymnasium.error.Error as error:
            raise InputError(f"{error} If a module registers it, write MODULE:{env_id}") from None


def packed(name: str) -> bytes:
    """An environment's registration for another process, with its class if a script defines that."""
    spec = find(name)
    with failures_named(f"cannot send the environment {name!r} to another process", InputError):
        if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
            spec = replace(spec, entry_point=pkgutil.resolve_name(spec.entry_point))
        return cloudpickle.dumps((spec, getattr(sys.modules["__main__"], "__file__", "the notebook")))


def register_packed(name: str, registration: bytes) -> None:
    with failures_named(f"cannot make the environment {name!r}", InputError):
        spec, _true_files["<dynamic-code>"] = cloudpickle.loads(registration)
    gymnasium.registry[spec.id] = spec


@contextmanager
def failures_named(what: str, kind: type[TegmentumError] = TegmentumError) -> Iterator[None]:
    """Turn whatever a user's code raises, `sys.exit` included, into a message with its file and line."""
    try:
        yield
    except InputError as error:
        raise kind(f"{what}: {error}") from error
    except (Exception, SystemExit) as error:
        problem = f"{type(error).__name__}: {error}"
        if isinstance(error, SystemExit):
            problem = f"it called sys.exit({error.code!r})"
        raise kind(f"{what}: {problem}{_where(error)}") from error


def _where(error: BaseException) -> str:
    """The innermost line of the user's own code or, if there is none, of a library."""
    chain = filter(None, (error.__context__, error))  # Gymnasium raises a constructor's errors anew
    frames = [frame for each in chain for frame in traceback.extract_tb(each.__traceback__)]
    frames = [frame for frame in frames if not frame.filename.startswith((_PACKAGE, "<frozen"))]
    own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
    if not own and (isinstance(error, ImportError) or not frames):
        return ""
    frame = (own or frames)[-1]
    return f" ({_true_files.get(frame.filename, frame.filename)}, line {frame.lineno})"


class Chance:
    """Seeded stand-ins for the randomness that the seed of `reset` does not reach.

    That is the global generators of Python and NumPy, and every NumPy generator that is made without a seed.
    """

    def __init__(self, seed: int) -> None:
        self._entropy = random.Random(seed)
        self._python = random.Random(self._entropy.getrandbits(64)).getstate()
        self._numpy = np.random.MT19937(self._entropy.getrandbits(64))

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Use the stand-ins within the block, and leave the caller's generators as they were."""
        seeding: Any = import_module("numpy.random.bit_generator")  # its `randbits` seeds the unseeded
        with _ONE_THREAD:
            python, numpy, entropy = random.getstate(), np.random.get_state(legacy=False), seeding.randbits
            generator = mtrand.get_bit_generator()
            random.setstate(self._python)
            mtrand.set_bit_generator(self._numpy)
            seeding.randbits = self._entropy.getrandbits
            try:
                yield
            finally:
                self._python, seeding.randbits = random.getstate(), entropy
                random.setstate(python)
                mtrand.set_bit_generator(generator)
                np.random.set_state(numpy)


class Environment:
    """One copy of an environment. It is built from `map_seed`, and then draws from `seed`."""

    def __init__(self, name: str, spec: EnvSpec, kwargs: Mapping[str, Any], map_seed: int, seed: int) -> None:
        self._name, self._chance = name, Chance(seed)
        with failures_named(f"cannot make the environment {name!r}", InputError), Chance(map_seed).in_place():
            self.env = _make(spec, kwargs)
        self._action_masks: Callable[[], Any] | None = None
        with suppress(AttributeError):  # Stable-Baselines3 asks the environment for it, or any wrapper
            self._action_masks = self.env.get_wrapper_attr("action_masks")
        self._close = weakref.finalize(self, self.env.close)
        with self.calling("seed"):
            if callable(seed_own_generator := getattr(self.env.unwrapped, "seed", None)):
                seed_own_generator(seed)

    @contextmanager
    def calling(self, method: str) -> Iterator[None]:
        with failures_named(f"the environment {self._name!r} failed in {method}"), self._chance.in_place():
            yield

    def reset(self, seed: int) -> tuple[Any, ...]:
        return _unpacked(self.env.reset(seed=seed), "observation", "info")

    def step(self, action: int) -> tuple[Any, ...]:
        return _unpacked(self.env.step(action), "observation", "reward", "terminated", "truncated", "info")

    def mask(self, observation: Any, info: Mapping[str, Any]) -> list[bool] | None:
        """Whether each action is allowed now, if the environment says."""
        mask = info.get(MASK)
        if mask is None and isinstance(observation, Mapping):
            mask = observation.get(MASK)
        if mask is None and self._action_masks:
            mask = self._action_masks()
        return None if mask is None else np.asarray(mask, bool).ravel().tolist()

    def close(self) -> None:
        with self.calling("close"):
            self._close()


def _make(spec: EnvSpec, kwargs: Mapping[str, Any]) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*doesn't include `render_modes`")  # as for NeuroGym
        # The checker fails on some faults before they can be named.
        return gymnasium.make(spec, **{"disable_env_checker": True, **kwargs})


def _unpacked(result: Any, *names: str) -> tuple[Any, ...]:
    if not isinstance(result, tuple | list) or len(result) != len(names):
        raise InputError(f"it must return ({', '.join(names)}), as Gymnasium does, not {result!r:.200}")
    *values, info = result
    return *values, info if isinstance(info, Mapping) else {}
