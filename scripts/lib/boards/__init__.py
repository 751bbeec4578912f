"""Emulated boards, and the sysroots of static builds. docs/boards.md is the manual.

    models    the boards that there are
    packages  Debian's packages for any architecture, unpacked without root
    modules   kernel modules, built for a board's kernel
    image     a board's kernel and files
    qemu      the emulator's command line and monitor
    board     a running board
"""
