// RUN: ge-opt -p prepare-for-atc,prepare-for-atc --split-input-file --verify-diagnostics %s | filecheck %s

// CHECK-LABEL: "ports_are_named_and_counted"
ge.graph "ports_are_named_and_counted" {
  %x = ge.Data() -> tensor<2xf32>
  %axis = ge.Const() {value = dense<0> : tensor<i32>}
  // CHECK: ge.ConcatV2 {{.*}}_input_name_key = ["x0", "x1", "concat_dim"], _input_name_value = [0, 1, 2], _output_name_key = ["y"]{{.*}}N = 2
  %cat = ge.ConcatV2(%x, %x, %axis) -> tensor<4xf32>
  // CHECK: ge.Split {{.*}}_output_name_key = ["y0", "y1"]{{.*}}num_split = 2
  %a, %b = ge.Split(%axis, %cat) -> (tensor<2xf32>, tensor<2xf32>)
  // CHECK: ge.MatMul {{.*}}_opt_input = ["bias"]
  %m = ge.MatMul(%a, %b, none) -> tensor<f32>
}

// -----

// CHECK-LABEL: "only_stale_names_are_replaced"
ge.graph "only_stale_names_are_replaced" {
  %x = ge.Data() -> tensor<2xf32>
  // CHECK: "stale"{{.*}}{N = 2, _input_name_key = ["x0", "x1"], _input_name_value = [0, 1],
  %stale = ge.AddN(%x, %x) {N = 3, _input_name_key = ["x0", "x1", "x2"], _input_name_value = [0, 1, 2]} -> tensor<2xf32>
  // CHECK: "own"{{.*}}_input_name_key = ["features"]
  %own = ge.Abs(%x) {_input_name_key = ["features"], _input_name_value = [0]} -> tensor<2xf32>
}

// -----

// CHECK-LABEL: "attributes_get_their_kinds"
ge.graph "attributes_get_their_kinds" {
  %x = ge.Data() -> tensor<2xf32>
  // CHECK: ge.Cast {{.*}}dst_type = f16
  %h = ge.Cast(%x) -> tensor<2xf16>
  // CHECK: ge.Shape {{.*}}{dtype = 9,
  %s = ge.Shape(%h) {dtype = i64} -> tensor<1xi64>
  // CHECK: LeakyRelu{{.*}}{negative_slope = 2.0,
  %l = ge.LeakyRelu(%x) {negative_slope = 2} -> tensor<2xf32>
  // CHECK: ReduceSumD{{.*}}{axes = [0], keep_dims = true,
  %r = ge.ReduceSumD(%x) {axes = 0, keep_dims = 1} -> tensor<1xf32>
}

// -----

// CHECK-LABEL: "inputs_get_free_indexes"
ge.graph "inputs_get_free_indexes" {
  // CHECK: ge.Data "a"() {index = 1,
  %a = ge.Data() -> tensor<i1>
  // CHECK: ge.Data "b"() {index = 0,
  %b = ge.Data() {index = 0} -> tensor<2xf32>
  // CHECK: ge.Variable "v"(none) {{.*}} : (none as tensor<2xf32>)
  %v = ge.Variable() -> tensor<2xf32>
  // CHECK: ge.If {{.*}}_input_name_key = ["cond", "input0"]
  ge.If(%a, %b) {
    ge.graph "then" {
      // CHECK: ge.Data "p"() {_parent_node_index = 1, index = 0,
      %p = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
    }
  }
}

// -----

// CHECK-LABEL: "connected_inputs_are_described"
ge.graph "connected_inputs_are_described" {
  %x = ge.Data() -> tensor<2xf32>
  // CHECK: ge.Abs {{.*}} fields {stream_id = 1} :
  %y = ge.Abs(%x) fields {stream_id = 1, described_inputs = 0} -> tensor<2xf32>
}

// -----

// CHECK-LABEL: "a_copy_of_several_is_an_identity_n"
ge.graph "a_copy_of_several_is_an_identity_n" {
  %x = ge.Data() -> tensor<2xf32>
  // CHECK: ge.Identity "one"
  %y = ge.Identity "one"(%x) -> tensor<2xf32>
  // CHECK: ge.IdentityN "both"(%x, %y) {{.*}}_input_name_key = ["x0", "x1"]
  %a, %b = ge.Identity "both"(%x, %y) -> (tensor<2xf32>, tensor<2xf32>)
  // CHECK: ge.Add "sum"(%a, %b)
  %sum = ge.Add(%a, %b) -> tensor<2xf32>
}
