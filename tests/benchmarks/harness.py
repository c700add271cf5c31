"""Timing and case selection, shared by the benchmarks."""

import os
import sys
import tempfile
import time
from pathlib import Path

PEER_PYTHON = os.environ.get("POSBASKET_PEERS", sys.executable)  # the interpreter that has the competing libraries


def time_call(function, *arguments):
    """Return the elapsed seconds of `function(*arguments)`, and its result."""
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def measure_seconds(function, *arguments):
    """Return the elapsed seconds of `function(*arguments)`, including the deallocation of its result."""
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def run_cases(cases):
    """Run the `cases` that the command line names, or all. Each function receives a new temporary directory."""
    for name in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory() as directory:
            cases[name](Path(directory))
