"""Runs all benchmarks, or the named ones, sequentially. Each prints its measurements with their peers or targets.

POSBASKET_DATA=... POSBASKET_PEERS=.../python python -m tests.benchmarks [NAME...]
"""

import subprocess
import sys
from pathlib import Path

all_names = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
failed_names = []
for name in sys.argv[1:] or all_names:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"tests.benchmarks.bench_{name}"], check=False).returncode:
        failed_names.append(name)
sys.exit(f"These benchmarks exited with a non-zero status: {', '.join(failed_names)}" if failed_names else 0)
