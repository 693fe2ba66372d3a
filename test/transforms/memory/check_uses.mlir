// RUN: ge-opt --split-input-file --pass check-memory --verify-diagnostics %s

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "every_input_of_a_reader_counts" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %s = ge.Add(%x, %a) -> tensor<2xf32>
  // expected-error@below {{it may write over "a" before Add "s"}}
  %n = ge.Neg(%a) -> (tensor<2xf32> {reuse_input = true})
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "an_output_beside_an_updated_variable_is_a_plain_value" {
  %v = ge.Variable() -> tensor<2xf32>
  %new, %y = ge.Op<Step>(%v) -> (tensor<2xf32> {reuse_input = true}, tensor<2xf32>)
  // expected-error@below {{it may write over "new":1 before Log "log"}}
  %n = ge.Neg(%y) -> (tensor<2xf32> {reuse_input = true})
  ge.Op<Log> "log"(%y)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_condition_must_leave_each_loop_value_alone" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %b = ge.Op<Draw>() -> tensor<2xf32>
  %u, %w = ge.While(%a, %b) -> (tensor<2xf32>, tensor<2xf32>) {
    ge.graph "cond" {
      %v = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      // expected-error@below {{it may write over "b" before While}}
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

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_call_uses_the_buffer_of_its_result" {
  %c = ge.PartitionedCall() -> tensor<2xf32> {
    ge.graph "f" {
      %d = ge.Op<Draw>() -> tensor<2xf32>
      ge.NetOutput(%d)
    }
  }
  // expected-error@below {{it may write over "c" before PartitionedCall "c"}}
  %k = ge.Op<Draw>() -> tensor<2xf32>
  // expected-warning@below {{inputs 0 and 1 may be live together}}
  %m = ge.Merge(%c, %k) -> tensor<2xf32>
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_subgraph_writes_the_slice_that_it_is_given" {
  %a = ge.Op<Draw>() -> tensor<4xf32>
  %p, %q = ge.Op<SplitD>(%a) {_output_reuse_input = true, _no_padding_continuous_output = true} -> (tensor<2xf32>, tensor<2xf32>)
  ge.PartitionedCall "call"(%p) {
    ge.graph "f" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      // expected-error@below {{it may write over "p":0 before Log "log"}}
      %n = ge.Neg(%v) -> (tensor<2xf32> {reuse_input = true})
    }
  }
  ge.Op<Log> "log"(%p)
}

// -----

// expected-error@unknown {{found 3 memory conflict}}
ge.graph "a_slice_that_becomes_the_whole_overlaps_its_sibling" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %w = ge.While(%a) -> tensor<2xf32> {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      // expected-error@below {{output "p":0 must lie next to the others}}
      // expected-error@below {{output "p":1 must lie next to the others}}
      %p, %q = ge.Op<SplitD>(%v) {_output_reuse_input = true, _no_padding_continuous_output = true} -> (tensor<2xf32>, tensor<2xf32>)
      // expected-error@below {{it may write over "p":0 before}}
      %r = ge.Neg(%q) -> (tensor<2xf32> {reuse_input = true})
      ge.Op<Log> "log"(%p)
      ge.NetOutput(%p)
    }
  }
}

// -----

// expected-error@unknown {{found 2 memory conflict}}
ge.graph "a_single_write_may_replace_a_constant_in_use" {
  %c = ge.Const() {value = dense<1.0> : tensor<2xf32>}
  %p = ge.Data() -> tensor<i1>
  %no, %yes = ge.Switch(%c, %p) -> (tensor<2xf32>, tensor<2xf32>)
  // expected-error@below {{read-only: it writes constant "c"}}
  // expected-error@below {{it writes over "c" while it reads it}}
  %n = ge.Neg(%yes) -> tensor<2xf32>
  %m = ge.Merge(%no, %n) -> tensor<2xf32>
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_refdata_in_a_subgraph_is_the_callers" {
  ge.PartitionedCall "call"() {
    ge.graph "f" {
      %cache = ge.Op<RefData>() -> tensor<2xf32>
      // expected-error@below {{stale address}}
      ge.StreamSwitch "switch"(%cache)
    }
  }
}

// -----

ge.graph "a_variable_that_is_a_root_output_has_other_uses_too" {
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  ge.NetOutput(%v)
  // expected-warning@below {{no edge says whether before or after Sin "s" uses it}}
  %new = ge.Assign(%v, %x) -> tensor<2xf32>
  %s = ge.Sin(%v) -> tensor<2xf32>
}

// -----

ge.graph "a_variable_does_not_read_its_input" {
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  %w = ge.Variable(%v) -> tensor<2xf32>
  %new = ge.Assign(%v, %x) -> tensor<2xf32>
}

// -----

ge.graph "a_merge_reads_a_variable_on_the_false_side" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  %v = ge.Variable() -> tensor<2xf32>
  %no, %yes = ge.Switch(%v, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %m = ge.Merge(%no, %yes) -> tensor<2xf32>
  // expected-warning@below {{no edge says whether before or after Merge "m" uses it}}
  %new = ge.Assign(%no, %x) -> tensor<2xf32>
}

// -----

ge.graph "and_on_the_true_side" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  %v = ge.Variable() -> tensor<2xf32>
  %no, %yes = ge.Switch(%v, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %m = ge.Merge(%no, %yes) -> tensor<2xf32>
  // expected-warning@below {{no edge says whether before or after Merge "m" uses it}}
  %new = ge.Assign(%yes, %x) -> tensor<2xf32>
}

// -----

ge.graph "an_empty_value_loses_nothing" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %r = ge.Reshape(%a) -> tensor<0xf32>
  %n = ge.Neg(%a) -> (tensor<2xf32> {reuse_input = true})
  ge.Op<Log>(%r)
}

// -----

ge.graph "a_write_to_an_empty_value_changes_nothing" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %r = ge.Reshape(%a) -> tensor<0xf32>
  %n = ge.Neg(%r) -> (tensor<2xf32> {reuse_input = true})
  ge.Op<Log>(%a)
}

// -----

ge.graph "one_unknown_dimension_leaves_a_loop_unchecked" {
  %a = ge.Op<Draw>() -> tensor<?x2xf32>
  // expected-warning@below {{unchecked: it has unknown shapes}}
  %w = ge.While(%a) -> tensor<?x2xf32> {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<?x2xf32>
      %n = ge.Neg(%v) -> tensor<?x2xf32>
      ge.NetOutput(%n)
    }
  }
}

// -----

ge.graph "a_predicate_from_outside_a_loop_does_not_end_it" {
  %p = ge.Data() -> tensor<i1>
  %x = ge.Op<Draw>() -> tensor<2xf32>
  %a, %other = ge.Switch(%x, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %s = ge.Sin(%yes) -> tensor<2xf32>
  %n = ge.Neg(%s) -> tensor<2xf32>
  %next = ge.NextIteration(%n) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
  %never = ge.Add(%other, %exit) -> tensor<2xf32>
}

// -----

ge.graph "a_predicate_that_has_left_its_loop_is_a_new_one" {
  %a = ge.Op<Draw>() -> tensor<i1>
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<i1>
  %m = ge.Merge(%enter, %next) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %m) -> (tensor<i1>, tensor<i1>)
  %next = ge.NextIteration(%yes) -> tensor<i1>
  %exit = ge.Exit(%no) -> tensor<i1>
  %b = ge.Op<Draw>() -> tensor<2xf32>
  %b_no, %b_yes = ge.Switch(%b, %exit) -> (tensor<2xf32>, tensor<2xf32>)
  %n = ge.Neg(%b_no) -> (tensor<2xf32> {reuse_input = true})
  %s = ge.Sin(%b_yes) -> tensor<2xf32>
}

// -----

ge.graph "so_is_the_predicate_of_another_iteration" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %g = ge.Op<GoOn>(%yes) -> tensor<i1>
  %later = ge.NextIteration(%g) -> tensor<i1>
  %l, %r = ge.Switch(%yes, %g) -> (tensor<2xf32>, tensor<2xf32>)
  %u, %w = ge.Switch(%yes, %later) -> (tensor<2xf32>, tensor<2xf32>)
  // expected-warning@below {{inputs 0 and 1 may be live together}}
  %o = ge.Merge(%l, %w) -> tensor<2xf32>
  %next = ge.NextIteration(%o) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
}

// -----

ge.graph "a_loop_that_never_writes_its_value_may_wait_for_anything" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %peek, %ready = ge.Sin(%enter) -> (tensor<2xf32>, !ge.control)
  %m = ge.Merge(%enter, %next) after(%ready) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %next = ge.NextIteration(%yes) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
  ge.NetOutput(%exit)
}
