import sys
from pathlib import Path

# The scripts import each other as top-level modules. Their directory is no package, as that would shadow PyPI's
# `packaging`.
sys.path.append(str(Path(__file__).parents[2] / "packaging"))
