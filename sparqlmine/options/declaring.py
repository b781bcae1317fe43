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
    """The kind of value of an option that takes an integer from `least` to `most`."""
    bounds = f"of {least} or more" if most == inf else f"from {least} to {most}"
    return Value(int, "N", f"a whole number {bounds}", lambda n: least <= index(n) <= most)


class Option(NamedTuple):
    """All that is known of one option, from which its flag, keyword and help are made."""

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
        """The words that the option takes, or nothing if it is not a choice among words."""
        typed = self.value.typed
        return get_args(typed) if get_origin(typed) is Literal else ()

    def check(self, given: Any) -> None:
        """Raise a UsageError that says what is expected, unless the value is valid or None."""
        with suppress(TypeError):  # such as a text in place of a number
            if given is None or self.value.accepts(given):
                return
        raise UsageError(f"{self.flag or self.name} is {given!r}. Give {self.value.expected}.")


def option(help: str, default: Any = None, *, flag: str = "") -> Any:
    """Declare a keyword option. Its flag is its name with dashes, unless another is given."""
    return field(default=default, metadata={"help": help, "flag": flag})


def argument(help: str, *, kw_only: Literal[False], default: Any = MISSING, flag: str = "") -> Any:
    """Declare a parameter that may be given by position.

    Type checkers see that it is positional only if the call spells out `kw_only=False`.
    """
    return field(default=default, kw_only=kw_only, metadata={"help": help, "flag": flag})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(argument,))
@dataclass(frozen=True)
class Settings:
    """A group of options. Each subclass becomes a frozen dataclass that checks its values."""

    options: ClassVar[tuple[Option, ...]] = ()
    """The class's own options, then those of its bases."""

    def __init_subclass__(cls, panel: str | None = None) -> None:
        """`panel` is the heading of the class's own flags in --help."""
        cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` makes one, which is slow
        dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)
        declared = [
            _described(cls.__dataclass_fields__[name], panel)
            for name in inspect.get_annotations(cls)
        ]
        inherited = [one for base in cls.__bases__ for one in vars(base)["options"]]
        cls.options = tuple({one.name: one for one in declared + inherited}.values())

    def __post_init__(self) -> None:
        for one in self.options:
            one.check(getattr(self, one.name))

    def changed(self, group: "type[Settings]") -> list[Option]:
        """The options of a group that do not have their default value here."""
        changed = []
        for one in group.options:
            value = getattr(self, one.name, None)
            if one.is_positional or value is None:
                continue
            if one.default is None or value != one.default:
                changed.append(one)
        return changed

    def converted(self, kind: type[Other], **changes: Any) -> Other:
        """Settings of another class, with the values of the options that both classes have."""
        shared = {f.name: getattr(self, f.name) for f in fields(kind) if hasattr(self, f.name)}
        return kind(**shared | changes)


def _described(declared: Field[Any], panel: str | None) -> Option:
    alternatives = get_args(declared.type)
    may_be_none = NoneType in alternatives
    value = _value_of(alternatives[0] if may_be_none else declared.type)
    usual_flag = "--" + declared.name.replace("_", "-") if declared.kw_only else ""
    return Option(
        name=declared.name,
        flag=declared.metadata["flag"] or usual_flag,
        help=declared.metadata["help"],
        default=declared.default,
        value=value,
        is_positional=not declared.kw_only,
        may_be_none=may_be_none,
        panel=panel,
    )


def _value_of(annotation: Any) -> Value:
    if annotation is bool:
        return Value(bool, "", "True or False", (True, False).__contains__)
    if get_origin(annotation) is Literal:
        choices = get_args(annotation)
        *others, last = choices
        return Value(annotation, "", f"{', '.join(others)} or {last}", choices.__contains__)
    value: Value = annotation.__metadata__[0]
    return value
