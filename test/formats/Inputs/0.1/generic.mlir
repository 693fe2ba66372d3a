"builtin.module"() ({
  "ge.graph"() <{name = "main", fields = {input = ["x:0"], output = ["call:0"]}, model = {name = "sample", version = 1 : i64, custom_version = "v", attributes = {memory_size = 1024 : i64}}}> ({
    %0 = "ge.Data"() <{name = "x", fields = {output_i = [0 : i64], stream_id = 1 : i64}, outputs = #ge.ports<0 {size = 672, origin_data_type = "DT_FLOAT"}>}> {index = 0 : i64} : () -> tensor<1x20x4x4xf16, #ge.layout<NCHW>>
    %1 = "ge.Data"() <{name = "any", outputs = #ge.ports<0 {encoding = #ge.layout<NHWC>}>}> {index = 1 : i64} : () -> tensor<*xf32>
    %n = "ge.Const"() <{name = "scope/\E5\B8\B8\E9\87\8F \22n\22:0"}> {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %2 = "ge.Const"() <{name = "w"}> {value = dense<"0x0100C07F000080FF00000080CDCCCC3D"> : tensor<4xf32>} : () -> tensor<4xf32>
    %3 = "ge.Const"() <{name = "flags"}> {value = dense<[true, false]> : tensor<2xi1>} : () -> tensor<2xi1>
    %4 = "ge.Const"() <{name = "stripped"}> : () -> tensor<96x1x16x16xf16, #ge.layout<FRACTAL_Z:96(c0 = 16) from HWCN [3, 3, 1, 96]>>
    %5 = "ge.NoOp"() <{name = "ready"}> : () -> !ge.control
    %6, %7 = "ge.TransData"(%0, %5) <{name = "y"}> {src_format = "NCHW", dst_format = "NC1HWC0"} : (tensor<1x20x4x4xf16, #ge.layout<NCHW>>, !ge.control) -> (tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>, !ge.control)
    %8 = "ge.Cast"(%1) <{name = "c", inputs = #ge.ports<0 as tensor<?x3xf32> {unset = ["origin_shape"]}>}> {dst_type = f16} : (tensor<*xf32>) -> tensor<?x3xf16>
    %9, %z1 = "ge.Op"(%6, %4, %7) <{name = "z", fields = {listed_inputs = 3 : i64}, inputs = #ge.ports<1 as tensor<2xf32>>, absent = #ge.absent<1, 3>, type = "Vendor"}> {s = "text", raw = "\FF", i = -9223372036854775808 : i64, f = 1.000000e-01 : f32, zero = -0.000000e+00 : f32, inf = 0x7f800000 : f32, b = true, dt = ui8, code = #ge.dt<99>, bt = #ge.bytes<"0x01FF">, expression = #ge.expression<"0x00">, g = #ge.graph_def<"0x0A0167">, td = #ge.desc<tensor<2xi8> {size = 2}>, func = #ge.func<"f" {k = [1, 2]}>, t = #ge.tensor<"0x21" : tensor<2xi4>>, q = #ge.tensor<dense<"0x0102"> : tensor<2x!ge.dtype<qint8>>>, ints = [], floats = [1.500000e+00 : f32], strings = #ge.empty<string>, rows = [[1 : i64], []], float_rows = [[1.000000e+00 : f32], #ge.empty<float>], unset = #ge.empty<value>, "a/b-c" = [f16, f32]} : (tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>, tensor<96x1x16x16xf16, #ge.layout<FRACTAL_Z:96(c0 = 16) from HWCN [3, 3, 1, 96]>>, !ge.control) -> (tensor<i32>, tensor<!ge.dtype<string>>)
    %10 = "ge.Merge"(%n, %11) <{name = "merge"}> : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %11 = "ge.NextIteration"(%10) <{name = "next"}> : (tensor<i32>) -> tensor<i32>
    %12 = "ge.While"(%9) <{name = "loop"}> ({
      "ge.graph"() <{name = "cond"}> ({
        %13 = "ge.Data"() <{name = "x"}> {_parent_node_index = 0 : i64} : () -> tensor<i32>
        "ge.NetOutput"(%13) <{name = "NetOutput"}> : (tensor<i32>) -> ()
      }) : () -> ()
      "ge.graph"() <{name = "body"}> ({
        %13 = "ge.Data"() <{name = "x"}> {_parent_node_index = 0 : i64} : () -> tensor<i32>
        "ge.NetOutput"(%13) <{name = "NetOutput", inputs = #ge.ports<0 {_parent_node_index = 0}>}> : (tensor<i32>) -> ()
      }) : () -> ()
    }) : (tensor<i32>) -> tensor<i32>
    %13, %call1 = "ge.Case"(%12) <{name = "call"}> ({
      "ge.graph"() <{name = ""}> ({
      ^bb0:
      }) : () -> ()
      "ge.graph"() <{name = "swapped"}> ({
        %14 = "ge.Const"() <{name = "k"}> {value = dense<1> : tensor<i32>} : () -> tensor<i32>
        "ge.NetOutput"(%14, %14) <{name = "NetOutput", inputs = #ge.ports<0 {_parent_node_index = 1}, 1 {_parent_node_index = 0}>}> : (tensor<i32>, tensor<i32>) -> ()
      }) : () -> ()
      "ge.graph"() <{name = "loose"}> ({
        %14 = "ge.Const"() <{name = "k"}> {value = dense<1> : tensor<i32>} : () -> tensor<i32>
        "ge.NetOutput"(%14) <{name = "NetOutput"}> : (tensor<i32>) -> ()
      }) : () -> ()
    }) : (tensor<i32>) -> (tensor<i32>, tensor<i32>)
    "ge.NetOutput"(%13, %8, %2, %3) <{name = "out"}> : (tensor<i32>, tensor<?x3xf16>, tensor<4xf32>, tensor<2xi1>) -> ()
  }) {_graph_unknown_flag = false} : () -> ()
}) : () -> ()
