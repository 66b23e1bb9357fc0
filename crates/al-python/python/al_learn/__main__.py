"""The ``al`` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs ``al`` with this process's arguments, and gives its exit status."""
    # Python's own handler would only note a Ctrl+C, for after the command.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["al", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
