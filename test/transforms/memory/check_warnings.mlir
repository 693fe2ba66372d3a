// RUN: ge-opt --split-input-file --pass check-memory --verify-diagnostics %s
// RUN: ge-opt --split-input-file -p resolve-memory-conflicts,check-memory %s | filecheck %s

// Warnings are neither failed nor repaired.
// CHECK-NOT: Memcpy

ge.graph "a_merge_of_live_inputs" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %b = ge.Neg(%x) -> tensor<2xf32>
  %view = ge.Reshape(%b) -> tensor<2xf32>
  // expected-warning@below {{ambiguous: inputs 0 and 2 may be live together}}
  %m = ge.Merge(%a, none, %view) -> tensor<2xf32>
  ge.NetOutput(%m)
}

// -----

ge.graph "the_sides_of_a_switch_n_exclude_each_other" {
  %x = ge.Data() -> tensor<2xf32>
  %i = ge.Data() -> tensor<i32>
  %s:3 = ge.SwitchN(%x, %i) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  %a = ge.Abs(%s#0) -> tensor<2xf32>
  %b = ge.Neg(%s#1) -> tensor<2xf32>
  %c = ge.Sin(%s#2) -> tensor<2xf32>
  %m = ge.Merge(%a, %b, %c) -> tensor<2xf32>
  ge.NetOutput(%m)
}

// -----

ge.graph "a_variable_as_predicate_may_change_between_two_switches" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Variable() -> tensor<i1>
  %s:2 = ge.Switch(%x, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %t:2 = ge.Switch(%x, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %a = ge.Abs(%s#0) -> tensor<2xf32>
  %b = ge.Neg(%t#1) -> tensor<2xf32>
  // expected-warning@below {{inputs 0 and 1 may be live together}}
  %m = ge.Merge(%a, %b) -> tensor<2xf32>
}

// -----

ge.graph "an_assignment_beside_a_reader" {
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  // expected-warning@below {{ambiguous: it writes variable "v", and no edge says whether before or after Neg "n" uses it}}
  %new = ge.Assign(%v, %x) -> tensor<2xf32>
  %n = ge.Neg(%v) -> tensor<2xf32>
}

// -----

ge.graph "an_assignment_before_a_reader" {
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  %new, %new_done = ge.Assign(%v, %x) -> (tensor<2xf32>, !ge.control)
  %n = ge.Neg(%v) after(%new_done) -> tensor<2xf32>
  ge.NetOutput(%v, %n)
}

// -----

ge.graph "one_variable_in_two_graphs" {
  %v = ge.Variable() -> tensor<2xf32>
  %n = ge.Neg(%v) -> tensor<2xf32>
  ge.PartitionedCall "call"() {
    ge.graph "inner" {
      %v = ge.Variable() -> tensor<2xf32>
      %one = ge.Const() {value = dense<1.0> : tensor<2xf32>}
      // expected-warning@below {{before or after Neg "n" uses it}}
      %new = ge.AssignAdd(%v, %one) -> tensor<2xf32>
    }
  }
}

// -----

ge.graph "an_assignment_reaches_a_variable_through_a_view" {
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  %old = ge.Reshape(%v) -> tensor<2xf32>
  %new = ge.Assign(%old, %x) -> tensor<2xf32>
}

// -----

// expected-warning@below {{unchecked: it is flagged unknown, so its memory is assigned at run time}}
ge.graph "flagged_unknown" attributes {_graph_unknown_flag = true} {
  %x = ge.Data() -> tensor<2xf32>
  ge.NetOutput(%x)
}

// -----

ge.graph "a_while_with_unknown_shapes" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-warning@below {{unchecked: it has unknown shapes}}
  %w = ge.While(%x) -> tensor<2xf32> {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %some = ge.Op<Filter>(%v) -> tensor<?xf32>
      %n = ge.Op<Fill2>(%some) -> tensor<2xf32>
      ge.NetOutput(%n)
    }
  }
}

// -----

// expected-warning@below {{unchecked: it has a cycle that is no loop}}
ge.graph "a_cycle" {
  %a = ge.Abs(%b) -> tensor<2xf32>
  %b = ge.Neg(%a) -> (tensor<2xf32> {reuse_input = true})
}

// -----

ge.graph "a_copy_that_nothing_reads_is_no_use_of_a_variable" {
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  %gate = ge.Identity(%v) -> tensor<2xf32>
  %new = ge.Assign(%v, %x) -> tensor<2xf32>
  ge.NetOutput(%new)
}
