"""Till link latency on loopback, from a client in another process: when idle, during an import and during analysis.

    POSBASKET_DATA=... python -m tests.benchmarks.bench_till_link

The import runs in the link's own process, as it does in the window. That is the harder case: they share the GIL.
"""

import json
import multiprocessing
import os
import tempfile
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

import numpy as np

from posbasket import Shop
from posbasket.till_link import TillLink, generate_token
from tests.insights.suggestions.real_shops import EXPORTS

DATA_DIRECTORY = Path(os.environ["POSBASKET_DATA"])
REQUEST_INTERVAL_SECONDS = 0.005  # between a response and the next request


def run_client(pipe, port, token, carts):
    """Send requests between each "start" and "stop" on `pipe`, one connection each, and reply with the latencies."""
    bodies = cycle([json.dumps({"cart": cart}) for cart in carts])
    pipe.send("ready")
    with suppress(EOFError):
        while pipe.recv():
            latencies = []
            while not pipe.poll(REQUEST_INTERVAL_SECONDS):
                start = time.perf_counter()
                with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
                    connection.request("POST", "/suggest", next(bodies), {"Authorization": f"Bearer {token}"})
                    assert len(json.load(connection.getresponse())["suggestions"]) == 3
                latencies.append(time.perf_counter() - start)
            pipe.recv()
            pipe.send(latencies)


def print_latencies_during(pipe, title, workload):
    pipe.send("start")
    workload()
    pipe.send("stop")
    latencies_ms = 1000 * np.array(pipe.recv())
    median, p99, maximum = np.percentile(latencies_ms, [50, 99, 100])
    print(
        f"  {title:34} {len(latencies_ms):4} requests:"
        f" median {median:.1f} ms, 99% {p99:.1f} ms, slowest {maximum:.0f} ms"
    )


def benchmark_shop(name, directory):
    token = generate_token()
    link = TillLink(0, token)
    with Shop.open(directory / "shop.posbasket") as shop:
        shop.import_files([DATA_DIRECTORY / EXPORTS[name]])
        link.set_suggester(shop.get_suggester(), 0.6)
        baskets = shop.get_sales().baskets
    carts = [baskets[index][:500] for index in np.random.default_rng(0).integers(len(baskets), size=1000)]
    link.start()
    context = multiprocessing.get_context("spawn")
    pipe, client_pipe = context.Pipe()
    process = context.Process(target=run_client, args=(client_pipe, link.port, token, carts), daemon=True)
    process.start()
    client_pipe.close()
    pipe.recv()

    def import_large_exports():
        for number in range(3):
            with Shop.open(directory / f"{number}.posbasket") as other_shop:
                other_shop.import_files([DATA_DIRECTORY / EXPORTS["online-retail"]])

    def run_analysis():
        with Shop.open(directory / "0.posbasket") as other_shop:
            other_shop.get_ideas()
            other_shop.get_suggester()

    print(f"{name} (targets: 5 ms at the median, 50 ms at 99% during an import)")
    print_latencies_during(pipe, "At rest", lambda: time.sleep(3))
    print_latencies_during(pipe, "Three imports of 541,909 rows", import_large_exports)
    print_latencies_during(pipe, "Their pairings, ideas and model", run_analysis)
    pipe.close()
    process.join()
    link.stop()


if __name__ == "__main__":
    for shop_name in ("bread-basket", "online-retail"):
        with tempfile.TemporaryDirectory() as directory:
            benchmark_shop(shop_name, Path(directory))
