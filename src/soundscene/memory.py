"""Refuse work that cannot fit in memory, before it starts."""

import psutil

from soundscene.errors import InputError


def require_memory(n_bytes: float, what: str) -> None:
    """Raise `InputError` unless `n_bytes` more are available for `what`."""
    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise InputError(
            f"{what[:1].upper()}{what[1:]} would need about {n_bytes / 1e9:.1f} GB of memory, and "
            f"{available / 1e9:.1f} GB are free. Set `max_clips` to work on a sample."
        )
