"""The `spark` algorithm (Spark's FP-Growth, from the extra `posbasket[spark]`): requests and error translation."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from posbasket.core.baskets import Baskets
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.algorithms.encoding import make_duplicate_item_error
from posbasket.mining.budget import Budget, OverBudget
from posbasket.mining.job import Int32Array, run_in_background
from posbasket.mining.spark.process import OVERFLOW_MARKER, DriverProcess, SparkRequest

LOCAL_MASTER = "local[*]"


def require_spark() -> None:
    """Raise `PosbasketError`, with installation instructions, unless both pyspark and Java are installed."""
    if find_spec("pyspark") is None:
        raise PosbasketError(
            _(
                "Spark is not installed. It comes with the Python package of posbasket, not with the ready-made "
                'program: run pip install "posbasket[spark]". Any other algorithm gives the same result.'
            )
        )
    java_home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(java_home, "bin") if java_home else None):
        message = _("There is no Java in JAVA_HOME ({directory}).") if java_home else _("Java is not installed.")
        raise PosbasketError(f"{message.format(directory=java_home)} {_get_java_instructions()}")


def mine_spark(context: SearchContext) -> Int32Array:
    """Return the itemset tree of `context`, mined in a Spark driver process. Raises `PosbasketError` if Spark fails."""
    job = context.job
    job.progress.report(_("Waiting for Spark"))
    request = run_in_background(lambda: _build_request(context), job.progress)
    if len(request.baskets) < context.min_count:
        return request.singleton_tree
    master = context.spark_master or LOCAL_MASTER
    driver = DriverProcess.acquire(master, int(job.budget.megabytes))
    try:
        response = run_in_background(lambda: driver.send_request(request), job.progress)
    except BaseException:
        driver.close()
        raise
    if isinstance(response, str):
        driver.close()
        raise _translate_error(response, master, job.budget)
    driver.release()
    return response


def _build_request(context: SearchContext) -> SparkRequest:
    """Encode the baskets as ranks. Raises `OverBudget` if a quick check shows that there are too many itemsets."""
    encoder, items_by_rank, budget = context.encoder, context.items_by_rank, context.job.budget
    baskets = encoder.baskets.group_items(encoder.compute_item_ranks(items_by_rank), range(len(items_by_rank)))
    if len(baskets.items) != context.entry_count:
        raise make_duplicate_item_error()
    if _has_frequent_itemset(baskets, budget.max_itemset_size + 1, context.min_count):  # Spark would take a minute
        raise _make_itemset_limit_error(budget)
    multi_item_baskets = baskets.take(baskets.get_sizes() > 1)
    return SparkRequest(multi_item_baskets, context.build_singleton_tree(), context.min_count, context.max_size, budget)


def _has_frequent_itemset(baskets: Baskets, size: int, min_count: int) -> bool:
    """Return whether a greedy search finds an itemset of `size` items in at least `min_count` baskets.

    Each step adds the most frequent remaining item, so False does not prove that there is no such itemset.
    """
    baskets = baskets.take(baskets.get_sizes() >= size)
    itemset: list[int] = []
    while len(itemset) < size and len(baskets) >= min_count:
        item_counts = baskets.count_items()
        item_counts[itemset] = 0
        itemset.append(int(item_counts.argmax()))
        baskets = baskets.select_containing(itemset[-1:])
    return len(baskets) >= min_count


def _make_itemset_limit_error(budget: Budget) -> OverBudget:
    message = _(
        "More than {limit:,} sets of products sell together this often, which is past the result limit. Spark finds "
        "sets of every size, whatever the maximum size. Raise the minimum support or the result limit, or use another "
        "algorithm and lower the maximum size (try 2 or 3)."
    )
    return OverBudget(message.format(limit=budget.results))


def _get_java_instructions() -> str:
    return _(
        "Spark needs Java 17 or 21: on Debian or Ubuntu run apt install default-jre-headless, elsewhere install "
        "Temurin from adoptium.net. Then have java on the PATH, or its folder in JAVA_HOME."
    )


def _translate_error(error_text: str, master: str, budget: Budget) -> PosbasketError:
    """Return the user-facing error for `error_text`, the driver's log followed by its exception."""
    if OVERFLOW_MARKER in error_text:
        return _make_itemset_limit_error(budget)
    if "OutOfMemoryError" in error_text or "maxResultSize" in error_text:
        message = _("Spark needs more than the memory limit of {limit:,} MB. Raise it, or the minimum support.")
        return OverBudget(message.format(limit=budget.megabytes))
    if "UnsupportedClassVersionError" in error_text:
        return PosbasketError(_("This Java is too old.") + " " + _get_java_instructions())
    if "masters are unresponsive" in error_text:
        return PosbasketError(_("No Spark master answers at {master}. Check the address.").format(master=master))
    lines = [line.strip() for line in error_text.splitlines() if line.strip() and not line.startswith("WARNING")]
    cause = next((line for line in lines if "Exception:" in line or "Error:" in line), " ".join(lines[:3]))
    return PosbasketError(_("Spark failed on {master}: {cause:.400}").format(master=master, cause=cause))
