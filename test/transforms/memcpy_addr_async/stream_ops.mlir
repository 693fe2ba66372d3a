// RUN: ge-opt --split-input-file --pass memcpy-addr-async %s | filecheck %s
// RUN: ge-opt --split-input-file --pass memcpy-addr-async --verify-diagnostics %s

// CHECK-LABEL: "root_data_is_copied_and_computed_values_are_not"
// CHECK:       ge.Relu "r"(%x)
// CHECK-NEXT:  %[[A:.*]] = ge.MemcpyAddrAsync "x_MemcpyAddrAsync_0"(%x) : (tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT:  ge.StreamMerge "m"(%[[A]], none, %r) after(%n)
// CHECK-NEXT:  %[[B:.*]] = ge.MemcpyAddrAsync "x_MemcpyAddrAsync_1"(%x) :
// CHECK-NEXT:  ge.StreamSwitchN "n2"(%[[B]])
// CHECK-NEXT:  ge.StreamSwitch "plain"(%x)
ge.graph "root_data_is_copied_and_computed_values_are_not" {
  %n = ge.NoOp() -> !ge.control
  %x = ge.Data() -> tensor<2xf32>
  %r = ge.Relu(%x) -> tensor<2xf32>
  // expected-remark@+1 {{added "x_MemcpyAddrAsync_0" on input 0: StreamMerge "m" keeps a fixed address}}
  %m = ge.StreamMerge(%x, none, %r) after(%n) -> tensor<2xf32>
  ge.StreamSwitchN "n2"(%x) // expected-remark {{added "x_MemcpyAddrAsync_1"}}
  ge.StreamSwitch "plain"(%x)
}

// -----

// CHECK-LABEL: "labels_come_from_the_consumer_and_a_taken_name_is_skipped"
// CHECK:       "x_MemcpyAddrAsync_1"(%x) {_stream_label = "s", _rts_label_node = true, _is_connected_to_data = true}
// CHECK-NEXT:  ge.StreamMerge {{.*}} _is_connected_to_data = false}
ge.graph "labels_come_from_the_consumer_and_a_taken_name_is_skipped" {
  %x = ge.Data() {_stream_label = "other"} -> tensor<2xf32>
  ge.NoOp "x_MemcpyAddrAsync_0"()
  // expected-remark@+1 {{added}}
  %m = ge.StreamMerge(%x) {_stream_label = "s", _rts_label_node = true, _is_connected_to_data = true} -> tensor<2xf32>
}

// -----

// CHECK-LABEL: "traced_through_two_levels_to_root_data"
// CHECK:       %[[COPY:.*]] = ge.MemcpyAddrAsync "x_MemcpyAddrAsync_0"(%x) {_stream_label = "outer"}
// CHECK-NEXT:  ge.Case "outer"(%i, %[[COPY]])
// CHECK-NOT:   Memcpy
ge.graph "traced_through_two_levels_to_root_data" {
  %i = ge.Data() -> tensor<i32>
  %x = ge.Data() -> tensor<2xf32>
  ge.Case "outer"(%i, %x) {_stream_label = "outer"} { // expected-remark {{added "x_MemcpyAddrAsync_0" on input 1}}
    ge.graph "one" {
      %a = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      ge.PartitionedCall "inner"(%a) {_is_unknown_shape = true} {
        ge.graph "two" {
          %b = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
          // expected-remark@+1 {{input 1 needs no copy: it comes from "x_MemcpyAddrAsync_0"}}
          %m = ge.StreamMerge(%b, %b) -> tensor<2xf32>
        }
      }
    }
  }
}

// -----

// CHECK-LABEL: "a_known_shape_call_ends_the_trace_inside"
// CHECK:       ge.PartitionedCall "call"(%x, %x)
// CHECK:       %[[COPY:.*]] = ge.MemcpyAddrAsync "a_MemcpyAddrAsync_0"(%a)
// CHECK-NEXT:  ge.StreamMerge "m"(%[[COPY]], %v)
ge.graph "a_known_shape_call_ends_the_trace_inside" {
  %x = ge.Data() -> tensor<2xf32>
  ge.PartitionedCall "call"(%x, %x) {_is_unknown_shape = false} {
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %v = ge.Data() {_parent_node_index = 1, ref_var_src_var_name = "w"} -> tensor<2xf32>
      // expected-remark@+2 {{added "a_MemcpyAddrAsync_0"}}
      // expected-remark@+1 {{input 1 needs no copy: "v" is a variable}}
      %m = ge.StreamMerge(%a, %v) -> tensor<2xf32>
    }
  }
}

// -----

// CHECK-LABEL: "a_known_shape_call_further_out_gets_the_copy_on_the_current_edge"
// CHECK:       ge.graph "one"
// CHECK:       %[[COPY:.*]] = ge.MemcpyAddrAsync "a_MemcpyAddrAsync_0"(%a)
// CHECK-NEXT:  ge.PartitionedCall "inner"(%[[COPY]])
// CHECK:       ge.StreamMerge "m"(%b)
ge.graph "a_known_shape_call_further_out_gets_the_copy_on_the_current_edge" {
  %x = ge.Data() -> tensor<2xf32>
  ge.PartitionedCall "outer"(%x) {_is_unknown_shape = false} {
    ge.graph "one" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      ge.PartitionedCall "inner"(%a) { // expected-remark {{added}}
        ge.graph "two" {
          %b = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
          %m = ge.StreamMerge(%b) -> tensor<2xf32>
        }
      }
    }
  }
}

// -----

// GE lets the first trace's finding leak into the second, and copies once more.
// CHECK-LABEL: "each_trace_starts_afresh"
// CHECK:       %[[COPY:.*]] = ge.MemcpyAddrAsync "x_MemcpyAddrAsync_0"(%x)
// CHECK-NEXT:  ge.PartitionedCall "call"(%[[COPY]], %r, none)
// CHECK-NOT:   Memcpy
ge.graph "each_trace_starts_afresh" {
  %x = ge.Data() -> tensor<2xf32>
  %r = ge.Relu(%x) -> tensor<2xf32>
  ge.PartitionedCall "call"(%x, %r, none) { // expected-remark {{added}}
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %b = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      %c = ge.Data() {_parent_node_index = 2} -> tensor<2xf32>
      // expected-remark@+2 {{input 1 needs no copy: it comes from "r"}}
      // expected-remark@+1 {{input 2 needs no copy: input 2 of "call" is absent}}
      %m = ge.StreamMerge(%a, %b, %c) -> tensor<2xf32>
    }
  }
}

// -----

// CHECK-LABEL: "the_trace_passes_control_flow_only_with_the_holders_own_index"
// CHECK:       %[[COPY:.*]] = ge.MemcpyAddrAsync "x_MemcpyAddrAsync_0"(%x)
// CHECK-NEXT:  ge.If "if"(%p, %[[COPY]])
// CHECK-NOT:   Memcpy
ge.graph "the_trace_passes_control_flow_only_with_the_holders_own_index" {
  %p = ge.Data() -> tensor<i1>
  %x = ge.Data() -> tensor<2xf32>
  %if = ge.If(%p, %x) -> tensor<2xf32> // expected-remark {{added}}
  ge.PartitionedCall "plain"(%if) {
    ge.graph "one" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %m = ge.StreamMerge(%a) -> tensor<2xf32> // expected-remark {{it comes from "if"}}
    }
  }
  ge.PartitionedCall "indexed"(%if) {_parent_node_index = 1} {
    ge.graph "two" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %m = ge.StreamMerge(%a) -> tensor<2xf32>
    }
  }
}

// -----

// CHECK-LABEL: "a_trace_in_a_circle_ends"
// CHECK-NOT:   Memcpy
ge.graph "a_trace_in_a_circle_ends" {
  %if = ge.If(%if) {_parent_node_index = 0} -> tensor<i1> {
    ge.graph "then" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<i1>
      %m = ge.StreamMerge(%a) -> tensor<i1> // expected-remark {{runs in a circle}}
    }
  }
}

// -----

// CHECK-LABEL: "a_computed_input_does_not_stop_the_next"
// CHECK:       ge.StreamMerge "m"(%r, %x_MemcpyAddrAsync_0)
ge.graph "a_computed_input_does_not_stop_the_next" {
  %x = ge.Data() -> tensor<2xf32>
  %r = ge.Relu(%x) -> tensor<2xf32>
  %m = ge.StreamMerge(%r, %x) -> tensor<2xf32> // expected-remark {{added}}
}

// -----

// CHECK-LABEL: "no_other_holder_of_known_shape_ends_the_trace"
// CHECK:       ge.Case "case"(%i, %x_MemcpyAddrAsync_0)
// CHECK:       ge.StreamMerge "m"(%a)
ge.graph "no_other_holder_of_known_shape_ends_the_trace" {
  %i = ge.Data() -> tensor<i32>
  %x = ge.Data() -> tensor<2xf32>
  ge.Case "case"(%i, %x) {_is_unknown_shape = false} { // expected-remark {{added}}
    ge.graph "one" {
      %a = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      %m = ge.StreamMerge(%a) -> tensor<2xf32>
    }
  }
}

// -----

// CHECK-LABEL: "the_trace_goes_on_through_a_case_and_a_while_and_no_other_op"
// CHECK:       ge.FrameworkOp "case"(%x_MemcpyAddrAsync_0)
// CHECK:       ge.FrameworkOp "loop"(%y_MemcpyAddrAsync_0)
// CHECK-NEXT:  ge.Neg "neg"(%z)
ge.graph "the_trace_goes_on_through_a_case_and_a_while_and_no_other_op" {
  %x = ge.Data() -> tensor<i32>
  %y = ge.Data() -> tensor<i32>
  %z = ge.Data() -> tensor<i32>
  %case = ge.FrameworkOp(%x) {original_type = "Case"} -> tensor<i32> // expected-remark {{added}}
  %loop = ge.FrameworkOp(%y) {original_type = "While"} -> tensor<i32> // expected-remark {{added}}
  %neg = ge.Neg(%z) -> tensor<i32>
  ge.PartitionedCall(%case, %loop, %neg) {_parent_node_index = 0} {
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      %b = ge.Data() {_parent_node_index = 1} -> tensor<i32>
      %c = ge.Data() {_parent_node_index = 2} -> tensor<i32>
      %m = ge.StreamMerge(%a, %b, %c) -> tensor<i32> // expected-remark {{input 2 needs no copy}}
    }
  }
}
