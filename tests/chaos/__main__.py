"""The long chaos run: python -m tests.chaos [--faults N] [--seed N] [--dir D]"""

import argparse
import random
import tempfile
from pathlib import Path

from tests.chaos.faults import chaos

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--faults", type=int, default=500)
parser.add_argument("--seed", type=int, default=random.randrange(1_000_000))
parser.add_argument("--dir", type=Path, help="for the sandbox and its logs; a new temporary one by default")
arguments = parser.parse_args()
directory = arguments.dir or Path(tempfile.mkdtemp(prefix="gridwire-chaos-"))
print(f"Seed {arguments.seed}, logs in {directory / 'logs'}", flush=True)
with chaos(directory, arguments.seed) as run:
    try:
        for _ in range(arguments.faults):
            run.run()
    finally:
        counts = ", ".join(f"{count} {fault}" for fault, count in run.survived.most_common())
        print(f"Every invariant held after {run.survived.total()} of {arguments.faults} faults: {counts}")
