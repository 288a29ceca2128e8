"""Every pair of options, with further seeds, and with each value of a choice as an option.

python -m benchmarks.pairs [SEED...]
"""

import sys
import tempfile
from pathlib import Path

from tests.pairs.checking import faults
from tests.pairs.covering import Array
from tests.pairs.running import Runner
from tests.pairs.values import QUESTIONS

BY_VALUE = ("group", "model", "method", "notion", "favourable")


def main(seeds: list[int]) -> int:
    """Print what is wrong in each array, and return the exit status."""
    status = 0
    for seed in seeds:
        for name, question in QUESTIONS.items():
            array = Array(question, seed, BY_VALUE)
            with tempfile.TemporaryDirectory() as folder:
                found = faults(array, Runner(Path(folder)))
            print(f"seed {seed}, {name}: {len(array.pairs):,} pairs, {len(found)} faults")
            for fault in found:
                print(fault, end="\n\n")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main([int(seed) for seed in sys.argv[1:]] or [1]))
