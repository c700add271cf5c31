"""Runs the kernels as pure Python, where every array access is bounds-checked, and compares with the compiled ones."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import posbasket

SCRIPT = """
import random
from posbasket import Baskets, frequent_itemsets
from posbasket.mining import ALGORITHMS
from posbasket.mining import RuleQuery
from posbasket.mining.algorithms import eclat_kernel
from posbasket.mining import job
from posbasket.mining import mine_rules

print(eclat_kernel.__file__)
job.MIN_PARALLEL_ENTRIES = 400
rng = random.Random(3)
cases = [(7, 7, 0.05), (900, 4, 0.005), (60, 12, 0.013), (24, 22, 0.2), (150, 9, 0.005)]
for product_count, max_basket_size, support in cases:
    lists = [rng.sample(range(product_count), rng.randint(0, max_basket_size)) for _ in range(150)]
    baskets = Baskets.from_lists([*lists, [], ["tea", 10**30, 1]])
    for algorithm in sorted(ALGORITHMS.keys() - {"spark"}):
        rules = mine_rules(baskets, RuleQuery(support, 0.6, algorithm=algorithm))
        print(len(rules), rules.table.tobytes().hex()[::97])
    print(list(mine_rules(baskets, RuleQuery(support, kind="closed", drop_redundant=True, containing=[1], max_size=3))))
print(frequent_itemsets(Baskets.from_lists([range(300), range(400, 0, -1)] * 4), 0.6, 2).counts.sum())
"""


def run_script(root_directory):
    """Run SCRIPT with the posbasket package in `root_directory`, and return its output lines."""
    environment = {**os.environ, "PYTHONPATH": str(root_directory)}
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=root_directory, env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()


def test_uncompiled_kernels_give_the_same_results_as_compiled_ones(tmp_path):
    package_directory = Path(posbasket.__file__).parent
    shutil.copytree(
        package_directory, tmp_path / "posbasket", ignore=shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    )
    kernel_path, *uncompiled_output = run_script(tmp_path)
    assert kernel_path.endswith(".py")
    assert uncompiled_output == run_script(package_directory.parent)[1:]
