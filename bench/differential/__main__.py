"""Compares Sluice with TensorFlow on seeded random cases. Exits with 1 if any differs.

A case follows from the seed, its generator's name and its number alone, so --only draws it again.
"""

import argparse
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from . import families
from .compare import acceptances, differences
from .draw import Draw
from .oracle import Case, Generator, Refusal, build


def generators() -> Iterator[tuple[str, Generator]]:
    for family in pkgutil.iter_modules(families.__path__):
        module = importlib.import_module(f"{families.__name__}.{family.name}")
        for name, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__ and not name.startswith("_"):
                yield f"{family.name}.{name}", function


def draw_cases(name: str, generator: Generator, count: int, seed: int) -> Iterator[Case | Refusal]:
    """Leaves out those that TensorFlow cannot judge."""
    for number in range(count):
        draw = Draw([seed, zlib.crc32(name.encode()), number])
        if case := build(f"{name}.{number}", generator, draw):
            yield case


def ops_of_build(sluice: Path) -> set[str]:
    page = subprocess.check_output([sluice, "ops", "--markdown"], text=True)
    return set(re.findall(r"^\| ([A-Z]\w*) \|", page, re.MULTILINE))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.differential", description=__doc__)
    parser.add_argument("--sluice", type=Path, default=Path("build/bin/sluice"))
    parser.add_argument("--cases", type=int, default=100, help="for each generator")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", metavar="REGEX", help="of FAMILY.GENERATOR")
    options = parser.parse_args()

    totals: Counter[str] = Counter()
    compared_ops: set[str] = set()
    for name, generator in generators():
        if not re.search(options.only, name):
            continue
        drawn = list(draw_cases(name, generator, options.cases, options.seed))
        cases = [case for case in drawn if isinstance(case, Case)]
        refusals = [case for case in drawn if isinstance(case, Refusal)]
        problems = [*differences(options.sluice, cases), *acceptances(options.sluice, refusals)]
        counts = {
            "compared": len(cases),
            "with gradients": sum(bool(case.wrt) for case in cases),
            "with bad arguments": len(refusals),
            "skipped": options.cases - len(drawn),
            "differ": len(problems),
        }
        totals.update(counts)
        compared_ops.update(*(case.ops for case in cases))
        print(f"{name}:", ", ".join(f"{n} {what}" for what, n in counts.items()), flush=True)
        for problem in problems:
            print(f"  {problem}", flush=True)
    if not options.only:
        print("in no case:", *sorted(ops_of_build(options.sluice) - compared_ops))
    print("in all:", ", ".join(f"{n} {what}" for what, n in totals.items()))
    return 0 if totals["compared"] > 0 and totals["differ"] == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
