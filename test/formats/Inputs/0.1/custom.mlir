!f16_1x20x4x4_NCHW = tensor<1x20x4x4xf16, #ge.layout<NCHW>>
!f16_96x1x16x16_FRACTAL_Z_96 = tensor<96x1x16x16xf16, #ge.layout<FRACTAL_Z:96(c0 = 16) from HWCN [3, 3, 1, 96]>>
!f16_1x2x4x4x16_NC1HWC0 = tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>
builtin.module {
  ge.graph "main" attributes {_graph_unknown_flag = false} fields {input = ["x:0"], output = ["call:0"]} model {name = "sample", version = 1, custom_version = "v", attributes = {memory_size = 1024}} {
    %x = ge.Data "x"()
        {index = 0} fields {output_i = [0], stream_id = 1}
        : () -> (!f16_1x20x4x4_NCHW {size = 672, origin_data_type = "DT_FLOAT"})
    %any = ge.Data "any"() {index = 1} : () -> (tensor<*xf32> {encoding = #ge.layout<NHWC>})
    %n = ge.Const "scope/\E5\B8\B8\E9\87\8F \22n\22:0"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %w = ge.Const "w"() {value = dense<"0x0100C07F000080FF00000080CDCCCC3D"> : tensor<4xf32>} : () -> tensor<4xf32>
    %flags = ge.Const "flags"() {value = dense<[true, false]> : tensor<2xi1>} : () -> tensor<2xi1>
    %stripped = ge.Const "stripped"() : () -> !f16_96x1x16x16_FRACTAL_Z_96
    %ready = ge.NoOp "ready"() : () -> !ge.control
    %y, %y_done = ge.TransData "y"(%x) after(%ready) {src_format = "NCHW", dst_format = "NC1HWC0"} : (!f16_1x20x4x4_NCHW) -> (!f16_1x2x4x4x16_NC1HWC0, !ge.control)
    %c = ge.Cast "c"(%any) {dst_type = f16} : (tensor<*xf32> as tensor<?x3xf32> {unset = ["origin_shape"]}) -> tensor<?x3xf16>
    %z, %z1 = ge.Op<Vendor> "z"(%y, none, %stripped, none) after(%y_done)
        {s = "text", raw = "\FF", i = -9223372036854775808, f = 0.1, zero = -0.0, inf = 0x7f800000 : f32, b = true, dt = ui8, code = #ge.dt<99>, bt = #ge.bytes<"0x01FF">, expression = #ge.expression<"0x00">, g = #ge.graph_def<"0x0A0167">, td = #ge.desc<tensor<2xi8> {size = 2}>, func = #ge.func<"f" {k = [1, 2]}>, t = #ge.tensor<"0x21" : tensor<2xi4>>, q = #ge.tensor<dense<"0x0102"> : tensor<2x!ge.dtype<qint8>>>, ints = [], floats = [1.5], strings = #ge.empty<string>, rows = [[1], []], float_rows = [[1.0], #ge.empty<float>], unset = #ge.empty<value>, "a/b-c" = [f16, f32]} fields {listed_inputs = 3}
        : (!f16_1x2x4x4x16_NC1HWC0, none as tensor<2xf32>, !f16_96x1x16x16_FRACTAL_Z_96, none) -> (tensor<i32>, tensor<!ge.dtype<string>>)
    %merge = ge.Merge "merge"(%n, %next) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %next = ge.NextIteration "next"(%merge) : (tensor<i32>) -> tensor<i32>
    %loop = ge.While "loop"(%z) : (tensor<i32>) -> tensor<i32> {
      ge.graph "cond" {
        %x = ge.Data "x"() {_parent_node_index = 0} : () -> tensor<i32>
        ge.NetOutput "NetOutput"(%x) : (tensor<i32>) -> ()
      }
      ge.graph "body" {
        %x = ge.Data "x"() {_parent_node_index = 0} : () -> tensor<i32>
        ge.NetOutput "NetOutput"(%x) : (tensor<i32>) -> ()
      }
    }
    %call, %call1 = ge.Case "call"(%loop) : (tensor<i32>) -> (tensor<i32>, tensor<i32>) {
      ge.graph "" {
      }
      ge.graph "swapped" {
        %k = ge.Const "k"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
        ge.NetOutput "NetOutput"(%k, %k) : (tensor<i32> {_parent_node_index = 1}, tensor<i32> {_parent_node_index = 0}) -> ()
      }
      ge.graph "loose" {
        %k = ge.Const "k"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
        ge.NetOutput "NetOutput"(%k) unbound : (tensor<i32>) -> ()
      }
    }
    ge.NetOutput "out"(%call, %c, %w, %flags) : (tensor<i32>, tensor<?x3xf16>, tensor<4xf32>, tensor<2xi1>) -> ()
  }
}
