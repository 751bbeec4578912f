"""Where the sources and the built programs are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
WORKLOAD_SOURCES = ROOT / "tests/workloads"

BUILD = Path(os.environ.get("GHARIAL_BUILD_DIR", ROOT / "build")).resolve()
GATORD = BUILD / "bin/gatord"
GHARIAL = BUILD / "bin/gharial"
