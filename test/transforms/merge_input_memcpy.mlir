// RUN: ge-opt --split-input-file --pass merge-input-memcpy %s | filecheck %s
// RUN: ge-opt --split-input-file --pass merge-input-memcpy --verify-diagnostics %s

// CHECK-LABEL: "each_connected_input_is_copied_and_nothing_else_moves"
// CHECK:       %[[A:.*]] = ge.MemcpyAsync "m_input_0_MemcpyAsync"(%s_out1) : (tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT:  %[[B:.*]] = ge.MemcpyAsync "m_input_2_MemcpyAsync"(%s_out1) :
// CHECK-NEXT:  ge.RefMerge "m"(%[[A]], none, %[[B]]) after(%s_done) {_stream_label = "s"}
ge.graph "each_connected_input_is_copied_and_nothing_else_moves" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  %s, %s_out1, %s_done = ge.Switch(%x, %p) -> (tensor<2xf32>, tensor<2xf32>, !ge.control)
  // expected-remark@+2 {{added "m_input_0_MemcpyAsync" on input 0}}
  // expected-remark@+1 {{added "m_input_2_MemcpyAsync" on input 2}}
  %m = ge.RefMerge(%s_out1, none, %s_out1) after(%s_done) {_stream_label = "s"} -> tensor<2xf32>
}

// -----

// CHECK-LABEL: "a_loop_header_keeps_its_edges"
// CHECK-NOT:   Memcpy
ge.graph "a_loop_header_keeps_its_edges" {
  %x = ge.Data() -> tensor<2xf32>
  %enter = ge.RefEnter(%x) -> tensor<2xf32>
  // expected-remark@+2 {{input 0 needs no copy: it belongs to a loop}}
  // expected-remark@+1 {{input 1 needs no copy: it belongs to a loop}}
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %next = ge.NextIteration(%m) -> tensor<2xf32>
}

// -----

// CHECK-LABEL: "a_multi_batch_mark_counts_even_when_false"
// CHECK:       ge.MemcpyAddrAsync "m_input_0_MemcpyAddrAsync"(%x)
ge.graph "a_multi_batch_mark_counts_even_when_false" {
  %x = ge.Data() -> tensor<2xf32>
  %m = ge.Merge(%x) {"mbatch-inserted-node" = false} -> tensor<2xf32> // expected-remark {{added}}
}

// -----

// GE misses this merge.
// CHECK-LABEL: "a_merge_wrapped_as_a_framework_op_in_a_subgraph"
// CHECK:       %[[COPY:.*]] = ge.MemcpyAsync "m_input_0_MemcpyAsync"(%c)
// CHECK-NEXT:  ge.FrameworkOp "m"(%[[COPY]])
// CHECK-NEXT:  ge.FrameworkOp "other"(%c)
// CHECK-NEXT:  ge.StreamMerge "lowered"(%c)
ge.graph "a_merge_wrapped_as_a_framework_op_in_a_subgraph" {
  ge.PartitionedCall() {
    ge.graph "body" {
      %c = ge.Const() -> tensor<2xf32>
      %m = ge.FrameworkOp(%c) {original_type = "Merge"} -> tensor<2xf32> // expected-remark {{added}}
      %other = ge.FrameworkOp(%c) {original_type = "Relu"} -> tensor<2xf32>
      %lowered = ge.StreamMerge(%c) -> tensor<2xf32>
    }
  }
}

// -----

// CHECK-LABEL: "a_variable_on_its_way_to_a_write_is_left_with_a_remark"
// CHECK-NOT:   Memcpy
ge.graph "a_variable_on_its_way_to_a_write_is_left_with_a_remark" {
  %v = ge.Variable() -> tensor<2xf32>
  %x = ge.Data() -> tensor<2xf32>
  %m = ge.Merge(%v) -> tensor<2xf32> // expected-remark {{input 0 gets no copy: it is a variable}}
  ge.Assign(%m, %x)
}
