// Where the copies go. Each graph is free of conflicts afterwards.
// RUN: ge-opt --split-input-file -p resolve-memory-conflicts,check-memory %s | filecheck %s

// CHECK-LABEL: "two_loop_values_get_an_enter_each_and_the_one_that_changes_a_copy"
// CHECK:       %[[COPY:.*]] = ge.Identity{{.*}}(%a)
// CHECK-NEXT:  %[[OWN:.*]] = ge.Enter{{.*}}(%[[COPY]])
// CHECK-NEXT:  ge.Enter "enter"(%a)
// CHECK-NEXT:  ge.Merge "m"(%[[OWN]], %next)
// CHECK-NEXT:  ge.Merge "k"(%enter, %same)
// CHECK-NOT:   Memcpy
ge.graph "two_loop_values_get_an_enter_each_and_the_one_that_changes_a_copy" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %k = ge.Merge(%enter, %same) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m, %k) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %k_no, %k_yes = ge.Switch(%k, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %s = ge.Sin(%yes) -> tensor<2xf32>
  %n = ge.Neg(%s) -> tensor<2xf32>
  %next = ge.NextIteration(%n) -> tensor<2xf32>
  %same = ge.NextIteration(%k_yes) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
  ge.NetOutput(%exit)
}

// -----

// CHECK-LABEL: "a_value_that_a_while_only_passes_on_is_not_copied"
// CHECK:       ge.While "w"(%u)
// CHECK-NOT:   Memcpy
ge.graph "a_value_that_a_while_only_passes_on_is_not_copied" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %u = ge.Neg(%a) -> (tensor<2xf32> {reuse_input = true})
  %w = ge.While(%u) -> tensor<2xf32> {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %r = ge.Reshape(%v) -> tensor<2xf32>
      ge.NetOutput(%r)
    }
  }
  ge.NetOutput(%w, %a)
}

// -----

// CHECK-LABEL: "nor_is_one_that_a_tensorflow_loop_only_passes_on"
// CHECK:       ge.Enter "enter"(%a)
// CHECK-NOT:   Memcpy
ge.graph "nor_is_one_that_a_tensorflow_loop_only_passes_on" {
  %b = ge.Op<Draw>() -> tensor<2xf32>
  %a = ge.Neg(%b) -> (tensor<2xf32> {reuse_input = true})
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  ge.Op<Log> "log"(%yes)
  %next = ge.NextIteration(%yes) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
  ge.NetOutput(%exit, %b)
}

// -----

// CHECK-LABEL: "a_repair_leaves_the_other_loop_values_alone"
// CHECK:       ge.While "u"(%a, %b)
// CHECK:       ge.Identity "go_input_0_Memcpy"(%v)
// CHECK-NOT:   ge.Identity
ge.graph "a_repair_leaves_the_other_loop_values_alone" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %b = ge.Op<Draw>() -> tensor<2xf32>
  %u, %w = ge.While(%a, %b) -> (tensor<2xf32>, tensor<2xf32>) {
    ge.graph "cond" {
      %v = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      %go = ge.Op<GoOn>(%v) {_input_mutable = true} -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %p = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %q = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      ge.NetOutput(%p, %q)
    }
  }
}

// -----

// CHECK-LABEL: "a_concat_without_a_task_gets_a_copy_of_a_variable_but_not_of_a_private_value"
// CHECK:       %[[COPY:.*]] = ge.Identity{{.*}}(%v)
// CHECK-NEXT:  ge.ConcatD "all"(%[[COPY]], %d)
ge.graph "a_concat_without_a_task_gets_a_copy_of_a_variable_but_not_of_a_private_value" {
  %v = ge.Variable() -> tensor<2xf32>
  %d = ge.Op<Draw>() -> tensor<2xf32>
  %all = ge.ConcatD(%v, %d) {concat_dim = 0, _output_reuse_input = true, _no_padding_continuous_input = true} -> tensor<4xf32>
}

// -----

// CHECK-LABEL: "slices_are_copied_out_of_a_loop_value"
// CHECK:       %[[COPY:.*]] = ge.Identity "p_output_0_Memcpy"(%p)
// CHECK:       ge.Op<Log> "log"(%[[COPY]])
// CHECK-NEXT:  ge.NetOutput{{.*}}(%[[COPY]])
ge.graph "slices_are_copied_out_of_a_loop_value" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %w = ge.While(%a) -> tensor<2xf32> {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %p, %q = ge.Op<SplitD>(%v) {_output_reuse_input = true, _no_padding_continuous_output = true} -> (tensor<2xf32>, tensor<2xf32>)
      %r = ge.Neg(%q) -> (tensor<2xf32> {reuse_input = true})
      ge.Op<Log> "log"(%p)
      ge.NetOutput(%p)
    }
  }
}

// -----

// CHECK-LABEL: "a_slice_that_nothing_reads_is_not_copied"
// CHECK:       ge.Identity "p_input_0_Memcpy"(%x)
// CHECK-NOT:   "p_output_1_Memcpy"
ge.graph "a_slice_that_nothing_reads_is_not_copied" {
  %x = ge.Data() -> tensor<4xf32>
  %p, %q = ge.Op<SplitD>(%x) {_output_reuse_input = true, _no_padding_continuous_output = true} -> (tensor<2xf32>, tensor<2xf32>)
  ge.Op<Log>(%p)
}

// -----

// CHECK-LABEL: "a_stream_merge_never_takes_the_callers_input"
// CHECK:       %[[COPY:.*]] = ge.MemcpyAddrAsync{{.*}}(%x)
// CHECK-NEXT:  ge.StreamMerge "m"(%[[COPY]])
// CHECK-NOT:   Memcpy
ge.graph "a_stream_merge_never_takes_the_callers_input" {
  %x = ge.Data() -> tensor<2xf32>
  %m = ge.StreamMerge(%x) -> tensor<2xf32>
  ge.NetOutput(%m)
}

// -----

// CHECK-LABEL: "its_copy_must_not_write_that_input_through_a_later_merge"
// CHECK:       ge.MemcpyAddrAsync "s_input_0_Memcpy"(%no)
// CHECK:       ge.MemcpyAsync "m_input_1_Memcpy"(%yes)
ge.graph "its_copy_must_not_write_that_input_through_a_later_merge" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  %no, %yes = ge.Switch(%x, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %s = ge.StreamMerge(%no) -> tensor<2xf32>
  %m = ge.Merge(%s, %yes) -> tensor<2xf32>
  ge.NetOutput(%m)
}

// -----

// CHECK-LABEL: "a_value_is_saved_from_an_assignment_in_a_buffer_with_another_conflict"
// CHECK:       %[[OLD:.*]], %[[SAVED:.*]] = ge.Identity{{.*}}(%a)
// CHECK-NEXT:  ge.Assign "new"(%a, %x) after(%[[SAVED]])
// CHECK:       ge.NetOutput{{.*}}(%[[OLD]], %new)
ge.graph "a_value_is_saved_from_an_assignment_in_a_buffer_with_another_conflict" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %new = ge.Assign(%a, %x) -> tensor<2xf32>
  ge.Op<Row>(%new, %x) {continuous_input = true}
  ge.NetOutput(%a, %new)
}

// -----

// CHECK-LABEL: "the_control_edge_that_saves_a_value_spares_a_copy_of_the_new_one"
// CHECK:       ge.Assign "new"(%r, %x) after(
// CHECK-NOT:   Memcpy"(%new)
ge.graph "the_control_edge_that_saves_a_value_spares_a_copy_of_the_new_one" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %r = ge.Reshape(%a) -> tensor<2xf32>
  %x = ge.Data() -> tensor<2xf32>
  %new = ge.Assign(%r, %x) -> tensor<2xf32>
  %s = ge.Sin(%r) -> tensor<2xf32>
  ge.NetOutput(%s, %new)
}

// -----

// CHECK-LABEL: "a_copy_of_a_variable_needs_no_control_edge_from_its_own_source"
// CHECK:       ge.MemcpyAsync "m_input_0_Memcpy"(%no)
// CHECK-NOT:   after(
ge.graph "a_copy_of_a_variable_needs_no_control_edge_from_its_own_source" {
  %p = ge.Data() -> tensor<i1>
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  %first = ge.Assign(%v, %x) -> tensor<2xf32>
  %no, %yes = ge.Switch(%first, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %n = ge.Neg(%yes) -> tensor<2xf32>
  %m = ge.Merge(%no, %n) -> tensor<2xf32>
  ge.NetOutput(%m)
}

// -----

// CHECK-LABEL: "but_waits_for_a_conditional_write_if_its_consumer_does"
// CHECK:       ge.Identity "old_input_0_Memcpy"(%v) after(%done)
ge.graph "but_waits_for_a_conditional_write_if_its_consumer_does" {
  %p = ge.Data() -> tensor<i1>
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  %no, %yes = ge.Switch(%x, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %first, %done = ge.Assign(%v, %yes) -> (tensor<2xf32>, !ge.control)
  %old, %read = ge.Reshape(%v) after(%done) -> (tensor<2xf32>, !ge.control)
  %second = ge.Assign(%v, %x) after(%read) -> tensor<2xf32>
  ge.Op<Log>(%old, %second)
}

// -----

// CHECK-LABEL: "a_view_of_a_variable_that_nothing_writes_is_not_copied"
// CHECK:       ge.Reshape "r"(%v)
ge.graph "a_view_of_a_variable_that_nothing_writes_is_not_copied" {
  %v = ge.Variable() -> tensor<2xf32>
  %r = ge.Reshape(%v) -> tensor<2xf32>
  ge.Op<Log>(%r)
  ge.Op<Row>(%v, %v) {continuous_input = true}
}

// -----

// CHECK-LABEL: "a_variable_is_still_one_after_an_update_in_place"
// CHECK-NOT:   Memcpy
// CHECK:       ge.RefMerge "m"(%a, %b)
ge.graph "a_variable_is_still_one_after_an_update_in_place" {
  %v = ge.Variable() -> tensor<2xf32>
  %n = ge.Neg(%v) -> (tensor<2xf32> {reuse_input = true})
  %p = ge.Data() -> tensor<i1>
  %a, %b = ge.Switch(%n, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %m = ge.RefMerge(%a, %b) -> tensor<2xf32>
  ge.Op<Row>(%m, %m) {continuous_input = true}
}
