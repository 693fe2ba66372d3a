"""The messages of a GraphDef, declared here so that we need no TensorFlow."""

from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

from xdsl_ge.dialects import ge

_TYPE_NAMES = """
    INVALID FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8
    QINT32 BFLOAT16 QINT16 QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64
""".split()

_GE_NAMES = {"INVALID": "UNDEFINED", "BFLOAT16": "BF16", "HALF": "FLOAT16"}
_REFERENCE = 100

ELEMENT_TYPES = {
    number + offset: ge.DataType[_GE_NAMES.get(name, name)]
    for number, name in enumerate(_TYPE_NAMES)
    for offset in (0, _REFERENCE)
}

# Each field is `number:name:type`, with `*` if it repeats and `|` if it is one of a
# choice. A map is a list of entries, which is the same in text and on the wire.
_MESSAGES = {
    "GraphDef": "1:node:*NodeDef 2:library:Library 3:version:int32 4:versions:Versions",
    "Versions": "1:producer:int32 2:min_consumer:int32 3:bad_consumers:*int32",
    "NodeDef": "1:name:string 2:op:string 3:input:*string 4:device:bytes 5:attr:*Attr",
    "Attr": "1:key:string 2:value:AttrValue",
    "AttrValue": """
        1:list:|ListValue 2:s:|bytes 3:i:|int64 4:f:|float 5:b:|bool 6:type:|DataType
        7:shape:|Shape 8:tensor:|Tensor 9:placeholder:|string 10:func:|Function""",
    "ListValue": """
        2:s:*bytes 3:i:*int64 4:f:*float 5:b:*bool 6:type:*DataType 7:shape:*Shape
        8:tensor:*Tensor 9:func:*Function""",
    "Function": "1:name:string 2:attr:*Attr",
    "Shape": "2:dim:*Dim 3:unknown_rank:bool",
    "Dim": "1:size:int64 2:name:bytes",
    "Tensor": """
        1:dtype:DataType 2:tensor_shape:Shape 3:version_number:int32
        4:tensor_content:bytes 5:float_val:*float 6:double_val:*double 7:int_val:*int32
        8:string_val:*bytes 9:scomplex_val:*float 10:int64_val:*int64 11:bool_val:*bool
        12:dcomplex_val:*double 13:half_val:*int32 16:uint32_val:*uint32
        17:uint64_val:*uint64""",
    "Library": "1:function:*FunctionDef",
    "FunctionDef": """
        1:signature:OpDef 3:node_def:*NodeDef 4:ret:*Alias 5:attr:*Attr
        6:control_ret:*Alias""",
    "Alias": "1:key:string 2:value:string",
    "OpDef": """
        1:name:string 2:input_arg:*ArgDef 3:output_arg:*ArgDef 4:attr:*AttrDef
        5:summary:bytes 6:description:bytes 17:is_stateful:bool
        20:control_output:*bytes 21:is_distributed_communication:bool""",
    "ArgDef": """
        1:name:string 2:description:bytes 3:type:DataType 4:type_attr:bytes
        5:number_attr:bytes 6:type_list_attr:bytes 16:is_ref:bool""",
    "AttrDef": """
        1:name:bytes 2:type:bytes 3:default_value:AttrValue 4:description:bytes
        5:has_minimum:bool 6:minimum:int64 7:allowed_values:AttrValue""",
}

UNREAD = """
    arg_attr debug_info experimental_debug_info experimental_full_type experimental_type
    gradient handle_data registered_gradients resource_arg_unique_id variant_val
""".split()
"""The fields that hold other messages, none of which bears on a result."""


def _declare() -> Any:
    file = FileDescriptorProto(name="graph.proto", package="xdsl_ge", syntax="proto3")
    types = file.enum_type.add(name="DataType").value
    for number, name in enumerate(_TYPE_NAMES):
        types.add(name=f"DT_{name}", number=number)
        types.add(name=f"DT_{name}_REF", number=number + _REFERENCE)
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        if "|" in fields:
            message.oneof_decl.add(name="value")
        for number, key, kind in (text.split(":") for text in fields.split()):
            field = message.field.add(name=key, number=int(number))
            if kind[0] == "*":
                field.label = FieldDescriptorProto.LABEL_REPEATED
            elif kind[0] == "|":
                field.oneof_index = 0
            if (kind := kind.lstrip("*|")).islower():
                field.type = getattr(FieldDescriptorProto, f"TYPE_{kind.upper()}")
            else:
                field.type_name = kind
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(file)
    graph_def = pool.FindMessageTypeByName("xdsl_ge.GraphDef")
    return message_factory.GetMessageClass(graph_def)


GraphDef: Any = _declare()
