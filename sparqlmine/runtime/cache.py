"""The folder in which sparqlmine keeps notes from one run for the next."""

import os
from pathlib import Path


def cache_folder() -> Path | None:
    """Return the user's cache folder, which may not exist yet, or None if there is no home."""
    if chosen := os.environ.get("SPARQLMINE_CACHE"):
        return Path(chosen)
    try:
        caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    except RuntimeError:
        return None
    return Path(caches, "sparqlmine")
