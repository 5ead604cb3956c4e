"""The exceptions that more than one part of the package raises."""


class InputError(Exception):
    """Bad usage or input. The command line prints the message on one line and exits 2."""


class RepairError(RuntimeError):
    """A repair could not be applied, or left a fault behind."""
