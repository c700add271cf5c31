"""Starts, pools and terminates the subprocess that runs the Spark driver (driver.py).

With a separate process, cancellation terminates Spark immediately, a JVM that runs out of memory cannot affect later
jobs, and Spark's log stays out of the user's terminal. Startup takes seconds, so an idle process is kept for reuse.
"""

import atexit
import pickle
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass

from posbasket.core.baskets import Baskets
from posbasket.mining.budget import Budget
from posbasket.mining.job import Int32Array

IDLE_TIMEOUT_SECONDS = 60  # after this, the process is closed to free its memory and a cluster's cores
OVERFLOW_MARKER = "posbasket-too-many-itemsets"  # the error message with which the driver stops at the result limit


@dataclass(frozen=True, eq=False)
class SparkRequest:
    baskets: Baskets  # each has at least two items. Items are ranks, so a cluster never receives a product name.
    singleton_tree: Int32Array
    min_count: int
    max_size: int
    budget: Budget


class DriverProcess:
    """One subprocess running driver.py. A job calls `acquire`, has exclusive use, then calls `release` or `close`."""

    _idle_timers: dict[DriverProcess, threading.Timer] = {}  # noqa: RUF012 - the pool is shared by all instances

    def __init__(self, master: str, megabytes: int) -> None:
        self._settings = master, megabytes
        self._log_file = tempfile.TemporaryFile()  # noqa: SIM115 - closed together with the process
        # -P: a file in the working directory must not shadow a module.
        command = [sys.executable, "-P", "-m", "posbasket.mining.spark.driver", master, str(megabytes)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log_file)

    @classmethod
    def acquire(cls, master: str, megabytes: int) -> DriverProcess:
        """Return a live idle process with this `master` and `megabytes`, or start one. Closes mismatched idle ones."""
        for driver in list(cls._idle_timers):
            if driver._remove_from_pool():
                if driver._settings == (master, megabytes) and driver._process.poll() is None:
                    return driver
                driver.close()
        return cls(master, megabytes)

    @classmethod
    def close_idle_processes(cls) -> None:
        for driver in list(cls._idle_timers):
            if driver._remove_from_pool():
                driver.close()

    def send_request(self, request: SparkRequest) -> Int32Array | str:
        """Block until the driver responds. Return the itemset tree, or on failure the driver's log and error text."""
        assert self._process.stdin
        assert self._process.stdout
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            response: Int32Array | str = pickle.load(self._process.stdout)
        except OSError, EOFError:
            response = ""
        if not isinstance(response, str):
            return response
        self._log_file.seek(0)  # if the JVM itself fails, only the log has the cause
        return f"{self._log_file.read().decode(errors='replace')}\n{response}"

    def release(self) -> None:
        """Return the process to the idle pool, for at most IDLE_TIMEOUT_SECONDS."""
        timer = self._idle_timers[self] = threading.Timer(IDLE_TIMEOUT_SECONDS, self.close_idle_processes)
        timer.daemon = True
        timer.start()

    def close(self) -> None:
        """Kill the process. The JVM exits and deletes its temporary files once it finds its standard input closed."""
        self._process.kill()
        self._log_file.close()
        with suppress(OSError), self._process:  # closes the pipes, which may contain a partially written request
            pass

    def _remove_from_pool(self) -> bool:
        """Take the process out of the idle pool. Return False if another thread already has."""
        timer = self._idle_timers.pop(self, None)
        if timer:
            timer.cancel()
        return bool(timer)


atexit.register(DriverProcess.close_idle_processes)
