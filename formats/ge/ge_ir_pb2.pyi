from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
DT_BF16: DataType
DT_BOOL: DataType
DT_COMPLEX128: DataType
DT_COMPLEX32: DataType
DT_COMPLEX64: DataType
DT_DOUBLE: DataType
DT_DUAL: DataType
DT_DUAL_SUB_INT8: DataType
DT_DUAL_SUB_UINT8: DataType
DT_FLOAT: DataType
DT_FLOAT16: DataType
DT_FLOAT4_E1M2: DataType
DT_FLOAT4_E2M1: DataType
DT_FLOAT6_E2M3: DataType
DT_FLOAT6_E3M2: DataType
DT_FLOAT8_E4M3FN: DataType
DT_FLOAT8_E5M2: DataType
DT_FLOAT8_E8M0: DataType
DT_HIFLOAT4: DataType
DT_HIFLOAT8: DataType
DT_INT16: DataType
DT_INT2: DataType
DT_INT32: DataType
DT_INT4: DataType
DT_INT64: DataType
DT_INT8: DataType
DT_QINT16: DataType
DT_QINT32: DataType
DT_QINT8: DataType
DT_QUINT16: DataType
DT_QUINT8: DataType
DT_RESOURCE: DataType
DT_STRING: DataType
DT_STRING_REF: DataType
DT_UINT1: DataType
DT_UINT16: DataType
DT_UINT2: DataType
DT_UINT32: DataType
DT_UINT64: DataType
DT_UINT8: DataType
DT_UNDEFINED: DataType
DT_VARIANT: DataType
VT_LIST_BOOL: ListValueType
VT_LIST_BYTES: ListValueType
VT_LIST_DATA_TYPE: ListValueType
VT_LIST_FLOAT: ListValueType
VT_LIST_GRAPH: ListValueType
VT_LIST_INT: ListValueType
VT_LIST_NAMED_ATTRS: ListValueType
VT_LIST_NONE: ListValueType
VT_LIST_STRING: ListValueType
VT_LIST_TENSOR: ListValueType
VT_LIST_TENSOR_DESC: ListValueType

class AttrDef(_message.Message):
    __slots__ = ["b", "bt", "dt", "expression", "f", "func", "g", "i", "list", "list_list_float", "list_list_int", "s", "t", "td"]
    BT_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    DT_FIELD_NUMBER: _ClassVar[int]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    FUNC_FIELD_NUMBER: _ClassVar[int]
    F_FIELD_NUMBER: _ClassVar[int]
    G_FIELD_NUMBER: _ClassVar[int]
    I_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    LIST_LIST_FLOAT_FIELD_NUMBER: _ClassVar[int]
    LIST_LIST_INT_FIELD_NUMBER: _ClassVar[int]
    S_FIELD_NUMBER: _ClassVar[int]
    TD_FIELD_NUMBER: _ClassVar[int]
    T_FIELD_NUMBER: _ClassVar[int]
    b: bool
    bt: bytes
    dt: int
    expression: bytes
    f: float
    func: NamedAttrs
    g: GraphDef
    i: int
    list: ListValue
    list_list_float: ListListFloat
    list_list_int: ListListInt
    s: bytes
    t: TensorDef
    td: TensorDescriptor
    def __init__(self, list: _Optional[_Union[ListValue, _Mapping]] = ..., s: _Optional[bytes] = ..., i: _Optional[int] = ..., f: _Optional[float] = ..., b: bool = ..., bt: _Optional[bytes] = ..., func: _Optional[_Union[NamedAttrs, _Mapping]] = ..., td: _Optional[_Union[TensorDescriptor, _Mapping]] = ..., t: _Optional[_Union[TensorDef, _Mapping]] = ..., g: _Optional[_Union[GraphDef, _Mapping]] = ..., list_list_int: _Optional[_Union[ListListInt, _Mapping]] = ..., dt: _Optional[int] = ..., list_list_float: _Optional[_Union[ListListFloat, _Mapping]] = ..., expression: _Optional[bytes] = ...) -> None: ...

class AttrEntry(_message.Message):
    __slots__ = ["key", "value"]
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    key: str
    value: AttrDef
    def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[AttrDef, _Mapping]] = ...) -> None: ...

class AttrGroups(_message.Message):
    __slots__ = ["attr_group_def", "other_group_def"]
    class Group(_message.Message):
        __slots__ = ["shape_env_attr_group", "tensor_attr_group"]
        SHAPE_ENV_ATTR_GROUP_FIELD_NUMBER: _ClassVar[int]
        TENSOR_ATTR_GROUP_FIELD_NUMBER: _ClassVar[int]
        shape_env_attr_group: AttrGroups.ShapeEnvironment
        tensor_attr_group: AttrGroups.Symbols
        def __init__(self, tensor_attr_group: _Optional[_Union[AttrGroups.Symbols, _Mapping]] = ..., shape_env_attr_group: _Optional[_Union[AttrGroups.ShapeEnvironment, _Mapping]] = ...) -> None: ...
    class Others(_message.Message):
        __slots__ = ["attr"]
        class AttrEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: AttrGroups.Scalar
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[AttrGroups.Scalar, _Mapping]] = ...) -> None: ...
        ATTR_FIELD_NUMBER: _ClassVar[int]
        attr: _containers.MessageMap[str, AttrGroups.Scalar]
        def __init__(self, attr: _Optional[_Mapping[str, AttrGroups.Scalar]] = ...) -> None: ...
    class Scalar(_message.Message):
        __slots__ = ["b", "bt", "f", "i", "s"]
        BT_FIELD_NUMBER: _ClassVar[int]
        B_FIELD_NUMBER: _ClassVar[int]
        F_FIELD_NUMBER: _ClassVar[int]
        I_FIELD_NUMBER: _ClassVar[int]
        S_FIELD_NUMBER: _ClassVar[int]
        b: bool
        bt: bytes
        f: float
        i: int
        s: bytes
        def __init__(self, s: _Optional[bytes] = ..., i: _Optional[int] = ..., f: _Optional[float] = ..., b: bool = ..., bt: _Optional[bytes] = ...) -> None: ...
    class ShapeEnvironment(_message.Message):
        __slots__ = ["replacements", "shape_setting", "symbol_assert_infos", "symbol_check_infos", "symbol_to_source", "symbol_to_value", "unique_sym_id", "value_to_symbol"]
        class Check(_message.Message):
            __slots__ = ["dfx", "expr", "file", "line"]
            DFX_FIELD_NUMBER: _ClassVar[int]
            EXPR_FIELD_NUMBER: _ClassVar[int]
            FILE_FIELD_NUMBER: _ClassVar[int]
            LINE_FIELD_NUMBER: _ClassVar[int]
            dfx: str
            expr: str
            file: str
            line: int
            def __init__(self, expr: _Optional[str] = ..., file: _Optional[str] = ..., line: _Optional[int] = ..., dfx: _Optional[str] = ...) -> None: ...
        class Names(_message.Message):
            __slots__ = ["symbols"]
            SYMBOLS_FIELD_NUMBER: _ClassVar[int]
            symbols: _containers.RepeatedScalarFieldContainer[str]
            def __init__(self, symbols: _Optional[_Iterable[str]] = ...) -> None: ...
        class Replacement(_message.Message):
            __slots__ = ["rank", "replace_expr"]
            RANK_FIELD_NUMBER: _ClassVar[int]
            REPLACE_EXPR_FIELD_NUMBER: _ClassVar[int]
            rank: int
            replace_expr: str
            def __init__(self, replace_expr: _Optional[str] = ..., rank: _Optional[int] = ...) -> None: ...
        class ReplacementsEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: AttrGroups.ShapeEnvironment.Replacement
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[AttrGroups.ShapeEnvironment.Replacement, _Mapping]] = ...) -> None: ...
        class Setting(_message.Message):
            __slots__ = ["dynamic_mode", "specialize_zero_one"]
            DYNAMIC_MODE_FIELD_NUMBER: _ClassVar[int]
            SPECIALIZE_ZERO_ONE_FIELD_NUMBER: _ClassVar[int]
            dynamic_mode: int
            specialize_zero_one: bool
            def __init__(self, specialize_zero_one: bool = ..., dynamic_mode: _Optional[int] = ...) -> None: ...
        class Source(_message.Message):
            __slots__ = ["dim_idx", "input_data_idx"]
            DIM_IDX_FIELD_NUMBER: _ClassVar[int]
            INPUT_DATA_IDX_FIELD_NUMBER: _ClassVar[int]
            dim_idx: int
            input_data_idx: int
            def __init__(self, input_data_idx: _Optional[int] = ..., dim_idx: _Optional[int] = ...) -> None: ...
        class SymbolToSourceEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: AttrGroups.ShapeEnvironment.Source
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[AttrGroups.ShapeEnvironment.Source, _Mapping]] = ...) -> None: ...
        class SymbolToValueEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: int
            def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
        class ValueToSymbolEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: int
            value: AttrGroups.ShapeEnvironment.Names
            def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[AttrGroups.ShapeEnvironment.Names, _Mapping]] = ...) -> None: ...
        REPLACEMENTS_FIELD_NUMBER: _ClassVar[int]
        SHAPE_SETTING_FIELD_NUMBER: _ClassVar[int]
        SYMBOL_ASSERT_INFOS_FIELD_NUMBER: _ClassVar[int]
        SYMBOL_CHECK_INFOS_FIELD_NUMBER: _ClassVar[int]
        SYMBOL_TO_SOURCE_FIELD_NUMBER: _ClassVar[int]
        SYMBOL_TO_VALUE_FIELD_NUMBER: _ClassVar[int]
        UNIQUE_SYM_ID_FIELD_NUMBER: _ClassVar[int]
        VALUE_TO_SYMBOL_FIELD_NUMBER: _ClassVar[int]
        replacements: _containers.MessageMap[str, AttrGroups.ShapeEnvironment.Replacement]
        shape_setting: AttrGroups.ShapeEnvironment.Setting
        symbol_assert_infos: _containers.RepeatedCompositeFieldContainer[AttrGroups.ShapeEnvironment.Check]
        symbol_check_infos: _containers.RepeatedCompositeFieldContainer[AttrGroups.ShapeEnvironment.Check]
        symbol_to_source: _containers.MessageMap[str, AttrGroups.ShapeEnvironment.Source]
        symbol_to_value: _containers.ScalarMap[str, int]
        unique_sym_id: int
        value_to_symbol: _containers.MessageMap[int, AttrGroups.ShapeEnvironment.Names]
        def __init__(self, symbol_to_value: _Optional[_Mapping[str, int]] = ..., value_to_symbol: _Optional[_Mapping[int, AttrGroups.ShapeEnvironment.Names]] = ..., symbol_to_source: _Optional[_Mapping[str, AttrGroups.ShapeEnvironment.Source]] = ..., replacements: _Optional[_Mapping[str, AttrGroups.ShapeEnvironment.Replacement]] = ..., symbol_check_infos: _Optional[_Iterable[_Union[AttrGroups.ShapeEnvironment.Check, _Mapping]]] = ..., symbol_assert_infos: _Optional[_Iterable[_Union[AttrGroups.ShapeEnvironment.Check, _Mapping]]] = ..., shape_setting: _Optional[_Union[AttrGroups.ShapeEnvironment.Setting, _Mapping]] = ..., unique_sym_id: _Optional[int] = ...) -> None: ...
    class Symbols(_message.Message):
        __slots__ = ["origin_symbol_shape", "symbolic_value"]
        ORIGIN_SYMBOL_SHAPE_FIELD_NUMBER: _ClassVar[int]
        SYMBOLIC_VALUE_FIELD_NUMBER: _ClassVar[int]
        origin_symbol_shape: _containers.RepeatedScalarFieldContainer[str]
        symbolic_value: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, origin_symbol_shape: _Optional[_Iterable[str]] = ..., symbolic_value: _Optional[_Iterable[str]] = ...) -> None: ...
    ATTR_GROUP_DEF_FIELD_NUMBER: _ClassVar[int]
    OTHER_GROUP_DEF_FIELD_NUMBER: _ClassVar[int]
    attr_group_def: _containers.RepeatedCompositeFieldContainer[AttrGroups.Group]
    other_group_def: AttrGroups.Others
    def __init__(self, other_group_def: _Optional[_Union[AttrGroups.Others, _Mapping]] = ..., attr_group_def: _Optional[_Iterable[_Union[AttrGroups.Group, _Mapping]]] = ...) -> None: ...

class GraphDef(_message.Message):
    __slots__ = ["attr", "attr_groups", "input", "name", "op", "output"]
    ATTR_FIELD_NUMBER: _ClassVar[int]
    ATTR_GROUPS_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    attr: _containers.RepeatedCompositeFieldContainer[AttrEntry]
    attr_groups: AttrGroups
    input: _containers.RepeatedScalarFieldContainer[str]
    name: str
    op: _containers.RepeatedCompositeFieldContainer[OpDef]
    output: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., input: _Optional[_Iterable[str]] = ..., output: _Optional[_Iterable[str]] = ..., op: _Optional[_Iterable[_Union[OpDef, _Mapping]]] = ..., attr: _Optional[_Iterable[_Union[AttrEntry, _Mapping]]] = ..., attr_groups: _Optional[_Union[AttrGroups, _Mapping]] = ...) -> None: ...

class ListListFloat(_message.Message):
    __slots__ = ["list_list_f"]
    class Row(_message.Message):
        __slots__ = ["list_f"]
        LIST_F_FIELD_NUMBER: _ClassVar[int]
        list_f: _containers.RepeatedScalarFieldContainer[float]
        def __init__(self, list_f: _Optional[_Iterable[float]] = ...) -> None: ...
    LIST_LIST_F_FIELD_NUMBER: _ClassVar[int]
    list_list_f: _containers.RepeatedCompositeFieldContainer[ListListFloat.Row]
    def __init__(self, list_list_f: _Optional[_Iterable[_Union[ListListFloat.Row, _Mapping]]] = ...) -> None: ...

class ListListInt(_message.Message):
    __slots__ = ["list_list_i"]
    class Row(_message.Message):
        __slots__ = ["list_i"]
        LIST_I_FIELD_NUMBER: _ClassVar[int]
        list_i: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, list_i: _Optional[_Iterable[int]] = ...) -> None: ...
    LIST_LIST_I_FIELD_NUMBER: _ClassVar[int]
    list_list_i: _containers.RepeatedCompositeFieldContainer[ListListInt.Row]
    def __init__(self, list_list_i: _Optional[_Iterable[_Union[ListListInt.Row, _Mapping]]] = ...) -> None: ...

class ListValue(_message.Message):
    __slots__ = ["b", "bt", "dt", "f", "g", "i", "na", "s", "t", "td", "val_type"]
    BT_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    DT_FIELD_NUMBER: _ClassVar[int]
    F_FIELD_NUMBER: _ClassVar[int]
    G_FIELD_NUMBER: _ClassVar[int]
    I_FIELD_NUMBER: _ClassVar[int]
    NA_FIELD_NUMBER: _ClassVar[int]
    S_FIELD_NUMBER: _ClassVar[int]
    TD_FIELD_NUMBER: _ClassVar[int]
    T_FIELD_NUMBER: _ClassVar[int]
    VAL_TYPE_FIELD_NUMBER: _ClassVar[int]
    b: _containers.RepeatedScalarFieldContainer[bool]
    bt: _containers.RepeatedScalarFieldContainer[bytes]
    dt: _containers.RepeatedScalarFieldContainer[int]
    f: _containers.RepeatedScalarFieldContainer[float]
    g: _containers.RepeatedCompositeFieldContainer[GraphDef]
    i: _containers.RepeatedScalarFieldContainer[int]
    na: _containers.RepeatedCompositeFieldContainer[NamedAttrs]
    s: _containers.RepeatedScalarFieldContainer[bytes]
    t: _containers.RepeatedCompositeFieldContainer[TensorDef]
    td: _containers.RepeatedCompositeFieldContainer[TensorDescriptor]
    val_type: ListValueType
    def __init__(self, s: _Optional[_Iterable[bytes]] = ..., i: _Optional[_Iterable[int]] = ..., f: _Optional[_Iterable[float]] = ..., b: _Optional[_Iterable[bool]] = ..., bt: _Optional[_Iterable[bytes]] = ..., td: _Optional[_Iterable[_Union[TensorDescriptor, _Mapping]]] = ..., t: _Optional[_Iterable[_Union[TensorDef, _Mapping]]] = ..., g: _Optional[_Iterable[_Union[GraphDef, _Mapping]]] = ..., na: _Optional[_Iterable[_Union[NamedAttrs, _Mapping]]] = ..., dt: _Optional[_Iterable[int]] = ..., val_type: _Optional[_Union[ListValueType, str]] = ...) -> None: ...

class ModelDef(_message.Message):
    __slots__ = ["attr", "attr_groups", "custom_version", "graph", "name", "version"]
    ATTR_FIELD_NUMBER: _ClassVar[int]
    ATTR_GROUPS_FIELD_NUMBER: _ClassVar[int]
    CUSTOM_VERSION_FIELD_NUMBER: _ClassVar[int]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    attr: _containers.RepeatedCompositeFieldContainer[AttrEntry]
    attr_groups: AttrGroups
    custom_version: str
    graph: _containers.RepeatedCompositeFieldContainer[GraphDef]
    name: str
    version: int
    def __init__(self, name: _Optional[str] = ..., version: _Optional[int] = ..., custom_version: _Optional[str] = ..., graph: _Optional[_Iterable[_Union[GraphDef, _Mapping]]] = ..., attr: _Optional[_Iterable[_Union[AttrEntry, _Mapping]]] = ..., attr_groups: _Optional[_Union[AttrGroups, _Mapping]] = ...) -> None: ...

class NamedAttrs(_message.Message):
    __slots__ = ["attr", "name"]
    ATTR_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    attr: _containers.RepeatedCompositeFieldContainer[AttrEntry]
    name: str
    def __init__(self, name: _Optional[str] = ..., attr: _Optional[_Iterable[_Union[AttrEntry, _Mapping]]] = ...) -> None: ...

class OpDef(_message.Message):
    __slots__ = ["attr", "attr_groups", "dst_index", "dst_name", "has_out_attr", "id", "input", "input_desc", "input_i", "input_name", "is_input_const", "name", "output_desc", "output_i", "src_index", "src_name", "stream_id", "subgraph_name", "type", "workspace", "workspace_bytes"]
    ATTR_FIELD_NUMBER: _ClassVar[int]
    ATTR_GROUPS_FIELD_NUMBER: _ClassVar[int]
    DST_INDEX_FIELD_NUMBER: _ClassVar[int]
    DST_NAME_FIELD_NUMBER: _ClassVar[int]
    HAS_OUT_ATTR_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    INPUT_DESC_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    INPUT_I_FIELD_NUMBER: _ClassVar[int]
    INPUT_NAME_FIELD_NUMBER: _ClassVar[int]
    IS_INPUT_CONST_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_DESC_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_I_FIELD_NUMBER: _ClassVar[int]
    SRC_INDEX_FIELD_NUMBER: _ClassVar[int]
    SRC_NAME_FIELD_NUMBER: _ClassVar[int]
    STREAM_ID_FIELD_NUMBER: _ClassVar[int]
    SUBGRAPH_NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_BYTES_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    attr: _containers.RepeatedCompositeFieldContainer[AttrEntry]
    attr_groups: AttrGroups
    dst_index: _containers.RepeatedScalarFieldContainer[int]
    dst_name: _containers.RepeatedScalarFieldContainer[str]
    has_out_attr: bool
    id: int
    input: _containers.RepeatedScalarFieldContainer[str]
    input_desc: _containers.RepeatedCompositeFieldContainer[TensorDescriptor]
    input_i: _containers.RepeatedScalarFieldContainer[int]
    input_name: _containers.RepeatedScalarFieldContainer[str]
    is_input_const: _containers.RepeatedScalarFieldContainer[bool]
    name: str
    output_desc: _containers.RepeatedCompositeFieldContainer[TensorDescriptor]
    output_i: _containers.RepeatedScalarFieldContainer[int]
    src_index: _containers.RepeatedScalarFieldContainer[int]
    src_name: _containers.RepeatedScalarFieldContainer[str]
    stream_id: int
    subgraph_name: _containers.RepeatedScalarFieldContainer[str]
    type: str
    workspace: _containers.RepeatedScalarFieldContainer[int]
    workspace_bytes: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., input: _Optional[_Iterable[str]] = ..., attr: _Optional[_Iterable[_Union[AttrEntry, _Mapping]]] = ..., attr_groups: _Optional[_Union[AttrGroups, _Mapping]] = ..., has_out_attr: bool = ..., id: _Optional[int] = ..., stream_id: _Optional[int] = ..., input_name: _Optional[_Iterable[str]] = ..., src_name: _Optional[_Iterable[str]] = ..., src_index: _Optional[_Iterable[int]] = ..., dst_name: _Optional[_Iterable[str]] = ..., dst_index: _Optional[_Iterable[int]] = ..., input_i: _Optional[_Iterable[int]] = ..., output_i: _Optional[_Iterable[int]] = ..., workspace: _Optional[_Iterable[int]] = ..., workspace_bytes: _Optional[_Iterable[int]] = ..., is_input_const: _Optional[_Iterable[bool]] = ..., input_desc: _Optional[_Iterable[_Union[TensorDescriptor, _Mapping]]] = ..., output_desc: _Optional[_Iterable[_Union[TensorDescriptor, _Mapping]]] = ..., subgraph_name: _Optional[_Iterable[str]] = ...) -> None: ...

class ShapeDef(_message.Message):
    __slots__ = ["dim"]
    DIM_FIELD_NUMBER: _ClassVar[int]
    dim: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, dim: _Optional[_Iterable[int]] = ...) -> None: ...

class TensorDef(_message.Message):
    __slots__ = ["data", "desc"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    DESC_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    desc: TensorDescriptor
    def __init__(self, desc: _Optional[_Union[TensorDescriptor, _Mapping]] = ..., data: _Optional[bytes] = ...) -> None: ...

class TensorDescriptor(_message.Message):
    __slots__ = ["attr", "attr_groups", "cmps_size", "cmps_tab", "cmps_tab_offset", "data_offset", "device_type", "dtype", "has_out_attr", "input_tensor", "layout", "name", "output_tensor", "real_dim_cnt", "reuse_input", "reuse_input_index", "shape", "size", "weight_size"]
    ATTR_FIELD_NUMBER: _ClassVar[int]
    ATTR_GROUPS_FIELD_NUMBER: _ClassVar[int]
    CMPS_SIZE_FIELD_NUMBER: _ClassVar[int]
    CMPS_TAB_FIELD_NUMBER: _ClassVar[int]
    CMPS_TAB_OFFSET_FIELD_NUMBER: _ClassVar[int]
    DATA_OFFSET_FIELD_NUMBER: _ClassVar[int]
    DEVICE_TYPE_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    HAS_OUT_ATTR_FIELD_NUMBER: _ClassVar[int]
    INPUT_TENSOR_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_TENSOR_FIELD_NUMBER: _ClassVar[int]
    REAL_DIM_CNT_FIELD_NUMBER: _ClassVar[int]
    REUSE_INPUT_FIELD_NUMBER: _ClassVar[int]
    REUSE_INPUT_INDEX_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_SIZE_FIELD_NUMBER: _ClassVar[int]
    attr: _containers.RepeatedCompositeFieldContainer[AttrEntry]
    attr_groups: AttrGroups
    cmps_size: int
    cmps_tab: str
    cmps_tab_offset: int
    data_offset: int
    device_type: str
    dtype: DataType
    has_out_attr: bool
    input_tensor: bool
    layout: str
    name: str
    output_tensor: bool
    real_dim_cnt: int
    reuse_input: bool
    reuse_input_index: int
    shape: ShapeDef
    size: int
    weight_size: int
    def __init__(self, name: _Optional[str] = ..., dtype: _Optional[_Union[DataType, str]] = ..., shape: _Optional[_Union[ShapeDef, _Mapping]] = ..., layout: _Optional[str] = ..., attr: _Optional[_Iterable[_Union[AttrEntry, _Mapping]]] = ..., attr_groups: _Optional[_Union[AttrGroups, _Mapping]] = ..., has_out_attr: bool = ..., size: _Optional[int] = ..., weight_size: _Optional[int] = ..., reuse_input: bool = ..., output_tensor: bool = ..., device_type: _Optional[str] = ..., input_tensor: bool = ..., real_dim_cnt: _Optional[int] = ..., reuse_input_index: _Optional[int] = ..., data_offset: _Optional[int] = ..., cmps_size: _Optional[int] = ..., cmps_tab: _Optional[str] = ..., cmps_tab_offset: _Optional[int] = ...) -> None: ...

class ListValueType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class DataType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
