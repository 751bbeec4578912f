"""Failures that are the user's to read, with no traceback."""

import os


class Failure(Exception):
    status = 1


class NotOffered(Failure):
    """This machine's apt sources do not have what a board or a sysroot is made of."""

    status = os.EX_UNAVAILABLE
