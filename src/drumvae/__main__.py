"""The ``drumvae`` process, and ``python -m drumvae``, which is how torchrun starts it."""

import atexit
import gc

from drumvae.cli import main


def run() -> None:
    """Run the command line in a process that is ours to tune."""
    # Importing torch makes a million objects that live to the end. Searching them for cycles,
    # on the way in and on the way out, would take a third of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main(prog_name="drumvae")


if __name__ == "__main__":
    run()
