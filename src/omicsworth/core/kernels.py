"""How the Numba kernels are compiled: once per processor type, however many jobs ask at the same moment."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba import extending

from omicsworth.core.cache import cache_folder
from omicsworth.core.seeds import derive_seed

# Numba makes its settings and several options at run time, so its type hints lack them.
_config: Any = numba.config
_njit: Any = numba.njit
_overload_method: Any = extending.overload_method
Function = TypeVar("Function", bound=Callable[..., Any])
Kind = TypeVar("Kind", bound=type)
_method_names: set[str] = set()


def kernel(function: Function) -> Function:
    """Compiled code that releases the GIL. Division by zero gives inf rather than an error, so loops vectorise."""
    return _cached(function, fastmath=False)


def summing_kernel(function: Function) -> Function:
    """A kernel without NaNs whose sums and maxima may be reordered, which lets them use vector instructions."""
    return _cached(function, fastmath={"reassoc", "nsz", "nnan"})


def step(function: Function) -> Function:
    """A named step of a kernel. It allocates nothing, so Numba need not count references to its arrays."""
    return cast(Function, _njit(error_model="numpy", _nrt=False, forceinline=True, no_cfunc_wrapper=True)(function))


def allocating_step(function: Function) -> Function:
    """A named step that makes arrays. It is compiled, and kept, only as a part of the kernels that call it."""
    return cast(Function, _njit(error_model="numpy", no_cfunc_wrapper=True)(function))


def generic_kernel(function: Function) -> Function:
    """A kernel written once for several losses or split rules. Its first argument is one, with `compiled_methods`.

    It is compiled apart for each class of that argument, so a job pays only for the class that it uses.
    """

    @cache
    def kernel_for(kind: type) -> Function:
        return _cached(function, fastmath=False, kinds=(kind,))

    @wraps(function)
    def call(first: Any, *others: Any) -> Any:
        kind: type = type(first)
        return kernel_for(kind)(first, *others)

    return cast(Function, call)


def compiled_methods(kind: Kind) -> Kind:
    """Let kernels call those methods of a named tuple that are themselves kernels or steps."""
    for name, method in vars(kind).items():
        if hasattr(method, "py_func") and name not in _method_names:
            _method_names.add(name)
            _look_up_by_class(name, method)
    return kind


def _look_up_by_class(name: str, example: Any) -> None:
    """Numba has one method of each name for all named tuples. They share the parameters and options of `example`."""

    @wraps(example.py_func)
    def implementation(self: Any, *_arguments: Any) -> Any:
        return getattr(self.instance_class, name).py_func

    shared = ("error_model", "_nrt", "forceinline")
    options = {option: value for option, value in example.targetoptions.items() if option in shared}
    # Python never calls this copy of the method, so compiling a way in for it would be a waste.
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    _overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=options)(implementation)


@cache
def _processor() -> str:
    return f"{binding.get_host_cpu_name()} {binding.get_host_cpu_features().flatten()} {_config.CPU_NAME}"


def _folder_for(function: Callable[..., Any], kinds: tuple[type, ...]) -> Path:
    """Numba notices only changes to a kernel's own file, so the name also covers the files that its steps are in."""
    steps = [value.py_func for value in function.__globals__.values() if hasattr(value, "py_func")]
    files = {Path(inspect.getfile(code)) for code in (function, *steps, *kinds)}
    files |= {Path(__file__), Path(__file__).with_name("instructions.py")}
    stamps = sorted(f"{file} {file.stat().st_mtime_ns}" for file in files)
    return cache_folder() / "kernels" / f"{derive_seed(_processor(), numba.__version__, *stamps):x}"


def _cached(function: Function, fastmath: bool | set[str], kinds: tuple[type, ...] = ()) -> Function:
    folder = _folder_for(function, kinds)
    usual = _config.CACHE_DIR
    _config.CACHE_DIR = str(folder)
    try:
        dispatcher = _njit(cache=True, nogil=True, error_model="numpy", fastmath=fastmath)(function)
    finally:
        _config.CACHE_DIR = usual
    load_or_compile = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        done = folder / f"{function.__name__}-{derive_seed(str(signature)):x}.done"
        if done.exists():
            return load_or_compile(signature)
        from filelock import FileLock

        # Numba's own lock comes first, as it does when one kernel calls another, or two threads could deadlock.
        with numba.core.compiler_lock.global_compiler_lock, FileLock(folder / f"{function.__name__}.lock"):
            compiled = load_or_compile(signature)
            done.touch()
        return compiled

    dispatcher.compile = compile_once
    return cast(Function, dispatcher)
