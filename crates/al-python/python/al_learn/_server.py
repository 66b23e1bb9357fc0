"""``al``, for as long as the process that started it keeps its standard input open."""

import os
import sys
import threading

from .__main__ import main


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    # Every answer is saved as it is given, so nothing is left to finish.
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sys.exit(main())
