"""What graphs and nodes have in common."""

from abc import ABCMeta
from collections.abc import Mapping
from typing import Any, ClassVar, NoReturn, Self, cast

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Attribute, Operation
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.lexer import Location

from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.ge.attributes import to_attributes


class _PlainSubclassing(ABCMeta):
    """No op has virtual subclasses, and looking for them makes `isinstance` slow."""

    __instancecheck__ = type.__instancecheck__
    __subclasscheck__ = type.__subclasscheck__


class GeOperation(Operation, metaclass=_PlainSubclassing):
    # By identity, as in xDSL, but without a call into Python for each look-up in a set.
    __hash__ = object.__hash__

    property_types: ClassVar[Mapping[str, type[Attribute]]]
    """The properties that the op may have."""

    source: Location | None = None
    """Where the op stands in the text that it came from."""

    @classmethod
    def create(
        cls,
        *,
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
        **parts: Any,
    ) -> Self:
        """xDSL's generic parser ends here, so here its spellings become ours."""
        return super().create(
            properties=to_attributes(properties),
            attributes=to_attributes(attributes),
            **parts,
        )

    @property
    def fields(self) -> Mapping[str, Attribute]:
        """What GE stores beside the attributes, such as a node's stream."""
        if "fields" not in self.properties:
            return {}
        return cast(DictionaryAttr, self.properties["fields"]).data

    def describe(self) -> str:
        """How a message names the op."""
        return self.name

    def verify_properties(self) -> None:
        for key, value in self.properties.items():
            if type(value) is not self.property_types.get(key):
                raise VerifyException(f"unexpected property {quote(key)} = {value}")

    def emit_error(self, message: str, underlying_error: Exception) -> NoReturn:
        """Names the op, where xDSL would print the whole module."""
        if isinstance(underlying_error, VerifyException):
            raise GeError(str(underlying_error), self) from underlying_error
        underlying_error.add_note(f"at {self.describe()}")
        raise underlying_error
