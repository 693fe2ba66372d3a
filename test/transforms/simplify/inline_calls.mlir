// RUN: ge-opt --pass inline-calls %s | filecheck %s
// RUN: ge-opt --pass inline-calls --verify-diagnostics %s

!t = tensor<2xf32>

// CHECK-LABEL: "a_false_condition"
// CHECK-NEXT:  ge.Data
// CHECK-NEXT:  ge.Abs "else"(%x)
// CHECK-NEXT:  ge.NetOutput {{.*}}(%else)
ge.graph "a_false_condition" {
  %x = ge.Data() -> !t
  %p = ge.Const() {value = dense<false> : tensor<i1>} -> tensor<i1>
  // expected-remark@+1 {{inlined: it always runs "else"}}
  %if = ge.If(%p, %x) -> !t {
    ge.graph "then" {
      %a = ge.Data() {_parent_node_index = 1} -> !t
      %then = ge.Neg(%a) -> !t
      ge.NetOutput(%then)
    }
    ge.graph "else" {
      %a = ge.Data() {_parent_node_index = 1} -> !t
      %else = ge.Abs(%a) -> !t
      ge.NetOutput(%else)
    }
  }
  ge.NetOutput(%if)
}

// CHECK-LABEL: "an_index_from_a_shape_that_is_out_of_range"
// CHECK-NEXT:  ge.Data
// CHECK-NEXT:  ge.Abs "last"(%x)
ge.graph "an_index_from_a_shape_that_is_out_of_range" {
  %x = ge.Data() -> !t
  %size = ge.Size(%x) -> tensor<i32>
  // expected-remark@+1 {{inlined: it always runs "last"}}
  %case = ge.Case(%size, %x) -> !t {
    ge.graph "first" {
      %a = ge.Data() {_parent_node_index = 1} -> !t
      %first = ge.Neg(%a) -> !t
      ge.NetOutput(%first)
    }
    ge.graph "last" {
      %a = ge.Data() {_parent_node_index = 1} -> !t
      %last = ge.Abs(%a) -> !t
      ge.NetOutput(%last)
    }
  }
  ge.NetOutput(%case)
}

// CHECK-LABEL: "a_call_hands_on_its_waits_and_its_stream"
// CHECK:       ge.Neg "body_0"(%x) after(%ran)
// CHECK-SAME:    _stream_label = "s"
// CHECK-SAME:    _datadump_original_op_names = ["body"]
ge.graph "a_call_hands_on_its_waits_and_its_stream" {
  %x = ge.Data() -> !t
  %y, %ran = ge.Abs "body"(%x) -> (!t, !ge.control)
  // expected-remark@+1 {{inlined}}
  %call = ge.PartitionedCall(%x) after(%ran) {_stream_label = "s"} -> !t {
    ge.graph "f" {
      %a = ge.Data() {_parent_node_index = 0} -> !t
      %b = ge.Neg "body"(%a) -> !t
      ge.NetOutput(%b)
    }
  }
  ge.NetOutput(%call)
}

// CHECK-LABEL: "an_unknown_condition"
// CHECK:       ge.If
ge.graph "an_unknown_condition" {
  %x = ge.Data() -> !t
  %p = ge.Data() -> tensor<i1>
  // expected-remark@+1 {{not inlined: its condition is only known in a run}}
  %if = ge.If(%p, %x) -> !t {
    ge.graph "yes" {
      %a = ge.Data() {_parent_node_index = 1} -> !t
      %yes = ge.Neg(%a) -> !t
      ge.NetOutput(%yes)
    }
    ge.graph "no" {
      %a = ge.Data() {_parent_node_index = 1} -> !t
      %no = ge.Abs(%a) -> !t
      ge.NetOutput(%no)
    }
  }
  ge.NetOutput(%if)
}

// CHECK-LABEL: "a_dynamic_partition"
// CHECK:       ge.PartitionedCall
ge.graph "a_dynamic_partition" {
  %x = ge.Data() -> !t
  // expected-remark@+1 {{not inlined: it separates a part with static shapes}}
  %call = ge.PartitionedCall(%x) -> !t {
    ge.graph "part" attributes {_graph_unknown_flag = true} {
      %a = ge.Data() {_parent_node_index = 0} -> !t
      %part = ge.Neg(%a) -> !t
      ge.NetOutput(%part)
    }
  }
  ge.NetOutput(%call)
}
