"""What integration tests and benchmarks stand on. Start with Lab, in lab.py."""

from .lab import Daemon, Lab, Recording
from .needs import require, require_namespaces, require_perf, require_root, require_tools
from .paths import BUILD, GATORD, GHARIAL, ROOT, WORKLOAD_SOURCES
from .process import TIMEOUT_S, Process, is_running, wait_until

__all__ = [
    "BUILD", "GATORD", "GHARIAL", "ROOT", "TIMEOUT_S", "WORKLOAD_SOURCES",
    "Daemon", "Lab", "Process", "Recording",
    "is_running", "wait_until",
    "require", "require_namespaces", "require_perf", "require_root", "require_tools",
]
