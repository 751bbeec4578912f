"""Captures of the workload `phases`, made once for all the tests of a module that only read one."""

import contextlib

from .lab import Lab
from .needs import require_perf


@contextlib.contextmanager
def phases_capture(*texts):
    require_perf()
    lab = Lab()
    try:
        yield lab.record_locally("-r", 10007, "-A", lab.workload("phases"), 0.15, *texts)
    finally:
        lab.close()
