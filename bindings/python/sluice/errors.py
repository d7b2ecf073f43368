"""What Sluice raises. A message names the file or the node, and the cause.

Where Python has an exception of the same meaning, the class derives from that too.
"""


class Error(Exception):
    """The base of all errors of Sluice."""


class CancelledError(Error):
    """`Session.cancel` has ended the run."""


class InvalidArgumentError(Error, ValueError):
    """The input is wrong, whatever state the program is in."""


class DeadlineExceededError(Error, TimeoutError):
    """The run has taken longer than the session's `timeout`."""


class NotFoundError(Error, LookupError):
    """The input names a file, a node or a tensor that does not exist."""


class PermissionDeniedError(Error, PermissionError):
    """A file may not be read or written."""


class ResourceExhaustedError(Error, MemoryError):
    """There is too little memory, or too little room on the disk."""


class FailedPreconditionError(Error, RuntimeError):
    """The input would be right after some other step, such as initialising a variable."""


class OutOfRangeError(Error):
    """An iterator or a queue of the graph has no more elements."""


class UnimplementedError(Error, NotImplementedError):
    """The input is valid, but asks for something that Sluice does not do."""


class DataLossError(Error):
    """A file is damaged."""


_BY_CODE: dict[int, type[Error]] = {
    1: CancelledError,
    3: InvalidArgumentError,
    4: DeadlineExceededError,
    5: NotFoundError,
    7: PermissionDeniedError,
    8: ResourceExhaustedError,
    9: FailedPreconditionError,
    11: OutOfRangeError,
    12: UnimplementedError,
    15: DataLossError,
}


def _class_of(code: int) -> type[Error]:
    """The native module calls this with the code of an absl::Status."""
    return _BY_CODE.get(code, Error)
