"""Runs the `lechwe` program that comes with the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin/lechwe", ["lechwe", *sys.argv[1:]])


if __name__ == "__main__":
    main()
