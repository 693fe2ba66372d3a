// RUN: ge-opt --split-input-file -p elide-copies,check-memory %s | filecheck %s

// CHECK-LABEL: "a_copy_goes_if_nothing_else_reads_what_is_then_written"
// CHECK-NOT:   ge.Identity
ge.graph "a_copy_goes_if_nothing_else_reads_what_is_then_written" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %c = ge.Identity(%a) -> tensor<2xf32>
  %n = ge.Neg(%c) -> (tensor<2xf32> {reuse_input = true})
  %s = ge.Sin(%n) -> (tensor<2xf32> {reuse_input = true})
  ge.NetOutput(%s)
}

// -----

// CHECK-LABEL: "or_if_the_other_reader_comes_first"
// CHECK-NOT:   ge.Identity
ge.graph "or_if_the_other_reader_comes_first" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %seen = ge.Op<Log>(%a) -> !ge.control
  %c = ge.Identity(%a) -> tensor<2xf32>
  %n = ge.Neg(%c) after(%seen) -> (tensor<2xf32> {reuse_input = true})
  %s = ge.Sin(%n) -> (tensor<2xf32> {reuse_input = true})
  ge.NetOutput(%s)
}

// -----

// CHECK-LABEL: "or_is_on_the_other_side_of_a_predicate"
// CHECK-NOT:   ge.Identity
ge.graph "or_is_on_the_other_side_of_a_predicate" {
  %p = ge.Data() -> tensor<i1>
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %c = ge.Identity(%a) -> tensor<2xf32>
  %no, %yes = ge.Switch(%x, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %n = ge.Add(%c, %yes) -> (tensor<2xf32> {reuse_input = true})
  %s = ge.Sin(%n) -> (tensor<2xf32> {reuse_input = true})
  ge.Op<Log>(%a, %no)
  ge.NetOutput(%s)
}

// -----

// CHECK-LABEL: "an_argument_may_have_a_fixed_address"
// CHECK-NOT:   ge.Identity
ge.graph "an_argument_may_have_a_fixed_address" {
  %p = ge.Op<Draw>() -> tensor<i1>
  ge.PartitionedCall "call"(%p) {
    ge.graph "f" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<i1>
      %c = ge.Identity(%v) -> tensor<i1>
      %r = ge.Reshape(%c) -> tensor<i1>
      ge.StreamSwitch "switch"(%r)
      ge.NetOutput()
    }
  }
  ge.NetOutput()
}

// -----

// CHECK-LABEL: "a_copy_of_two_values_holds_back_the_write_of_a_slice"
// CHECK:       ge.Identity "c"(%s, %x)
// CHECK-NEXT:  ge.Add "n"(%p, %d)
ge.graph "a_copy_of_two_values_holds_back_the_write_of_a_slice" {
  %a = ge.Op<Draw>() -> tensor<4xf32>
  %p, %q = ge.Op<SplitD>(%a) {_output_reuse_input = true, _no_padding_continuous_output = true} -> (tensor<2xf32>, tensor<2xf32>)
  %s = ge.Sin(%p) -> tensor<2xf32>
  %x = ge.Op<Draw>() -> tensor<2xf32>
  %c, %d = ge.Identity(%s, %x) -> (tensor<2xf32>, tensor<2xf32>)
  %n = ge.Add(%p, %d) -> (tensor<2xf32> {reuse_input = true})
  ge.Op<Log>(%c, %n)
  ge.NetOutput()
}

// -----

// CHECK-LABEL: "it_is_found_behind_others_that_must_stay"
// CHECK:       ge.Identity "i"(%u, %v)
// CHECK:       ge.Identity "c"(%s, %x)
ge.graph "it_is_found_behind_others_that_must_stay" {
  %u = ge.Op<Draw>() -> tensor<2xf32>
  %v = ge.Op<Draw>() -> tensor<2xf32>
  %i, %j = ge.Identity(%u, %v) -> (tensor<2xf32>, tensor<2xf32>)
  %k = ge.Neg(%i) -> (tensor<2xf32> {reuse_input = true})
  %l = ge.Neg(%j) -> (tensor<2xf32> {reuse_input = true})
  ge.Op<Log>(%u, %v)
  %a = ge.Op<Draw>() -> tensor<4xf32>
  %p, %q = ge.Op<SplitD>(%a) {_output_reuse_input = true, _no_padding_continuous_output = true} -> (tensor<2xf32>, tensor<2xf32>)
  %s = ge.Sin(%p) -> tensor<2xf32>
  %x = ge.Op<Draw>() -> tensor<2xf32>
  %c, %d = ge.Identity(%s, %x) -> (tensor<2xf32>, tensor<2xf32>)
  %n = ge.Add(%p, %d) -> (tensor<2xf32> {reuse_input = true})
  ge.Op<Log>(%c, %n)
  ge.NetOutput()
}

// -----

// CHECK-LABEL: "a_loop_still_ends_before_its_exit_once_such_a_copy_is_gone"
// CHECK-NOT:   ge.Identity
ge.graph "a_loop_still_ends_before_its_exit_once_such_a_copy_is_gone" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %s = ge.Sin(%yes) -> tensor<2xf32>
  %n = ge.Neg(%s) -> tensor<2xf32>
  %next = ge.NextIteration(%n) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
  %r = ge.Neg(%exit) -> (tensor<2xf32> {reuse_input = true})
  %x = ge.Op<Draw>() -> tensor<2xf32>
  %y = ge.Op<Draw>() -> tensor<2xf32>
  %c, %d = ge.Identity(%x, %y) -> (tensor<2xf32>, tensor<2xf32>)
  ge.Op<Log>(%c, %d)
  ge.NetOutput(%r)
}

// -----

// CHECK-LABEL: "a_removal_still_counts_after_another_was_taken_back"
// CHECK:       ge.Op<Log> "late"(%u)
// CHECK-NEXT:  %[[COPY:.*]] = ge.Identity{{.*}}(%u)
// CHECK-NEXT:  ge.Add "w"(%[[COPY]], %g)
// CHECK-NEXT:  ge.Op<Draw>
ge.graph "a_removal_still_counts_after_another_was_taken_back" {
  %u = ge.Op<Draw>() -> tensor<2xf32>
  %k = ge.Identity(%u) -> tensor<2xf32>
  %g = ge.Sin(%k) -> tensor<2xf32>
  ge.Op<Log> "late"(%k)
  %e, %f = ge.Identity(%u, %u) -> (tensor<2xf32>, tensor<2xf32>)
  %w = ge.Add(%e, %g) -> (tensor<2xf32> {reuse_input = true})
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %s = ge.Sin(%a) -> tensor<2xf32>
  %z = ge.Op<Draw>() -> tensor<2xf32>
  %c, %d = ge.Identity(%s, %z) -> (tensor<2xf32>, tensor<2xf32>)
  %n = ge.Add(%a, %d) -> (tensor<2xf32> {reuse_input = true})
  ge.NetOutput()
}

// -----

// CHECK-LABEL: "removing_an_empty_copy_takes_no_write_away"
// CHECK:       ge.Identity "c"(%a)
// CHECK-NOT:   ge.Identity
ge.graph "removing_an_empty_copy_takes_no_write_away" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %c = ge.Identity(%a) -> tensor<2xf32>
  ge.PartitionedCall "call"(%c) {
    ge.graph "f" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %empty = ge.Reshape(%v) -> tensor<0xf32>
      %k = ge.Identity(%empty) -> tensor<0xf32>
      %r = ge.Reshape(%k) -> tensor<2xf32>
      %n = ge.Neg(%r) -> (tensor<2xf32> {reuse_input = true})
      ge.NetOutput()
    }
  }
  ge.Op<Log>(%a)
  ge.NetOutput()
}

// -----

// CHECK-LABEL: "a_graph_with_a_cycle_has_no_order_to_rely_on"
// CHECK:       ge.Identity "c"(%x)
ge.graph "a_graph_with_a_cycle_has_no_order_to_rely_on" {
  %a = ge.Neg(%b) -> tensor<2xf32>
  %b = ge.Sin(%a) -> tensor<2xf32>
  %x = ge.Op<Draw>() -> tensor<2xf32>
  %c = ge.Identity(%x) -> tensor<2xf32>
  %n = ge.Neg(%c) -> (tensor<2xf32> {reuse_input = true})
  ge.NetOutput(%n)
}
