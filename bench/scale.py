"""Prints how the time and memory of `sluice run` grow with a graph's nodes, and with its steps."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from .measure import Measured, run_and_measure

FLOAT = "attr { key: 'T' value { type: DT_FLOAT } }"


def node(name: str, op: str, *inputs: str, attrs: str = FLOAT) -> str:
    edges = " ".join(f"input: '{source}'" for source in inputs)
    return f"node {{ name: '{name}' op: '{op}' {edges} {attrs} }}\n"


def attr(name: str, value: str) -> str:
    return f" attr {{ key: '{name}' value {{ {value} }} }}"


def chain(size: int) -> Iterator[str]:
    for i in range(size):
        yield node(f"n{i}", "Sin", f"n{i - 1}" if i else "x")
    yield node("y", "Identity", f"n{size - 1}")


def fan(size: int) -> Iterator[str]:
    for i in range(size):
        yield node(f"n{i}", "Sin", "x")
    yield node("y", "AddN", *(f"n{i}" for i in range(size)), attrs=FLOAT + attr("N", f"i: {size}"))


def nested_loops(size: int) -> Iterator[str]:
    """Each loop is the body of the one before, and goes round once."""
    depth = size // 10
    for i in range(depth):
        own, outer = f"l{i}/", f"l{i - 1}/"
        frame = FLOAT + attr("frame_name", f"s: 'l{i}'")
        yield node(own + "enter", "Enter", outer + "value" if i else "x", attrs=frame)
        constant = frame + attr("is_constant", "b: true")
        yield node(own + "start", "Enter", outer + "value" if i else "x", attrs=constant)
        two = FLOAT + attr("N", "i: 2")
        yield node(own + "merge", "Merge", own + "enter", own + "next", attrs=two)
        yield node(own + "first", "Equal", own + "merge", own + "start")
        yield node(own + "cond", "LoopCond", own + "first", attrs="")
        yield node(own + "switch", "Switch", own + "merge", own + "cond")
        yield node(own + "value", "Identity", own + "switch:1")
        inner = f"l{i + 1}/exit" if i + 1 < depth else own + "value"
        yield node(own + "more", "Add", inner, own + "start")
        yield node(own + "next", "NextIteration", own + "more")
        yield node(own + "exit", "Exit", own + "switch")
    yield node("y", "Identity", "l0/exit")


def run(program: Path, nodes: Iterator[str], *flags: str, is_fed: bool = False) -> Measured:
    """The nodes start from x, which is a constant unless it is fed."""
    dtype = attr("dtype", "type: DT_FLOAT")
    one = attr("value", "tensor { dtype: DT_FLOAT float_val: 1 }")
    x = node("x", "Placeholder", attrs=dtype) if is_fed else node("x", "Const", attrs=dtype + one)
    with tempfile.TemporaryDirectory() as scratch:
        text, binary = Path(scratch, "graph.pbtxt"), Path(scratch, "graph.pb")
        with text.open("w") as file:
            file.write(x + node("one", "Const", attrs=dtype + one))
            file.writelines(nodes)
        subprocess.check_call([program, "convert", text, binary])
        if is_fed:
            feed = Path(scratch, "one.npy")
            write_feed: list[str | Path] = [program, "run", binary, "--fetch", f"one={feed}"]
            subprocess.check_call(write_feed, stdout=subprocess.DEVNULL)
            flags += ("--feed", f"x={feed}")
        return run_and_measure([program, "run", binary, "--fetch", "y", *flags])


def report(name: str, measure: Callable[[int], Measured]) -> None:
    small, large = measure(100_000), measure(1_000_000)
    seconds = f"{small.seconds:.2f} | {large.seconds:.1f} | {large.seconds / small.seconds:.1f}x"
    memory = f"{small.peak_mb:.0f} | {large.peak_mb:.0f} | {large.peak_mb / small.peak_mb:.1f}x"
    print(f"| {name} | {seconds} | {memory} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/bin/sluice"))
    program = parser.parse_args().program
    print("| | seconds, 100,000 | 1,000,000 | growth | peak MB, 100,000 | 1,000,000 | growth |")
    print("|---" * 7 + "|")
    report("nodes of a chain", lambda size: run(program, chain(size)))
    report("nodes of a fed chain", lambda size: run(program, chain(size), is_fed=True))
    report("nodes of a fan", lambda size: run(program, fan(size)))
    report("nodes of nested loops", lambda size: run(program, nested_loops(size)))
    steps = ["--no-optimize", "--target", "y", "--steps"]
    report("steps of 3 loops", lambda size: run(program, nested_loops(30), *steps, str(size)))


if __name__ == "__main__":
    main()
