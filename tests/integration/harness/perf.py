"""Linux's own perf, as the reference for results and for cost."""

import functools
import shutil
import subprocess
from pathlib import Path

from .needs import require


@functools.cache
def _working_perf():
    # Ubuntu's perf is a script that refuses unless a package matches the running kernel.
    candidates = [shutil.which("perf"), *sorted(Path("/usr/lib/linux-tools").glob("*/perf"))]
    return next((perf for perf in candidates if perf
                 and subprocess.run([perf, "version"], capture_output=True).returncode == 0), None)


def find_perf():
    require(_working_perf(), "needs perf")
    return _working_perf()
