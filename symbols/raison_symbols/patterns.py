"""Regular expressions that are compiled when first used. A command loads hundreds, and uses few."""

import re
from typing import Any, AnyStr, cast


class Lazy:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that the functions of `re` take it too."""
        return re.Pattern

    def __getattr__(self, name: str) -> Any:
        # Kept as an attribute, so that later uses cost nothing more.
        setattr(self, name, value := getattr(re.compile(self.pattern, self._flags), name))
        return value


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """In place of `re.compile` at the top of a module."""
    return cast("re.Pattern[AnyStr]", Lazy(pattern, flags))
