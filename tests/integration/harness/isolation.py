"""Keeps apart the captures of tests that run side by side."""

import ctypes
import os
import subprocess

SOCKET_FOLDER = "/run/gharial"
CLONE_NEWNS = 0x20000


def take_private_socket_folder():
    """Programs offer their annotations to every capture of root's that they find in that folder.

    This gives the caller and its children an empty one, in a mount namespace of their own. Other
    users' captures need no such help: each Lab has its own XDG_RUNTIME_DIR.
    """
    if os.geteuid() == 0 and ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0:
        os.makedirs(SOCKET_FOLDER, exist_ok=True)
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", SOCKET_FOLDER],
                       check=True)
