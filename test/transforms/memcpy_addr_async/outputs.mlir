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
