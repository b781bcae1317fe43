"""How an option is declared. The declarations themselves are in settings.py.

The flags, the keys of a settings file, the Python keywords and their help all come from them.
"""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import MISSING, Field, dataclass, field, fields
from math import inf
from operator import index
from types import NoneType
from typing import (
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    TypeVar,
    dataclass_transform,
    get_args,
    get_origin,
)

from sparqlmine.errors import UsageError

Other = TypeVar("Other", bound="Settings")


class Value(NamedTuple):
    """What an option takes. It goes in the option's type, as in `Annotated[int, Value(...)]`."""

    typed: Any
    """The type on the command line. A list makes the flag repeatable."""
    metavar: str
    expected: str
    """Completes the sentence "Give ..."."""
    accepts: Callable[[Any], bool] = lambda value: True


def whole_number(least: int, most: float = inf) -> Value:
    bounds = f"of {least} or more" if most == inf else f"from {least} to {most}"
    return Value(int, "N", f"a whole number {bounds}", lambda n: least <= index(n) <= most)


class Option(NamedTuple):
    name: str
    flag: str
    """Empty for an argument that the command line also takes by position."""
    help: str
    default: Any
    value: Value
    is_positional: bool
    may_be_none: bool
    panel: str | None

    @property
    def choices(self) -> tuple[str, ...]:
        typed = self.value.typed
        return get_args(typed) if get_origin(typed) is Literal else ()

    def check(self, given: Any) -> None:
        with suppress(TypeError):  # such as a text in place of a number
            if given is None or self.value.accepts(given):
                return
        raise UsageError(f"{self.flag or self.name} is {given!r}. Give {self.value.expected}.")


def option(help: str, default: Any = None, *, flag: str = "") -> Any:
    """A keyword. Its flag is its name with dashes, unless another is given."""
    return field(default=default, metadata={"help": help, "flag": flag})


def argument(help: str, *, kw_only: Literal[False], default: Any = MISSING, flag: str = "") -> Any:
    """A positional parameter. Type checkers see that only if the call spells out `kw_only`."""
    return field(default=default, kw_only=kw_only, metadata={"help": help, "flag": flag})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(argument,))
@dataclass(frozen=True)
class Settings:
    """Every subclass is a frozen dataclass, whose values are checked when it is made."""

    options: ClassVar[tuple[Option, ...]] = ()
    """The class's own options, then those of its bases."""

    def __init_subclass__(cls, panel: str | None = None) -> None:
        """`panel` is the heading of the class's own flags in --help."""
        cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` makes one, which is slow
        dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)
        own = [_described(cls.__dataclass_fields__[n], panel) for n in inspect.get_annotations(cls)]
        inherited = [one for base in cls.__bases__ for one in vars(base)["options"]]
        cls.options = tuple({one.name: one for one in own + inherited}.values())

    def __post_init__(self) -> None:
        for one in self.options:
            one.check(getattr(self, one.name))

    def changed(self, group: "type[Settings]") -> list[Option]:
        """The options of a group that do not have their default value here."""
        return [
            one
            for one in group.options
            if not one.is_positional
            and (value := getattr(self, one.name, None)) is not None
            and (one.default is None or value != one.default)
        ]

    def converted(self, kind: type[Other], **changes: Any) -> Other:
        """Settings of another class, with the values of the options that both classes have."""
        shared = {f.name: getattr(self, f.name) for f in fields(kind) if hasattr(self, f.name)}
        return kind(**shared | changes)


def _described(declared: Field[Any], panel: str | None) -> Option:
    name, alternatives = declared.name, get_args(declared.type)
    may_be_none = NoneType in alternatives
    value = _value_of(alternatives[0] if may_be_none else declared.type)
    usual_flag = "--" + name.replace("_", "-") if declared.kw_only else ""
    flag, help = declared.metadata["flag"] or usual_flag, declared.metadata["help"]
    return Option(
        name, flag, help, declared.default, value, not declared.kw_only, may_be_none, panel
    )


def _value_of(annotation: Any) -> Value:
    if annotation is bool:
        return Value(bool, "", "True or False", (True, False).__contains__)
    if get_origin(annotation) is Literal:
        *others, last = choices = get_args(annotation)
        return Value(annotation, "", f"{', '.join(others)} or {last}", choices.__contains__)
    value: Value = annotation.__metadata__[0]
    return value
