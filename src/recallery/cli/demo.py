"""The command that serves sample data."""

import contextlib
import signal
import tempfile
from pathlib import Path

from recallery.cli.output import note


def demo(*, port: int = 3031) -> None:
    """Try the dashboard on sample memories. Your own are not touched, and all is removed when you stop it.

    Example: `recallery demo`

    Args:
        port: The port to listen on.
    """
    from recallery.demo import demo_settings, seed
    from recallery.server import run

    # Being terminated, or losing the terminal, must clean up just as Ctrl+C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with contextlib.suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="recallery-demo-") as folder:
        settings = demo_settings(Path(folder), port)
        note("Preparing the sample memories. The first run downloads the embedding model. Ctrl+C stops the demo.")
        seed(settings)
        run.serve(settings)
