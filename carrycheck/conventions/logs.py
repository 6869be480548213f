"""What a logger is called."""

from __future__ import annotations

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_LOGGERS = frozenset(
    {"log", "logs", "logger", "logging", "logf", "logr", "logrus", "klog", "glog", "slog", "zerolog", "console"}
    | {"ctrllog", "crlog", "ctxlog", "contextlog", "reqlog"}
)


@lru_cache(maxsize=50_000)
def is_logger(name: str) -> bool:
    """By whole words: `setupLog` and `LoggerFrom` are, `catalog` and `dialog` are not."""
    return any(word.lower() in _LOGGERS or word.lower().endswith("logger") for word in _WORD.findall(name))
