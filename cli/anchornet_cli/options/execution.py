"""The options for how a command runs: its seed, workers, checkpoint and progress."""

import functools
from collections.abc import Callable
from typing import Any

import click

import anchornet as an
from anchornet_cli.console import CHECKPOINT_KEY, create_progress
from anchornet_cli.options import combine_options

# Options that a resumed run may change. The core checks the seed, and the data by their content.
_UNCHECKED_KEYS = {"output", "force", "jobs", "cluster", "progress", "seed", "data"}


def _add_checkpoint(command: Callable[..., None]) -> Callable[..., None]:
    """Keep a checkpoint beside the output, from before the data are read until it is written."""

    @functools.wraps(command)
    def run_command(*arguments: Any, resume: bool, **options: Any) -> None:
        ctx = click.get_current_context()
        if "output" not in options:
            if resume:
                raise an.AnchornetError(f"{ctx.command.name} cannot be resumed; drop --resume")
            return command(*arguments, **options)
        if not options["output"]:
            if resume:
                raise an.AnchornetError("--resume needs the output of the run; give it with -o")
            ctx.meta[CHECKPOINT_KEY] = None
            return command(*arguments, **options)
        checked_options = {
            key: value for key, value in options.items() if key not in _UNCHECKED_KEYS
        }
        if ctx.command.name in ("learn", "demo"):
            # `learn` compares these itself, and knows their default.
            del checked_options["resamples"]
        with an.checkpoint(
            options["output"],
            resume=resume,
            force=options.get("force", False),
            options={"the command": ctx.command.name, **checked_options},
        ) as checkpoint:
            ctx.meta[CHECKPOINT_KEY] = checkpoint.path
            return command(*arguments, resume=checkpoint, **options)

    return run_command


execution_options = combine_options(
    click.option("--seed", type=int, help="Makes the run repeatable.  [default: random, printed]"),
    click.option(
        "--jobs", type=int, help="How many cores or local workers to use.  [default: all cores]"
    ),
    click.option(
        "--cluster", metavar="ADDRESS", help="Run on this Dask scheduler, or on a 'local' one."
    ),
    click.option(
        "--resume",
        is_flag=True,
        help="Finish an interrupted run with the same output, or add to a finished one.",
    ),
    click.option(
        "--quiet",
        "progress",
        is_flag=True,
        callback=lambda ctx, _, quiet: create_progress(ctx, quiet),
        help="Show no progress.",
    ),
    _add_checkpoint,
)
