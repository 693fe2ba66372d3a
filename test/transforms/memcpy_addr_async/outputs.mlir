// RUN: ge-opt --split-input-file --pass memcpy-addr-async %s | filecheck %s
// RUN: ge-opt --split-input-file --pass memcpy-addr-async --verify-diagnostics %s

// CHECK-LABEL: "data_and_constants_are_copied"
// CHECK:       %[[X:.*]] = ge.MemcpyAddrAsync "x_MemcpyAddrAsync_0"(%x) {_stream_label = "s", _is_connected_to_data = true}
// CHECK-NEXT:  %[[C:.*]] = ge.MemcpyAddrAsync "c_MemcpyAddrAsync_0"(%c) :
// CHECK-NEXT:  ge.NetOutput "out"(%[[X]], %r, %[[C]], %v)
ge.graph "data_and_constants_are_copied" {
  %x = ge.Data() {_stream_label = "s", _is_connected_to_data = true} -> tensor<2xf32>
  %r = ge.Relu(%x) -> tensor<2xf32>
  %c = ge.Constant() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  // expected-remark@+2 {{on input 0: Data "x" has a buffer of its own}}
  // expected-remark@+1 {{on input 2: Constant "c" has a buffer of its own}}
  ge.NetOutput "out"(%x, %r, %c, %v) {_stream_label = "not this one"}
}

// -----

// CHECK-LABEL: "the_weight_offset_moves_to_the_copy"
// CHECK:       ge.MemcpyAddrAsync {{.*}} : (tensor<2xf32> {data_offset = 64}) -> tensor<2xf32>
// CHECK-NEXT:  ge.NetOutput {{.*}} : (tensor<2xf32> as tensor<1x2xf32> {size = 8}) -> ()
ge.graph "the_weight_offset_moves_to_the_copy" {
  %c = ge.Const() -> tensor<2xf32>
  // expected-remark@+1 {{added}}
  ge.NetOutput(%c) : (tensor<2xf32> as tensor<1x2xf32> {size = 8, data_offset = 64}) -> ()
}

// -----

// CHECK-LABEL: "empty_tensors_and_subgraph_outputs_are_not_copied"
// CHECK-NOT:   Memcpy
ge.graph "empty_tensors_and_subgraph_outputs_are_not_copied" {
  %x = ge.Data() -> tensor<2x0xf32>
  %y = ge.PartitionedCall() -> tensor<2xf32> {
    ge.graph "body" {
      %c = ge.Const() -> tensor<2xf32>
      ge.NetOutput(%c)
    }
  }
  ge.NetOutput(%x, %y) // expected-remark {{input 0 needs no copy: the tensor is empty}}
}

// -----

// CHECK-LABEL: "an_output_that_gets_no_copy_does_not_stop_the_others"
// CHECK:       ge.NetOutput "out"(%empty, %cache, %c, %x_MemcpyAddrAsync_0)
ge.graph "an_output_that_gets_no_copy_does_not_stop_the_others" {
  %empty = ge.Data() -> tensor<0xf32>
  %cache = ge.RefData() -> tensor<f32>
  %c = ge.Const() -> tensor<f32>
  %x = ge.Data() -> tensor<f32>
  %p = ge.Data() -> tensor<i1>
  %no, %yes = ge.Switch(%x, %p) -> (tensor<f32>, tensor<f32>)
  ge.Assign "set"(%cache, %yes)
  ge.Assign "spoil"(%c, %yes)
  // expected-remark@below {{input 0 needs no copy}}
  // expected-remark@below {{input 1 gets no copy: its value changes}}
  // expected-remark@below {{input 2 gets no copy: its value changes}}
  // expected-remark@below {{added "x_MemcpyAddrAsync_0"}}
  ge.NetOutput "out"(%empty, %cache, %c, %x)
}

// -----

// CHECK-LABEL: "only_a_constant_has_a_weight_offset"
// CHECK:       ge.NetOutput {{.*}}data_offset = 64
ge.graph "only_a_constant_has_a_weight_offset" {
  %x = ge.Data() -> tensor<2xf32>
  ge.NetOutput(%x) : (tensor<2xf32> {data_offset = 64}) -> () // expected-remark {{added}}
}

// -----

ge.graph "an_unknown_root" attributes {_graph_unknown_flag = true} {}

// CHECK-LABEL: "does_not_stop_the_next"
// CHECK:       ge.MemcpyAddrAsync
ge.graph "does_not_stop_the_next" {
  %x = ge.Data() -> tensor<2xf32>
  ge.NetOutput(%x) // expected-remark {{added}}
}
