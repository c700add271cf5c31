"""The Spark driver program. process.py starts it, and exchanges pickled requests and responses over stdin and stdout.

Baskets and itemsets are transferred as a few long strings of numbers, which Spark splits and joins. Transferring them
row by row would take Python longer than the mining takes Spark.
"""

import os
import pickle
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from queue import SimpleQueue
from threading import Thread

import numpy as np
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

from posbasket.core.baskets import Baskets
from posbasket.mining.job import Int32Array
from posbasket.mining.spark.process import OVERFLOW_MARKER, SparkRequest

BASKETS_PER_STRING = 4096
ITEMSETS_PER_STRING = 16_384
ENTRIES_PER_TASK = 500_000  # each task keeps the FP-tree of its partition of the items in memory
STACK_SIZE_OPTION = "-Xss32m"  # Spark traverses its trees recursively, to the depth of the longest basket
MIN_MEGABYTES = 512  # Spark does not start with less


def start_session(master: str, megabytes: int) -> SparkSession:
    """Return the session for the master URL `master`, creating it with `megabytes` of driver memory if necessary."""
    settings = {
        "spark.driver.memory": f"{max(megabytes, MIN_MEGABYTES)}m",
        "spark.driver.defaultJavaOptions": STACK_SIZE_OPTION,
        "spark.executor.defaultJavaOptions": STACK_SIZE_OPTION,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    }
    if master.startswith("local"):  # listen on the loopback interface only
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        # Java's default garbage collector takes over a third of the run time, and thrashes on a nearly full heap.
        settings["spark.driver.defaultJavaOptions"] += " -XX:+UseParallelGC"
    if re.fullmatch(r"local(\[[\d*, ]+\])?", master):  # reject other local users: in this mode Spark generates a secret
        settings["spark.authenticate"] = "true"
    return SparkSession.builder.master(master).appName("posbasket").config(map=dict(settings)).getOrCreate()


def mine_itemset_tree(session: SparkSession, request: SparkRequest) -> Int32Array:
    """Run Spark's FP-Growth on `request`, and return the itemset tree (see algorithms/context.py).

    If the result limit is exceeded, raises an exception whose message contains OVERFLOW_MARKER.
    """
    baskets = request.baskets
    task_count = max(session.sparkContext.defaultParallelism, len(baskets.items) // ENTRIES_PER_TASK)
    texts = session.sparkContext.parallelize([(text,) for text in _serialize_baskets(baskets)], task_count)
    rows = session.createDataFrame(texts, "text string").select(sql.explode(sql.split("text", ";")).alias("row"))
    table = rows.select(sql.split("row", " ").cast("array<int>").alias("items")).cache()
    # Spark rounds support × baskets up. Subtracting half a basket makes that product immune to rounding errors.
    model = FPGrowth(minSupport=(request.min_count - 0.5) / len(baskets), numPartitions=task_count).fit(table)

    # Itemsets are evaluated lazily, so a task that raises at the result limit also stops its search.
    itemsets = model.freqItemsets.select(
        "*", sql.size("items").alias("size"), sql.monotonically_increasing_id().alias("row_id")
    )
    partition_row = itemsets.row_id % 2**33  # the low 33 bits are the row's index within its partition
    is_in_budget = (partition_row < int(request.budget.results)) & (itemsets.size <= request.budget.max_itemset_size)
    has_requested_size = itemsets.size.between(2, request.max_size)
    itemsets = itemsets.where(sql.when(is_in_budget, has_requested_size).otherwise(sql.raise_error(OVERFLOW_MARKER)))
    itemset_text = sql.concat_ws(" ", itemsets.freq, sql.sort_array("items", asc=False).cast("array<string>"))
    pages = itemsets.groupBy("size", sql.floor(itemsets.row_id / ITEMSETS_PER_STRING))
    pages_by_size, itemset_count = defaultdict(list), len(baskets.labels)
    for size, _page, text in pages.agg(sql.concat_ws(" ", sql.collect_list(itemset_text))).toLocalIterator():
        pages_by_size[size].append(np.fromstring(text, np.int32, sep=" ").reshape(-1, size + 1))
        itemset_count += len(pages_by_size[size][-1])
        if itemset_count > request.budget.results:
            raise OverflowError(OVERFLOW_MARKER)
    table.unpersist()
    return _build_tree(request.singleton_tree, (np.concatenate(pages_by_size[size]) for size in sorted(pages_by_size)))


def _serialize_baskets(baskets: Baskets) -> Iterator[str]:
    """Yield strings of up to BASKETS_PER_STRING baskets, with spaces between ranks and semicolons between baskets."""
    ranks = range(len(baskets.labels))
    tokens = np.array([f"{rank}{separator}" for separator in " ;" for rank in ranks], object)
    token_indices = baskets.items.copy()
    token_indices[baskets.offsets[1:] - 1] += len(ranks)
    for chunk in np.split(token_indices, baskets.offsets[BASKETS_PER_STRING:-1:BASKETS_PER_STRING]):
        yield "".join(tokens[chunk].tolist())[:-1]


def _build_tree(singleton_tree: Int32Array, levels: Iterator[Int32Array]) -> Int32Array:
    """Return `singleton_tree` extended by `levels`, which yields one array per itemset size, from size 2 up.

    Each array has one row per itemset: its support count, then its ranks in descending order.
    """
    stride = len(singleton_tree)
    tree, keys = [singleton_tree], np.arange(-1, stride - 1)  # a node's key is parent × stride + rank, so keys ascend
    for level in levels:
        parents = np.zeros(len(level), np.int64)
        for ranks in level.T[1:-1]:
            parents = keys.searchsorted(parents * stride + ranks)
        level_keys = parents * stride + level[:, -1]
        order = level_keys.argsort()
        tree.append(np.column_stack([parents, level[:, -1], level[:, 0]]).astype(np.int32)[order])
        keys = np.concatenate([keys, level_keys[order]])
    return np.concatenate(tree)


def _read_requests(requests: SimpleQueue[SparkRequest]) -> None:
    """Queue the requests from stdin. Exit the process when stdin closes, so that Spark cannot outlive its parent."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def serve_requests(master: str, megabytes: int) -> None:
    """Respond to each request with its itemset tree, or with the text of the exception, until stdin closes."""
    response_stream = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # redirect Java's standard output to the log
    requests: SimpleQueue[SparkRequest] = SimpleQueue()
    Thread(target=_read_requests, args=(requests,), daemon=True).start()
    response: Int32Array | str
    while True:
        request = requests.get()
        try:
            response = mine_itemset_tree(start_session(master, megabytes), request)
        except Exception as error:
            response = f"{type(error).__name__}: {error}"
        pickle.dump(response, response_stream)
        response_stream.flush()


if __name__ == "__main__":
    serve_requests(sys.argv[1], int(sys.argv[2]))
