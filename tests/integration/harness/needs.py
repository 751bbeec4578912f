"""Skips a test, with the reason, on a machine that cannot run it. In CI a skip is a failure."""

import ctypes
import functools
import os
import platform
import shutil
import struct
import subprocess

import pytest

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241, "armv7l": 364, "armv8l": 364}


def require(condition, reason):
    __tracebackhide__ = True
    if not condition:
        pytest.skip(reason)


def require_root():
    require(os.geteuid() == 0, "needs root")


def require_tools(*names):
    for name in names:
        require(shutil.which(name), f"needs {name}")


def require_namespaces():
    """Mount, pid and network namespaces, which root lacks in many containers."""
    require_root()
    require_tools("unshare")
    require(_can_unshare(), "needs the right to make namespaces")


def require_perf():
    """perf_event_open for the caller's own programs. Seeing the kernel also takes root."""
    require(_can_open_perf_event(), "needs perf_event_open")


@functools.cache
def _can_unshare():
    probe = ["unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "true"]
    return subprocess.run(probe, capture_output=True).returncode == 0


@functools.cache
def _can_open_perf_event():
    software, size, cpu_clock, exclude_kernel = 1, 64, 0, 1 << 5
    attr = struct.pack("=IIQ24xQ16x", software, size, cpu_clock, exclude_kernel)
    number = PERF_EVENT_OPEN[platform.machine()]
    fd = ctypes.CDLL(None).syscall(number, attr, 0, -1, -1, ctypes.c_ulong(0))
    if fd >= 0:
        os.close(fd)
    return fd >= 0
