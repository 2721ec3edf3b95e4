"""Sets up .venv and runs a task in it, on any system."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Node.js only checks the page's modules. They ship as they are written.
NODE_TOOLS = ["@biomejs/biome@2.6.12", "typescript@7.1.2"]


def run(*words):
    if status := subprocess.call(list(map(str, words)), cwd=ROOT):
        sys.exit(status)


def python(*words):
    run(PYTHON, "-m", *words)


def install(group=None):
    """Once for each group of packages, and again when pyproject.toml changes."""
    mark = VENV / f"installed-{group or 'product'}"
    if mark.exists() and mark.stat().st_mtime > (ROOT / "pyproject.toml").stat().st_mtime:
        return
    if not PYTHON.exists():
        run(sys.executable, "-m", "venv", VENV)
    python("pip", "install", "--quiet", "--upgrade", "pip>=25.1")
    wanted = [".[dask]", "--group", group] if group else ["."]
    python("pip", "install", "--quiet", "--editable", *wanted)
    mark.touch()


def demo(*words):
    install()
    python("eigenlens", "explore", "--example", "wine", *words)


def test(*words):
    install("dev")
    python("pytest", "-n", "auto", *words)


def lint():
    install("dev")
    python("ruff", "check", ".")
    python("ruff", "format", "--check", ".")
    python("mypy")
    flags = ["--no-save", "--no-package-lock", "--silent"]
    run(shutil.which("npm") or "npm", "install", "--prefix", VENV, *flags, *NODE_TOOLS)
    tools = VENV / "node_modules" / ".bin"
    run(shutil.which("biome", path=tools), "ci", "--error-on-warnings")
    run(shutil.which("tsc", path=tools))


def benchmark():
    install("benchmark")
    python("benchmarks")


def app(*words):
    install()
    python("eigenlens", "app", *words)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (demo, app, test, lint, benchmark)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(f"Usage: python tasks.py {'|'.join(tasks)}")
    tasks[sys.argv[1]](*sys.argv[2:])
