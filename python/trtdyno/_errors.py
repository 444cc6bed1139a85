"""What trtdyno raises. A message names options as the command line spells them."""


class Error(Exception):
    """The base of the others."""


class InputError(Error, ValueError):
    """A bad option, model or file."""


class BackendError(Error, RuntimeError):
    """The backend or the device is missing, failed or ran out of memory."""
