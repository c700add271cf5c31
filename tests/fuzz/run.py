"""Coverage-guided fuzzing of one target. Needs `pip install atheris`.

    python -m tests.fuzz.run sales|lists|cells|declarations [-max_total_time=300] [other options of libFuzzer]

It continues after a failure, and saves the first input for each failing source line in the current directory.
Add the input of each fixed bug to test_regressions.py.
"""

import os
import random
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import atheris

from tests.fuzz.mutation import mutate_table

with atheris.instrument_imports(include=["posbasket"]):
    from tests.fuzz.seeds import SEEDS
    from tests.fuzz.targets import TARGETS


def main(target_name, libfuzzer_options, directory):
    os.environ["POSBASKET_HOME"] = str(directory / "home")
    warnings.simplefilter("error", RuntimeWarning)  # NumPy's overflows and invalid casts
    (corpus_directory := directory / "corpus").mkdir()
    for index, seed in enumerate(SEEDS[target_name]):
        (corpus_directory / str(index)).write_bytes(seed)
    seen_locations = set()

    def run_target(content):
        try:
            TARGETS[target_name](content, directory)
        except Exception as error:
            project_frames = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename
            ]
            location = f"failure-{Path(project_frames[-1].filename).stem}-{project_frames[-1].lineno}"
            if location not in seen_locations:
                seen_locations.add(location)
                Path(location).write_bytes(content)
                traceback.print_exc()

    def mutate_input(content, max_size, seed):
        rng = random.Random(seed)
        use_table_mutator = target_name in ("sales", "lists") and rng.random() < 0.7
        return mutate_table(content, rng)[:max_size] if use_table_mutator else atheris.Mutate(content, max_size)

    atheris.Setup(
        [sys.argv[0], str(corpus_directory), "-max_len=3000", "-max_total_time=300", *libfuzzer_options],
        run_target,
        custom_mutator=mutate_input,
    )
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(sys.argv[1], sys.argv[2:], Path(temporary_directory))
