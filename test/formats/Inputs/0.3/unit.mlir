// ge-opt keeps the --aliases layout while this line comes first.
builtin.module {
  ge.graph "unit" attributes {_has_named_outputs = true, _atc_names = ["g", "Mul_0", "q", "Mul_1"], _onnx_model = #ge.func<"" {"opset:" = 18, tensors = ["size:0", "s", "shape:0", "t", "flat:0", "f", "length:0", "l", "divide:0", "y"], "dims:x" = ["n", "", ""], "dims:y" = ["n", ""]}>} {
    %x = ge.Data "x"()
        {index = 0, _specialized_shape = [1, 2, 2], _input_name_key = ["x"], _input_name_value = [0], _output_name_key = ["y"], _output_name_value = [0]}
        : () -> tensor<1x2x2xf32>
    %flat_shape = ge.Const "flat_shape"() {value = dense<[1, 4]> : tensor<2xi64>, _output_name_key = ["y"], _output_name_value = [0]} : () -> tensor<2xi64>
    %flat = ge.Reshape "flat"(%x, %flat_shape)
        {_input_name_key = ["x", "shape"], _input_name_value = [0, 1], _output_name_key = ["y"], _output_name_value = [0]}
        : (tensor<1x2x2xf32>, tensor<2xi64>) -> tensor<1x4xf32>
    %big = ge.Const "big"() {value = dense<100.0> : tensor<1xf32>, _output_name_key = ["y"], _output_name_value = [0]} : () -> tensor<1xf32>
    %g = ge.Mul "g"(%flat, %big)
        {_input_name_key = ["x1", "x2"], _input_name_value = [0, 1], _output_name_key = ["y"], _output_name_value = [0]}
        : (tensor<1x4xf32>, tensor<1xf32>) -> tensor<1x4xf32>
    %q = ge.Mul "q"(%g, %g)
        {_input_name_key = ["x1", "x2"], _input_name_value = [0, 1], _output_name_key = ["y"], _output_name_value = [0]}
        : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
    %length.Square = ge.Square "length/Square"(%q)
        {_inner_step = true, _datadump_original_op_names = ["length"], _input_name_key = ["x"], _input_name_value = [0], _output_name_key = ["y"], _output_name_value = [0]}
        : (tensor<1x4xf32>) -> tensor<1x4xf32>
    %length.Const = ge.Const "length/Const"() {value = dense<[0, 1]> : tensor<2xi64>, _output_name_key = ["y"], _output_name_value = [0]} : () -> tensor<2xi64>
    %length.ReduceSum = ge.ReduceSum "length/ReduceSum"(%length.Square, %length.Const)
        {keep_dims = true, _inner_step = true, _datadump_original_op_names = ["length"], _input_name_key = ["x", "axes"], _input_name_value = [0, 1], _output_name_key = ["y"], _output_name_value = [0]}
        : (tensor<1x4xf32>, tensor<2xi64>) -> tensor<1x1xf32>
    %length = ge.Sqrt "length"(%length.ReduceSum)
        {_onnx_op = #ge.func<"ReduceL2" {keepdims = 1, _0 = [0, 0, 0]}>, _input_name_key = ["x"], _input_name_value = [0], _output_name_key = ["y"], _output_name_value = [0]}
        : (tensor<1x1xf32>) -> tensor<1x1xf32>
    %divide = ge.RealDiv "divide"(%q, %length)
        {_input_name_key = ["x1", "x2"], _input_name_value = [0, 1], _output_name_key = ["y"], _output_name_value = [0]}
        : (tensor<1x4xf32>, tensor<1x1xf32>) -> tensor<1x4xf32>
    ge.NetOutput "NetOutput"(%divide) : (tensor<1x4xf32> {_origin_output_tensor_name = "y"}) -> ()
  }
}
