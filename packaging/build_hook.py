"""Hatchling's build hook: adds the resources and the compiled kernels to the wheel."""

import runpy
import shutil
import tempfile
from pathlib import Path
from typing import Any, override

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools.errors import CCompilerError, ExecError, PlatformError


class KernelBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    @override
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        project_root = Path(self.root)
        is_editable = version == "editable"
        self.temporary_directory = Path(tempfile.mkdtemp())
        if not is_editable:
            build_data["force_include"][str(project_root / "resources")] = "posbasket/resources"

        kernels = runpy.run_path(str(project_root / "packaging" / "kernels.py"))
        sources = kernels["find_kernel_sources"]()
        output_directory = project_root if is_editable else self.temporary_directory
        try:
            modules = kernels["compile_kernels"](sources, output_directory, self.temporary_directory / "c")
        except (CCompilerError, ExecError, PlatformError) as error:
            self.app.display_warning(f"The kernels were not compiled, so posbasket will run slowly: {error}")
            return
        if not is_editable:
            build_data["force_include"] |= {
                str(module): module.relative_to(output_directory).as_posix() for module in modules
            }
            build_data |= {"pure_python": False, "infer_tag": True}

    @override
    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.temporary_directory)
