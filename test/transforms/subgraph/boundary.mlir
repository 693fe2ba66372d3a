// RUN: ge-opt --split-input-file --pass subgraph %s | filecheck %s
// RUN: ge-opt --split-input-file --pass subgraph --verify-diagnostics %s

// CHECK-LABEL: "one_copy_serves_all_consumers_and_takes_the_control_edges"
// CHECK:       ge.Data "a"
// CHECK-NEXT:  %[[COPY:[^,]*]], %[[DONE:.*]] = ge.Identity "a_output_0_Memcpy"(%a) {no_need_constant_folding = false, _zero_copy_identity_reserved = true}
// CHECK-NEXT:  ge.NoOp "later"() after(%[[DONE]])
// CHECK-NEXT:  ge.Relu "r"(%[[COPY]])
// CHECK-NEXT:  ge.Op<HcomAllReduce> "h"(%[[COPY]])
ge.graph "one_copy_serves_all_consumers_and_takes_the_control_edges" {
  %x = ge.Data() -> tensor<2xf32>
  ge.PartitionedCall(%x) {
    ge.graph "body" {
      // expected-remark@+1 {{added "a_output_0_Memcpy" on its output: "h" needs its inputs side by side}}
      %a, %a_done = ge.Data() {_parent_node_index = 0} -> (tensor<2xf32>, !ge.control)
      ge.NoOp "later"() after(%a_done)
      %r = ge.Relu(%a) -> tensor<2xf32>
      %h = ge.Op<HcomAllReduce>(%a) {_no_padding_continuous_input = true} -> tensor<2xf32>
    }
  }
}

// -----

// CHECK-LABEL: "false_marks_other_outputs_and_the_root_need_nothing"
// CHECK-NOT:   Identity
ge.graph "false_marks_other_outputs_and_the_root_need_nothing" {
  %x = ge.Data() -> tensor<2xf32>
  %root = ge.Op<HcomAllReduce>(%x) {continuous_input = true} -> tensor<2xf32>
  %y:3 = ge.PartitionedCall(%x) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %h = ge.Op<HcomAllReduce>(%a) {continuous_input = false, continuous_output = false} -> tensor<2xf32>
      %s:2 = ge.Op<Sums>(%a) {is_atomic_node = true, atomic_output_index = [1]} -> (tensor<2xf32>, tensor<2xf32>)
      %t = ge.Op<Sum>(%a) {is_atomic_node = false, atomic_output_index = [0]} -> tensor<2xf32>
      ge.NetOutput(%h, %s#0, %t)
    }
  }
  ge.NetOutput(%x)
}

// -----

// CHECK-LABEL: "results_that_cannot_be_written_in_place"
// CHECK:       %[[C:.*]] = ge.Identity "out_input_0_Memcpy"(%c) {no_need_constant_folding = false} :
// CHECK-NEXT:  %[[A:.*]] = ge.Identity "out_input_1_Memcpy"(%a)
// CHECK-NEXT:  %[[S:.*]] = ge.Identity "out_input_2_Memcpy"(%s)
// CHECK-NEXT:  %[[H:.*]] = ge.Identity "out_input_3_Memcpy"(%h)
// CHECK-NEXT:  ge.NetOutput "out"(%[[C]], %[[A]], %[[S]], %[[H]], none)
ge.graph "results_that_cannot_be_written_in_place" {
  %x = ge.Data() -> tensor<2xf32>
  %y:4 = ge.PartitionedCall(%x) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
    ge.graph "unknown" attributes {_graph_unknown_flag = true} {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %c = ge.Const() -> tensor<2xf32>
      %s = ge.Op<Sum>(%a) {is_atomic_node = true, atomic_output_index = [0]} -> tensor<2xf32>
      %h = ge.Op<HcomAllReduce>(%a) {continuous_output = true} -> tensor<2xf32>
      // expected-remark@below {{input 0: a constant cannot live in the parent's output}}
      // expected-remark@below {{input 1: the parent's input and its output are two buffers}}
      // expected-remark@below {{input 2: an atomic output is zeroed beforehand}}
      // expected-remark@below {{input 3: "h" needs its outputs side by side}}
      ge.NetOutput "out"(%c, %a, %s, %h, none)
    }
  }
}

// -----

// GE describes the copy as output 0, and lets it reuse its input.
// CHECK-LABEL: "a_copy_has_the_type_of_its_own_output_and_a_buffer_of_its_own"
// CHECK:       ge.Identity {{.*}} : (tensor<3xi32> {size = 12}) -> (tensor<3xi32> {size = 12})
ge.graph "a_copy_has_the_type_of_its_own_output_and_a_buffer_of_its_own" {
  %y = ge.PartitionedCall() -> tensor<3xi32> {
    ge.graph "body" {
      %h:2 = ge.Op<Hcom>() {continuous_output = true} -> (tensor<2xf32>, tensor<3xi32> {size = 12, reuse_input = true, reuse_input_index = 1})
      ge.NetOutput(%h#1) // expected-remark {{added}}
    }
  }
}

// -----

// CHECK-LABEL: "a_switch_keeps_its_control_edges"
// CHECK:       ge.NoOp "later"() after(%s_done)
// CHECK-NEXT:  ge.Identity "NetOutput_input_0_Memcpy"(%s)
ge.graph "a_switch_keeps_its_control_edges" {
  %p = ge.Data() -> tensor<i1>
  %y = ge.PartitionedCall(%p) -> tensor<i1> {
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<i1>
      %s, %t, %s_done = ge.Switch(%a, %a) {continuous_output = true} -> (tensor<i1>, tensor<i1>, !ge.control)
      ge.NoOp "later"() after(%s_done)
      ge.NetOutput(%s) // expected-remark {{added}}
    }
  }
}

// -----

// CHECK-LABEL: "so_does_a_switch_of_many_sides"
// CHECK:       ge.NoOp "later"() after(%s_done)
ge.graph "so_does_a_switch_of_many_sides" {
  %i = ge.Data() -> tensor<i64>
  %y = ge.PartitionedCall(%i) -> tensor<i64> {
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<i64>
      %s, %t, %s_done = ge.SwitchN(%a, %a) {continuous_output = true} -> (tensor<i64>, tensor<i64>, !ge.control)
      ge.NoOp "later"() after(%s_done)
      ge.NetOutput(%s) // expected-remark {{added}}
    }
  }
}

// -----

// The copy waits for "set", so "set" cannot wait for the copy.
// CHECK-LABEL: "and_so_does_a_value_that_changes"
// CHECK:       ge.Assign "set"(%a, %new) after(%a_done)
// CHECK:       ge.Identity "out_input_0_Memcpy"(%a) after(%set)
ge.graph "and_so_does_a_value_that_changes" {
  %v = ge.Variable() -> tensor<2xf32>
  %y = ge.PartitionedCall(%v) -> tensor<2xf32> {
    ge.graph "body" {
      %a, %a_done = ge.Data() {_parent_node_index = 0} -> (tensor<2xf32>, !ge.control)
      %new = ge.Op<Draw>() -> tensor<2xf32>
      %set = ge.Assign(%a, %new) after(%a_done) -> !ge.control
      ge.NetOutput "out"(%a) after(%set) // expected-remark {{added}}
    }
  }
}

// -----

// CHECK-LABEL: "a_variable_that_is_written_outside_is_returned_itself"
// CHECK-NOT:   Identity
ge.graph "a_variable_that_is_written_outside_is_returned_itself" {
  %v = ge.Variable() -> tensor<2xf32>
  %y, %z = ge.PartitionedCall(%v) -> (tensor<2xf32>, tensor<2xf32>) {
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %no_output_is_listed = ge.Op<Sum>() {is_atomic_node = true} -> tensor<2xf32>
      ge.NetOutput(%a, %no_output_is_listed) // expected-remark {{input 0 gets no copy}}
    }
  }
  ge.Assign(%y, %z)
}
