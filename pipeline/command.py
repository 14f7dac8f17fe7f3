"""What the pipeline's commands share."""

import logging
import sys
from collections.abc import Callable
from typing import NoReturn

from er2net.errors import Er2netError


def run_command(main: Callable[[], int | None]) -> NoReturn:
    """Exit with the status that `main` returns. An error that users can act on is printed without a traceback."""
    handler = logging.StreamHandler()
    for package in ("er2net", "pipeline", "flows"):
        logger = logging.getLogger(package)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        logger.propagate = False
    try:
        sys.exit(main())
    except Er2netError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(130)
