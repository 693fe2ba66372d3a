// RUN: ge-opt --split-input-file --pass subgraph %s | filecheck %s
// RUN: ge-opt --split-input-file --pass subgraph --verify-diagnostics %s

// CHECK-LABEL: "a_swap_is_copied_on_both_sides_and_a_value_passing_through_is_not"
// CHECK:       ge.While "w"(%x, %y, %z)
// CHECK:       %[[A:.*]], %[[B:.*]] = ge.Identity "body_input_Memcpy"(%a, %b) : (tensor<2xf32>, tensor<2xf32>)
// CHECK-NEXT:  ge.Relu "r"(%[[A]])
// CHECK:       %[[P:.*]], %[[Q:.*]] = ge.Identity "body_output_Memcpy"(%[[B]], %r)
// CHECK-SAME:    -> (tensor<2xf32> {_parent_node_index = 0}, tensor<2xf32> {_parent_node_index = 1})
// CHECK-NEXT:  ge.NetOutput "out"(%[[P]], %[[Q]], %c)
ge.graph "a_swap_is_copied_on_both_sides_and_a_value_passing_through_is_not" {
  %x = ge.Data() -> tensor<2xf32>
  %y = ge.Data() -> tensor<2xf32>
  %z = ge.Data() -> tensor<2xf32>
  // expected-remark@below {{added "body_input_Memcpy" after the body's arguments}}
  // expected-remark@below {{added "body_output_Memcpy" before the body's results}}
  %w:3 = ge.While(%x, %y, %z) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
    ge.graph "cond" {}
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %r = ge.Relu(%a) -> tensor<2xf32>
      %b = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      %c = ge.Data() {_parent_node_index = 2} -> tensor<2xf32>
      ge.NetOutput "out"(%b, %r, %c)
    }
  }
}

// -----

// CHECK-LABEL: "shared_inputs_are_copied_but_for_variables"
// CHECK:       %[[A:.*]] = ge.Identity "w_input_0_Memcpy"(%x) {no_need_constant_folding = false} :
// CHECK-NEXT:  %[[B:.*]] = ge.Identity "w_input_1_Memcpy"(%x)
// CHECK-NEXT:  ge.StatelessWhile "w"(%[[A]], %[[B]], %v)
// CHECK-NOT:   Identity
ge.graph "shared_inputs_are_copied_but_for_variables" {
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.VariableV2() -> tensor<2xf32>
  // expected-remark@below {{on input 0: the loop overwrites it, and it has another reader}}
  // expected-remark@below {{on input 1: the loop overwrites it, and it has another reader}}
  // expected-remark@below {{input 2 gets no copy: the loop updates a variable}}
  %w = ge.StatelessWhile(%x, %x, %v) -> tensor<2xf32> {
    ge.graph "cond" {}
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      ge.NetOutput(%a)
    }
  }
  ge.NetOutput(%w, %v)
}

// -----

// The condition's argument asks for the copy, so the body's no longer sees a constant.
// CHECK-LABEL: "a_constant_from_further_out_is_copied_once"
// CHECK:       ge.PartitionedCall "call"(%c)
// CHECK:       %[[COPY:.*]] = ge.Identity "w_input_0_Memcpy"(%k) {no_need_constant_folding = false, _zero_copy_identity_reserved = true}
// CHECK-NEXT:  ge._While "w"(%[[COPY]])
// CHECK-NOT:   Identity
ge.graph "a_constant_from_further_out_is_copied_once" {
  %c = ge.Const() -> tensor<i1>
  ge.PartitionedCall "call"(%c) {
    ge.graph "outer" {
      %k = ge.Data() {_parent_node_index = 0} -> tensor<i1>
      %w = ge._While(%k) -> tensor<i1> { // expected-remark {{the loop would write into a constant}}
        ge.graph "cond" {
          %a = ge.Data() {_parent_node_index = 0} -> tensor<i1>
          ge.NetOutput(%a)
        }
        ge.graph "body" {
          %a = ge.Data() {_parent_node_index = 0} -> tensor<i1>
          ge.NetOutput(%a)
        }
      }
    }
  }
}

// -----

// CHECK-LABEL: "a_body_with_unknown_shapes_below_it_is_left"
// CHECK-NOT:   Identity
ge.graph "a_body_with_unknown_shapes_below_it_is_left" {
  %x = ge.Data() -> tensor<2xf32>
  %w = ge.While(%x) -> tensor<2xf32> { // expected-remark {{the body gets no copies: with unknown shapes}}
    ge.graph "cond" {}
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %r = ge.PartitionedCall(%a) -> tensor<2xf32> {
        ge.graph "inner" {
          %b = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
          %s = ge.Relu(%b) : (tensor<2xf32> as tensor<*xf32>) -> tensor<2xf32>
          ge.NetOutput(%s)
        }
      }
      ge.NetOutput(%r)
    }
  }
}

// -----

// One copy of both arguments, as GE makes it, would wait for its own reader.
// CHECK-LABEL: "an_argument_that_waits_for_a_reader_gets_a_copy_of_its_own"
// CHECK:       ge.Identity "body_input_Memcpy"(%a)
// CHECK:       ge.Identity "body_input_Memcpy_0"(%b)
ge.graph "an_argument_that_waits_for_a_reader_gets_a_copy_of_its_own" {
  %x = ge.Data() -> tensor<2xf32>
  %y = ge.Data() -> tensor<2xf32>
  // expected-remark@below {{"body_input_Memcpy"}}
  // expected-remark@below {{"body_input_Memcpy_0"}}
  // expected-remark@below {{"body_output_Memcpy"}}
  %w:2 = ge.While(%x, %y) -> (tensor<2xf32>, tensor<2xf32>) {
    ge.graph "cond" {}
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %r, %r_done = ge.Relu(%a) -> (tensor<2xf32>, !ge.control)
      %b = ge.Data() after(%r_done) {_parent_node_index = 1} -> tensor<2xf32>
      ge.NetOutput(%b, %r)
    }
  }
}

// -----

// CHECK-LABEL: "copies_take_no_stream_and_pass_over_what_needs_none"
// CHECK:       ge.Identity "w_input_2_Memcpy"(%x) {no_need_constant_folding = false} :
// CHECK:       ge.Identity "body_input_Memcpy"(%c) :
// CHECK:       ge.Identity "body_output_Memcpy"(%r) :
ge.graph "copies_take_no_stream_and_pass_over_what_needs_none" {
  %once = ge.Data() -> tensor<f32>
  %v = ge.Variable() -> tensor<f32>
  %x = ge.Data() {_stream_label = "s"} -> tensor<f32>
  // expected-remark@below {{"w_input_2_Memcpy"}}
  // expected-remark@below {{"body_input_Memcpy"}}
  // expected-remark@below {{"body_output_Memcpy"}}
  %w:3 = ge.While(%once, %v, %x) {_stream_label = "s"} -> (tensor<f32>, tensor<f32>, tensor<f32>) {
    ge.graph "cond" {}
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<f32>
      %b = ge.Data() {_parent_node_index = 1} -> tensor<f32> // expected-remark {{a variable that the model writes}}
      %c = ge.Data() {_parent_node_index = 2, _stream_label = "s"} -> tensor<f32>
      %sum = ge.AssignAdd(%b, %c) -> tensor<f32>
      %r = ge.Relu(%c) -> tensor<f32>
      ge.NetOutput(%a, %sum, %r) {_stream_label = "s"} // expected-remark {{input 1 gets no copy}}
    }
  }
  ge.NetOutput(%x)
}

// -----

// CHECK-LABEL: "a_result_that_is_written_in_place_is_copied_afterwards"
// CHECK:       ge.Identity "body_output_Memcpy"(%r) after(%write)
ge.graph "a_result_that_is_written_in_place_is_copied_afterwards" {
  %x = ge.Data() -> tensor<f32>
  %w = ge.While(%x) -> tensor<f32> { // expected-remark {{"body_output_Memcpy"}}
    ge.graph "cond" {}
    ge.graph "body" {
      %r = ge.Op<Draw>() -> tensor<f32>
      %write = ge.Op<InPlace>(%r) {_input_mutable = true} -> !ge.control
      ge.NetOutput(%r) after(%write)
    }
  }
}

// -----

// CHECK-LABEL: "a_wrapped_while_may_lack_a_body"
// CHECK-NOT:   Identity
ge.graph "a_wrapped_while_may_lack_a_body" {
  ge.FrameworkOp "bare"() {original_type = "While"} // expected-remark {{no body}}
  ge.FrameworkOp "empty"() {original_type = "While"} { // expected-remark {{no body}}
    ge.graph "cond" {}
    ge.graph "body" {}
  }
}

// -----

// Only a variable must be written itself.
// CHECK-LABEL: "an_argument_that_is_written_in_place_is_copied_first"
// CHECK:       %a = ge.Data
// CHECK-NEXT:  %[[COPY:.*]] = ge.Identity "body_input_Memcpy"(%a)
// CHECK-NEXT:  ge.Neg "n"(%[[COPY]])
ge.graph "an_argument_that_is_written_in_place_is_copied_first" {
  %x = ge.Data() -> tensor<f32>
  // expected-remark@below {{"body_input_Memcpy"}}
  // expected-remark@below {{"body_output_Memcpy"}}
  %w = ge.While(%x) -> tensor<f32> {
    ge.graph "cond" {}
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<f32>
      %n = ge.Neg(%a) -> (tensor<f32> {reuse_input = true})
      ge.NetOutput(%n)
    }
  }
}

// -----

// CHECK-LABEL: "a_graph_that_is_out_of_order_gets_the_copy_after_the_arguments_too"
// CHECK:       %a = ge.Data
// CHECK-NEXT:  ge.Identity "body_input_Memcpy"(%a)
ge.graph "a_graph_that_is_out_of_order_gets_the_copy_after_the_arguments_too" {
  %x = ge.Data() -> tensor<f32>
  // expected-remark@below {{"body_input_Memcpy"}}
  // expected-remark@below {{"body_output_Memcpy"}}
  %w = ge.While(%x) -> tensor<f32> {
    ge.graph "cond" {}
    ge.graph "body" {
      %n = ge.Neg(%a) -> tensor<f32>
      %a = ge.Data() {_parent_node_index = 0} -> tensor<f32>
      ge.NetOutput(%n)
    }
  }
}
