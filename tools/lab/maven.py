"""Fetches Java programs from Maven Central."""

import hashlib
import subprocess
from collections.abc import Sequence

from lab.paths import CACHE

PROJECT = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>freshet</groupId><artifactId>lab</artifactId><version>1</version>
  <dependencies>{}</dependencies>
</project>
"""
DEPENDENCY = (
    "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
)


def class_path(artifacts: Sequence[str]) -> str:
    """The jars of these artifacts (group:artifact:version) and all they need, fetched once."""
    project = PROJECT.format("".join(DEPENDENCY.format(*name.split(":")) for name in artifacts))
    home = CACHE / "maven" / hashlib.sha256(project.encode()).hexdigest()[:16]
    listing = home / "classpath"
    if not listing.exists():
        home.mkdir(parents=True, exist_ok=True)
        (home / "pom.xml").write_text(project)
        resolve = ["mvn", "-q", "-B", "dependency:build-classpath", f"-Dmdep.outputFile={listing}"]
        subprocess.run(resolve, cwd=home, check=True)
    return listing.read_text().strip()
