"""The base of every settings class."""

from typing import ClassVar

from er2net.errors import Er2netError


class Section:
    """One section of `params.yaml`, as a frozen dataclass without defaults: values live only in that file."""

    # Read by pydantic when the pipeline parses the file. The library itself does not import pydantic.
    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    def require(self, *names: str, low: float, high: float = float("inf")) -> None:
        """Refuse values outside `low` to `high`, inclusive."""
        for name in names:
            if not low <= (value := getattr(self, name)) <= high:
                bounds = f"at least {low}" if high == float("inf") else f"from {low} to {high}"
                raise Er2netError(f"{name} must be {bounds}, not {value}")
