"""The `anchornet` command: parse the arguments, call one public function, print."""

import gc
import os


def run() -> None:
    # Importing Numba and pandas creates many objects and no garbage. Scanning them then,
    # and again at exit, would take a third of a small run. The threshold is also above what a
    # first run's compilation creates, and resampling creates no cycles.
    gc.set_threshold(2_000_000)
    # Runs limit BLAS to one thread; more would only busy-wait while it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from anchornet_cli.app import main
    from anchornet_cli.streams import configure_streams

    configure_streams()
    try:
        # On Windows, click would expand patterns such as rs* to file names.
        main(prog_name="anchornet", windows_expand_args=False)
    finally:
        gc.freeze()
