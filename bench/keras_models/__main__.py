"""Exports Keras's layers and applications once, and checks Sluice against them at any time.

`export` needs TensorFlow, and leaves alone the cases that the folder has. `check` needs only NumPy,
and exits with 1 if any case differs.
"""

import argparse
import sys
from pathlib import Path

from .check import check_all


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.keras_models", description=__doc__)
    parser.add_argument("action", choices=["export", "check"])
    parser.add_argument("--folder", type=Path, default=Path("build/bench/keras"))
    parser.add_argument("--sluice", type=Path, default=Path("build/bin/sluice"))
    parser.add_argument("--only", default="", metavar="REGEX", help="of the cases' names")
    options = parser.parse_args()
    if options.action == "check":
        return 0 if check_all(options.sluice, options.folder, options.only) else 1
    from .export import export_all  # TensorFlow takes seconds to load.

    return 0 if export_all(options.folder, options.only) else 1


if __name__ == "__main__":
    sys.exit(main())
