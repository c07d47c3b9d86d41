"""Builds the canvas page from web/ into the package. Without Node.js, everything else still installs."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PAGE = "operator/gridwire/ui/static"


class PageHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        source = Path(self.root, "web")
        if source.is_dir() and (problem := build_page(source)):
            self.app.display_warning(f"The page of `gridwire ui` was not built: {problem}")
        build_data["artifacts"].append(f"/{PAGE}")


def build_page(source: Path) -> str | None:
    npm = shutil.which("npm")
    if npm is None:
        return "it needs Node.js 18 or later, and npm"
    installed = source / "node_modules" / ".package-lock.json"
    is_current = (
        installed.exists() and installed.stat().st_mtime >= (source / "package-lock.json").stat().st_mtime
    )
    install = [] if is_current else [["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"]]
    for arguments in (*install, ["run", "build"]):
        result = subprocess.run([npm, *arguments], cwd=source, capture_output=True, text=True, check=False)
        if result.returncode:
            return f"`npm {' '.join(arguments)}` failed:\n{result.stderr}"
    return None
