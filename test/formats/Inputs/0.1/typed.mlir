ge.graph "main" attributes {_graph_unknown_flag = false} fields {input = ["x:0"], output = ["call:0"]} model {name = "sample", version = 1, custom_version = "v", attributes = {memory_size = 1024}} {
  %x = ge.Data() {index = 0} fields {output_i = [0], stream_id = 1} -> (tensor<1x20x4x4xf16, #ge.layout<NCHW>> {size = 672, origin_data_type = "DT_FLOAT"})
  %any = ge.Data() {index = 1} -> (tensor<*xf32> {encoding = #ge.layout<NHWC>})
  %n = ge.Const "scope/常量 \22n\22:0"() {value = dense<3> : tensor<i32>}
  %w = ge.Const() {value = dense<[0x7FC00001, 0xFF800000, -0.0, 0.1]> : tensor<4xf32>}
  %flags = ge.Const() {value = dense<[true, false]> : tensor<2xi1>}
  %stripped = ge.Const() -> tensor<96x1x16x16xf16, #ge.layout<FRACTAL_Z:96(c0 = 16) from HWCN [3, 3, 1, 96]>>
  %ready = ge.NoOp() -> !ge.control
  %y, %y_done = ge.TransData(%x) after(%ready) {src_format = "NCHW", dst_format = "NC1HWC0"} -> (tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>, !ge.control)
  %c = ge.Cast(%any) {dst_type = f16} : (tensor<*xf32> as tensor<?x3xf32> {unset = ["origin_shape"]}) -> tensor<?x3xf16>
  %z, %z1 = ge.Op<Vendor> "z"(%y, none, %stripped, none) after(%y_done) {
      s = "text", raw = "\FF", i = -9223372036854775808, f = 0.1, zero = -0.0, inf = 0x7F800000 : f32, b = true, dt = ui8, code = #ge.dt<99>,
      bt = #ge.bytes<"0x01FF">, expression = #ge.expression<"0x00">, g = #ge.graph_def<"0x0A0167">, td = #ge.desc<tensor<2xi8> {size = 2}>,
      func = #ge.func<"f" {k = [1, 2]}>, t = #ge.tensor<"0x21" : tensor<2xi4>>, q = #ge.tensor<dense<"0x0102"> : tensor<2x!ge.dtype<qint8>>>,
      ints = [], floats = [1.5], strings = #ge.empty<string>, rows = [[1], []], float_rows = [[1.0], #ge.empty<float>], unset = #ge.empty<value>, "a/b-c" = [f16, f32]}
      fields {listed_inputs = 3} : (tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>, none as tensor<2xf32>, tensor<96x1x16x16xf16, #ge.layout<FRACTAL_Z:96(c0 = 16) from HWCN [3, 3, 1, 96]>>, none) -> (tensor<i32>, tensor<!ge.dtype<string>>)
  %merge = ge.Merge(%n, %next) -> tensor<i32>
  %next = ge.NextIteration(%merge) -> tensor<i32>
  %loop = ge.While(%z) -> tensor<i32> {
    ge.graph "cond" {
      %x = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      ge.NetOutput(%x)
    }
    ge.graph "body" {
      %x = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      ge.NetOutput(%x)
    }
  }
  %call, %call1 = ge.Case(%loop) -> (tensor<i32>, tensor<i32>) {
    ge.graph "" {}
    ge.graph "swapped" {
      %k = ge.Const() {value = dense<1> : tensor<i32>}
      ge.NetOutput(%k, %k) : (tensor<i32> {_parent_node_index = 1}, tensor<i32> {_parent_node_index = 0}) -> ()
    }
    ge.graph "loose" {
      %k = ge.Const() {value = dense<1> : tensor<i32>}
      ge.NetOutput(%k) unbound
    }
  }
  ge.NetOutput "out"(%call, %c, %w, %flags)
}
