"""Install an environment of pins/conda.toml from conda-forge. Needs py-rattler.

python packaging/conda_environment.py NAME PREFIX
"""

import asyncio
import shutil
import sys
import tomllib
from pathlib import Path

import rattler
from project_paths import BUILD_DIRECTORY, PINS_DIRECTORY

# Not the user's cache, which may be cleared: the notices read licence texts from the packages extracted here.
PACKAGE_CACHE = BUILD_DIRECTORY / "conda-packages"


def install_conda_environment(name: str, prefix: Path) -> None:
    """Replace the directory `prefix` with the environment `name`. All but "linux" are for 64-bit Windows."""
    specs = tomllib.loads((PINS_DIRECTORY / "conda.toml").read_text("utf-8"))[name]
    platform = rattler.Subdir.current() if name == "linux" else rattler.Subdir("win-64")
    virtual_packages = rattler.VirtualPackage.detect() if name == "linux" else None

    async def solve_and_install() -> None:
        platforms = [platform, rattler.Subdir("noarch")]
        records = await rattler.solve(["conda-forge"], specs, platforms=platforms, virtual_packages=virtual_packages)
        await rattler.install(records, prefix, cache_dir=PACKAGE_CACHE, platform=platform, show_progress=False)

    shutil.rmtree(prefix, ignore_errors=True)
    asyncio.run(solve_and_install())


if __name__ == "__main__":
    install_conda_environment(sys.argv[1], Path(sys.argv[2]))
