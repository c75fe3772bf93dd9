"""Packages from PyPI, each set in a virtual environment that is kept in the cache."""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

from lab.paths import CACHE


def environment_with(*requirements: str) -> Path:
    """The environment that holds these pinned packages. The first call installs them."""
    digest = hashlib.sha256(" ".join([sys.version, *requirements]).encode()).hexdigest()
    environment = CACHE / f"python-{digest[:12]}"
    is_complete = environment / "complete"
    CACHE.mkdir(parents=True, exist_ok=True)
    with environment.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_complete.exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
            pip = [str(environment / "bin/pip"), "install", "--quiet", "--no-compile"]
            subprocess.run([*pip, *requirements], check=True)
            is_complete.touch()
    return environment
