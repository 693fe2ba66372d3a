// RUN: ge-opt --split-input-file --pass check-memory --verify-diagnostics %s
// RUN: ge-opt --split-input-file -p resolve-memory-conflicts,check-memory,elide-copies,check-memory %s

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "the_other_input_of_a_merge_overwrites_a_value_in_use" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %no, %yes = ge.Switch "s"(%a, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %t = ge.Sin(%yes) -> tensor<2xf32>
  // expected-error@below {{overwritten: it may write over "a" before Add "sum" is done with it; one buffer because Switch "s" passes "a" on, "s":0 is input 0 of Merge "m", "b" is input 1 of Merge "m"; cure: merge-input-memcpy}}
  %b = ge.Neg(%t) -> tensor<2xf32>
  %m = ge.Merge(%no, %b) -> tensor<2xf32>
  %sum = ge.Add(%m, %a) -> tensor<2xf32>
  ge.NetOutput(%sum)
}

// -----

ge.graph "a_reader_on_the_other_side_of_the_same_predicate_is_safe" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %q = ge.Identity(%p) -> tensor<i1>
  %a_no, %a_yes = ge.Switch(%a, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %x_no, %x_yes = ge.Switch(%x, %q) -> (tensor<2xf32>, tensor<2xf32>)
  %b = ge.Neg(%x_yes) after(%ready) -> tensor<2xf32>
  %ready = ge.NoOp() after(%made_done) -> !ge.control
  %made, %made_done = ge.Reshape(%a) -> (tensor<2xf32>, !ge.control)
  %reader = ge.Sin(%a_no) -> tensor<2xf32>
  %m = ge.Merge(%a_no, %b) -> tensor<2xf32>
  ge.NetOutput(%m)
}

// -----

ge.graph "an_op_may_write_in_place_after_all_other_readers" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %first, %first_done = ge.Sin(%a) -> (tensor<2xf32>, !ge.control)
  %y = ge.Neg(%a) after(%first_done) -> (tensor<2xf32> {reuse_input = true})
  ge.NetOutput(%first, %y)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "but_not_beside_one" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %view = ge.Squeeze(%a) -> tensor<2xf32>
  %other = ge.Sin(%view) -> tensor<2xf32>
  // expected-error@below {{it may write over "a" before Sin "other" is done with it}}
  %y = ge.Sub(%x, %a) -> (tensor<2xf32> {reuse_input = true, reuse_input_index = 1})
  ge.NetOutput(%other, %y)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "root_outputs_are_read_last" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  // expected-error@below {{it may write over "a" before NetOutput "out" is done with it}}
  %y = ge.Op<Scratch>(%a) {_input_mutable = true} -> tensor<2xf32>
  ge.NetOutput "out"(%a, %y)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_reference_output_is_the_input_of_the_same_name" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  // expected-error@below {{it may write over "a"}}
  %y = ge.Op<Update>(%x, %a) {reference = true, _input_name_key = ["step", "var"], _input_name_value = [0, 1], _output_name_key = ["var"], _output_name_value = [0]} -> tensor<2xf32>
  %z = ge.Add(%y, %a) -> tensor<2xf32>
  ge.NetOutput(%z)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_body_writes_what_it_reads" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %w = ge.While(%a) -> tensor<2xf32> {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      // expected-error@below {{it writes over "v" while it reads it; one buffer because "v" is loop value 0 of While "w", "n" is result 0 of While "w"; cure: subgraph}}
      %n = ge.Neg(%v) -> tensor<2xf32>
      ge.NetOutput(%n)
    }
  }
  ge.NetOutput(%w)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_loop_changes_a_value_that_is_read_after_it" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %w = ge.While(%a) -> tensor<2xf32> {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %s = ge.Sin(%v) -> tensor<2xf32>
      // expected-error@below {{it may write over "a" before Add "sum" is done with it}}
      %n = ge.Neg(%s) -> tensor<2xf32>
      ge.NetOutput(%n)
    }
  }
  %sum = ge.Add(%w, %a) -> tensor<2xf32>
  ge.NetOutput(%sum)
}

// -----

// expected-error@unknown {{found 2 memory conflict}}
ge.graph "a_swap_puts_both_values_in_one_buffer" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error@below {{it may write over "b"}}
  %a = ge.Abs(%x) -> tensor<2xf32>
  // expected-error@below {{it may write over "a"}}
  %b = ge.Neg(%x) -> tensor<2xf32>
  %w:2 = ge.While(%a, %b) -> (tensor<2xf32>, tensor<2xf32>) {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %u = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %v = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      ge.NetOutput(%v, %u)
    }
  }
  ge.NetOutput(%w#0)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_condition_must_leave_the_loop_values_alone" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %w = ge.While(%a) -> tensor<2xf32> {
    ge.graph "cond" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      // expected-error@below {{it may write over "a" before While "w" is done with it}}
      %go = ge.Op<GoOn>(%v) {_input_mutable = true} -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      ge.NetOutput(%v)
    }
  }
  ge.NetOutput(%w)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_branch_returns_one_value_twice" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  %if:2 = ge.If(%p, %x) -> (tensor<2xf32>, tensor<2xf32>) {
    ge.graph "then" {
      %v = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      %n = ge.Neg(%v) -> tensor<2xf32>
      ge.NetOutput(%n, %n)
    }
    ge.graph "else" {
      %v = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      // expected-error@below {{overwritten: it puts two of its results in one buffer}}
      %pair:2 = ge.Op<Pair>(%v) -> (tensor<2xf32>, tensor<2xf32>)
      ge.NetOutput(%pair#0, %pair#1)
    }
  }
  %sum = ge.Add(%if#0, %if#1) -> tensor<2xf32>
  ge.NetOutput(%sum)
}

// -----

ge.graph "a_tensorflow_loop_may_keep_its_value_in_one_buffer" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %s = ge.Sin(%yes) -> tensor<2xf32>
  %n = ge.Neg(%s) -> tensor<2xf32>
  %next = ge.NextIteration(%n) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
  ge.NetOutput(%exit)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "its_body_does_not_exclude_what_follows_its_exit" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %s = ge.Sin(%yes) -> tensor<2xf32>
  // expected-error@below {{it may write over "a" before Add "sum" is done with it}}
  %n = ge.Neg(%s) -> tensor<2xf32>
  %next = ge.NextIteration(%n) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
  %sum = ge.Add(%exit, %a) -> tensor<2xf32>
  ge.NetOutput(%sum)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_constant_enter_serves_every_iteration" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %b = ge.Neg(%x) -> tensor<2xf32>
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %always = ge.Enter(%b) {frame_name = "f", is_constant = true} -> tensor<2xf32>
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  // expected-error@below {{it may write over "b" before Enter "always" is done with it}}
  %s = ge.Op<Scratch>(%always, %yes) -> (tensor<2xf32> {reuse_input = true})
  %n = ge.Neg(%s) -> tensor<2xf32>
  %next = ge.NextIteration(%n) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
  ge.NetOutput(%exit)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "two_loop_values_share_an_enter" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %enter = ge.Enter(%a) {frame_name = "f"} -> tensor<2xf32>
  %m = ge.Merge(%enter, %next) -> tensor<2xf32>
  %k = ge.Merge(%enter, %same) -> tensor<2xf32>
  %go = ge.Op<GoOn>(%m, %k) -> tensor<i1>
  %no, %yes = ge.Switch(%m, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %k_no, %k_yes = ge.Switch(%k, %go) -> (tensor<2xf32>, tensor<2xf32>)
  %s = ge.Sin(%yes) -> tensor<2xf32>
  // expected-error@below {{it may write over "k" before NextIteration "same" is done with it}}
  %n = ge.Neg(%s) -> tensor<2xf32>
  %next = ge.NextIteration(%n) -> tensor<2xf32>
  %same = ge.NextIteration(%k_yes) -> tensor<2xf32>
  %exit = ge.Exit(%no) -> tensor<2xf32>
  ge.NetOutput(%exit)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_reshape_of_a_variable_is_what_the_variable_was_then" {
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  %old, %old_done = ge.Reshape(%v) -> (tensor<2xf32>, !ge.control)
  // expected-error@below {{it may write over "old" before Add "sum" is done with it}}
  %new = ge.Assign(%v, %x) after(%old_done) -> tensor<2xf32>
  %sum = ge.Add(%old, %new) -> tensor<2xf32>
  ge.NetOutput(%sum)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "an_assignment_to_a_plain_value_loses_it" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  // expected-error@below {{it may write over "a" before Add "sum" is done with it}}
  %new = ge.AssignAdd(%a, %x) -> tensor<2xf32>
  %sum = ge.Add(%a, %new) -> tensor<2xf32>
  ge.NetOutput(%sum)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "an_output_is_read_although_another_is_dead" {
  %flag = ge.Data() -> tensor<i1>
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %no, %yes = ge.Switch(%a, %flag) -> (tensor<2xf32>, tensor<2xf32>)
  // expected-error@below {{it may write over "a" before NetOutput "out" is done with it}}
  %n = ge.Neg(%no) -> (tensor<2xf32> {reuse_input = true})
  ge.NetOutput "out"(%no, %yes)
}
