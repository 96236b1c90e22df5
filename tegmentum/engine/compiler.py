"""Compile a blueprint once, and keep the binary in the user's cache."""

import hashlib
import os
import pickle
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from tegmentum.engine.blueprint import Blueprint
from tegmentum.errors import InputError, TegmentumError, WriteError

# Without contraction or fast maths, every instruction set gives the same bits.
FLAGS = "-std=c++17 -O3 -ffp-contract=off -fno-trapping-math -fno-math-errno -freciprocal-math -w".split()  # noqa: SIM905
NATIVE = "-march=native" if platform.machine().lower() in ("x86_64", "amd64") else "-mcpu=native"
_LONGEST_WAIT = 300  # seconds for another run's compilation; a network disk may never release its lock
_NO_COMPILER = (
    "Tegmentum needs a C++ compiler and found none{}. Install g++ (Debian and Ubuntu: `apt install g++`; "
    "macOS: `xcode-select --install`), or get one with pip: `pip install ziglang`."
)


def compiler() -> list[str]:
    """The command in ``CXX``, else the system's compiler, else the one from the ``compiler`` extra."""
    if chosen := shlex.split(os.environ.get("CXX", "")):
        if not shutil.which(chosen[0]):
            raise TegmentumError(_NO_COMPILER.format(f" at CXX={chosen[0]}"))
        return chosen
    for name in ("g++", "clang++", "c++"):
        if shutil.which(name):
            return [name]
    if find_spec("ziglang"):
        return [sys.executable, "-m", "ziglang", "c++"]
    raise TegmentumError(_NO_COMPILER.format(""))


def _run(command: list[str], failure: str, folder: Path | None = None, given: bytes = b"") -> bytes:
    """A command's output. If it fails, its complaint goes in the braces of `failure`."""
    # The generator must import what this process does, wherever it is run.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(p).absolute()) for p in sys.path)}
    done = subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True, check=False)
    if done.returncode:
        raise TegmentumError(failure.format(done.stderr.decode(errors="replace").strip()[-2000:]))
    return done.stdout


@cache
def _toolchain(*program: str) -> tuple[list[str], bytes]:
    """The command that compiles, and all else besides a blueprint that shapes a binary."""
    command = [*program, *FLAGS, NATIVE]
    # The macros name the compiler's version and the CPU.
    macros = _run([*command, "-dM", "-E", "-x", "c++", os.devnull], _NO_COMPILER.format(" that works ({})"))
    if b"__clang__" not in macros:
        command.append("-fno-thread-jumps")  # or a clip of a modulator keeps GCC from vectorising
    here = Path(__file__).parent
    sources = [path.read_bytes() for path in sorted([*here.glob("*.py"), *here.glob("templates/*")])]
    return command, b"".join([os.fsencode(shlex.join(command)), macros, version("brian2").encode(), *sources])


def _checksum(folder: Path) -> bytes:
    contents = ((folder / name).read_bytes() for name in ("main", "manifest.json"))
    return hashlib.sha256(b"".join(contents)).hexdigest().encode()


def _usable(folder: Path) -> bool:
    """Whether a cache entry is as it was built. A crash or a cluster's clean-up may have left only a part."""
    try:
        return (folder / "checksum").read_bytes() == _checksum(folder) and os.access(folder / "main", os.X_OK)
    except OSError:
        return False


def compiled(blueprint: Blueprint) -> Path:
    """The folder that holds a blueprint's ``main`` and ``manifest.json``."""
    command, toolchain = _toolchain(*compiler())
    root = Path(os.environ.get("TEGMENTUM_CACHE") or user_cache_path("tegmentum")).absolute()
    folder = root / hashlib.sha256(toolchain + blueprint.key().encode()).hexdigest()[:24]
    if _usable(folder):
        return folder
    try:
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root) as scratch, _taking_turns(folder):
            if not _usable(folder):  # another run may have built it while this one waited
                _build(blueprint, command, Path(scratch) / "build")
                _move_in(Path(scratch) / "build", folder)
    except OSError as error:
        raise WriteError(
            f"cannot keep the compiled circuit in {root}: {error.strerror or error}. "
            "Set TEGMENTUM_CACHE to a folder that you can write to"
        ) from None
    return folder


@contextmanager
def _taking_turns(folder: Path) -> Iterator[None]:
    """Let runs that start together share a compilation. On a disk without locks, each makes its own."""
    from filelock import FileLock  # a warm start does without

    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):
            held.enter_context(FileLock(folder.with_suffix(".lock"), timeout=_LONGEST_WAIT))
        yield


def _build(blueprint: Blueprint, command: list[str], work: Path) -> None:
    work.mkdir()
    generator = [sys.executable, "-m", f"{__package__}.codegen"]
    _run(generator, "generating code failed:\n{}", work, pickle.dumps(blueprint))
    if (refusal := work / "refusal.txt").exists():
        raise InputError(refusal.read_text("utf-8"))
    _run([*command, "main.cpp", "-o", "main"], "compiling failed:\n{}", work)
    (work / "checksum").write_bytes(_checksum(work))


def _move_in(work: Path, folder: Path) -> None:
    """Make a build the cache's entry in one step, unless another run has been quicker."""
    if folder.exists() and not _usable(folder):
        with suppress(FileNotFoundError):
            folder.rename(work.with_name("damaged"))
    try:
        work.rename(folder)
    except OSError:
        if not _usable(folder):
            raise
