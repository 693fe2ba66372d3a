"""Every kernel honours or refuses each attribute that its op declares."""

import inspect

import numpy as np
import pytest
from kernel_calls import array, run
from kernel_cases import CASES

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.signature_table import registered_signature
from xdsl_ge.interpreters.kernels import KernelError
from xdsl_ge.interpreters.kernels.definition import KERNELS, SPECIAL_KEYWORDS


@pytest.mark.parametrize("op", KERNELS, ids=lambda op: op.__name__)
def test_a_kernel_takes_its_attributes_from_the_definition(op):
    kernel, declared = KERNELS[op], op.declared_signature().attributes
    assert {*kernel.keywords} <= {*declared, *SPECIAL_KEYWORDS}
    if not isinstance(kernel.function, np.ufunc):
        # A default is only for those ops of a family that lack the attribute.
        family = [k for k in KERNELS.values() if k.function is kernel.function]
        for name in inspect.getfullargspec(kernel.function).kwonlydefaults or ():
            assert {name in k.keywords for k in family} == {True, False}
    # What CANN declares and the class does not would be ignored in silence.
    if registered := registered_signature(op.name[3:]):
        assert registered.attributes.keys() <= declared.keys()


def other_than(value, kind):
    if kind.name.startswith("List"):
        return (*(value or ()), "x" if kind.name == "ListString" else 1)
    if isinstance(value, ge.DataType):
        return ge.DataType.COMPLEX128
    if isinstance(value, bool):
        return not value
    return value + ("x" if isinstance(value, str) else 7)


REFUSED = {
    f"{case.id}.{name}": (name, *case.values)
    for case in CASES
    for name in KERNELS[ge.NODE_CLASSES[case.id]].refused
}


@pytest.mark.parametrize("key", REFUSED)
def test_an_attribute_that_a_kernel_does_not_name_is_refused(key):
    name, op, inputs, outputs, attributes = REFUSED[key]
    declared = ge.NODE_CLASSES[op].declared_signature().attributes[name]
    value = 7 if declared.is_required else declared.default
    changed = {**attributes, name: other_than(value, declared.kind)}
    with pytest.raises(KernelError, match=name):
        run(op, inputs, [array(y).dtype for y in outputs], **changed)
