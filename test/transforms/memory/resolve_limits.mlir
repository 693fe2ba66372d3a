// What a repair must not do, even if a conflict then stays.
// RUN: ge-opt --split-input-file --pass resolve-memory-conflicts %s | filecheck %s

// CHECK-LABEL: "no_copy_stands_between_a_variable_and_its_update"
// CHECK-NOT:   Memcpy
ge.graph "no_copy_stands_between_a_variable_and_its_update" {
  %p = ge.Data() -> tensor<i1>
  %a = ge.Variable() -> tensor<2xf32>
  %b = ge.Variable() -> tensor<2xf32>
  %a_no, %a_yes = ge.Switch(%a, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %b_no, %b_yes = ge.Switch(%b, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %m = ge.RefMerge(%a_no, %b_yes) -> tensor<2xf32>
  %new = ge.Neg(%m) -> (tensor<2xf32> {reuse_input = true})
}

// -----

// CHECK-LABEL: "nor_on_the_way_to_an_assignments_target"
// CHECK-NOT:   Memcpy
ge.graph "nor_on_the_way_to_an_assignments_target" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  %a = ge.Const() {value = dense<1.0> : tensor<2xf32>}
  %b = ge.Op<Draw>() -> tensor<2xf32>
  %a_no, %a_yes = ge.Switch(%a, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %b_no, %b_yes = ge.Switch(%b, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %m = ge.RefMerge(%a_no, %b_yes) -> tensor<2xf32>
  %new = ge.Assign(%m, %x) -> tensor<2xf32>
}

// -----

// CHECK-LABEL: "a_slice_of_a_variable_is_not_the_variable"
// CHECK:       ge.Identity "p_input_0_Memcpy"(%v)
// CHECK:       ge.Identity "p_output_0_Memcpy"(%p)
ge.graph "a_slice_of_a_variable_is_not_the_variable" {
  %v = ge.Variable() -> tensor<4xf32>
  %p, %q = ge.Op<SplitD>(%v) {_output_reuse_input = true, _no_padding_continuous_output = true} -> (tensor<2xf32>, tensor<2xf32>)
  %new = ge.Neg(%p) -> (tensor<2xf32> {reuse_input = true})
}

// -----

// CHECK-LABEL: "no_control_edge_leads_out_of_a_loop"
// CHECK-NOT:   after(
// CHECK:       ge.Exit
ge.graph "no_control_edge_leads_out_of_a_loop" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %c = ge.Const() {value = dense<1.0> : tensor<2xf32>}
  %next = ge.NextIteration(%c) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
}

// -----

// CHECK-LABEL: "a_graph_with_a_cycle_gets_no_control_edge_but_the_next_one_does"
// CHECK-NOT:   after(
// CHECK:       ge.graph "other_body"
// CHECK:       %{{.*}}, %[[SAVED:.*]] = ge.Identity{{.*}}(%v
// CHECK:       ge.Identity{{.*}} after(%[[SAVED]])
ge.graph "a_graph_with_a_cycle_gets_no_control_edge_but_the_next_one_does" {
  %x = ge.Data() -> tensor<2xf32>
  %w = ge.While(%x) -> tensor<2xf32> {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      ge.Op<Log>(%v)
      %n = ge.Op<Draw>() -> tensor<2xf32>
      %c = ge.Neg(%d) -> tensor<2xf32>
      %d = ge.Sin(%c) -> tensor<2xf32>
      ge.NetOutput(%n)
    }
  }
  %u = ge.While(%x) -> tensor<2xf32> {
    ge.graph "other_cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "other_body" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      ge.Op<Log> "log"(%v)
      %n = ge.Op<Draw>() -> tensor<2xf32>
      ge.NetOutput(%n)
    }
  }
}
