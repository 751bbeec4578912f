"""Failures that are the user's to read, with no traceback."""


class Failure(Exception):
    pass


class NotOffered(Failure):
    """This machine's apt sources do not have what a board or a sysroot is made of."""
