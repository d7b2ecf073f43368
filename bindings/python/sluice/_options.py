"""The options that a session and a placement share."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from sluice import _native
from sluice._arrays import Path


class Options(TypedDict, total=False):
    """The keyword arguments of `Session`, `load` and `place`."""

    threads: int
    """The most that work on one run. By default, one for each core that the process may use."""
    cpu_devices: int
    """Divides the cores and the threads among cpu:0, cpu:1 and so on. By default there is one."""
    gpu_devices: int
    """Adds gpu:0 and so on, which the placer prefers to the CPUs. By default there is none."""
    strategy: Literal["simple", "balanced"]
    """The first device that will do for each node, or the shortest predicted step."""
    soft_placement: bool
    """Puts a node elsewhere if the device that it asks for does not exist or cannot run it."""
    clear_devices: bool
    """Ignores the devices that nodes ask for."""
    log_placement: bool
    """Prints each node's device when a run is first placed."""
    optimize: bool
    """On by default: rewrites each run's graph to be faster. Floats may then round differently."""
    readable_paths: Sequence[Path]
    """The files and folders that the graph may read, besides a SavedModel's assets."""
    logdir: Path
    """The one folder that the graph may write to: its summaries go there."""
    memory_limit: int
    """The most bytes of tensors, variables among them. A run that needs more fails."""
    timeout: float
    """In seconds. A run that takes longer fails."""
    threads_share_queues: bool
    """Lets a run wait for another thread's run to fill or empty a queue."""


def to_native(options: Options) -> _native.Options:
    """Refuses what is no option."""
    native = _native.Options()
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(
                f"there is no option {name!r}; there are {', '.join(Options.__annotations__)}"
            )
        if name == "strategy" and value not in ("simple", "balanced"):
            raise ValueError(f"the strategy is {value!r}, but must be 'simple' or 'balanced'")
        setattr(native, name, value)
    return native
