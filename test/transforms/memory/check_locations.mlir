// RUN: ge-opt --split-input-file --pass check-memory --verify-diagnostics %s
// RUN: ge-opt --split-input-file -p resolve-memory-conflicts,check-memory,elide-copies,check-memory %s

// expected-error@unknown {{found 2 memory conflict}}
ge.graph "an_input_or_a_constant_cannot_be_an_output" {
  %x = ge.Data() -> tensor<2xf32>
  %c = ge.Const() {value = dense<1.0> : tensor<2xf32>}
  %view = ge.Reshape(%c) -> tensor<2xf32>
  // expected-error@below {{two homes: the caller's input "x" and the caller's output would be in one place; cure: memcpy-addr-async}}
  // expected-error@below {{constant "c" and the caller's output would be in one place; one buffer because Reshape "view" passes "c" on; cure: resolve-memory-conflicts}}
  ge.NetOutput(%x, %view)
}

// -----

ge.graph "a_variable_can_and_so_can_one_value_twice" {
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  %new = ge.Assign(%v, %x) -> tensor<2xf32>
  %n = ge.Neg(%x) -> tensor<2xf32>
  ge.NetOutput(%v, %new, %n, %n)
}

// -----

ge.graph "empty_tensors_never_conflict" {
  %x = ge.Data() -> tensor<0x3xf32>
  %n = ge.Neg(%x) -> tensor<0x3xf32>
  %m = ge.StreamMerge(%x, %n) -> tensor<0x3xf32>
  ge.NetOutput(%x, %m)
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "branches_return_two_constants" {
  %p = ge.Data() -> tensor<i1>
  %if = ge.If(%p) -> tensor<2xf32> {
    ge.graph "then" {
      %one = ge.Const() {value = dense<1.0> : tensor<2xf32>}
      ge.NetOutput(%one)
    }
    ge.graph "else" {
      // expected-error@below {{two homes: constant "one" and constant "two" would be in one place; one buffer because "one" is result 0 of If "if", "two" is result 0 of If "if"; cure: subgraph}}
      %two = ge.Const() {value = dense<2.0> : tensor<2xf32>}
      ge.NetOutput(%two)
    }
  }
  %n = ge.Neg(%if) -> tensor<2xf32>
  ge.NetOutput(%n)
}

// -----

// expected-error@unknown {{found 3 memory conflict}}
ge.graph "a_loop_writes_its_inputs" {
  %x = ge.Data() -> tensor<2xf32>
  %c = ge.Const() {value = dense<1.0> : tensor<2xf32>}
  %v = ge.Variable() -> tensor<2xf32>
  %w:3 = ge.While(%x, %c, %v) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      // expected-error@below {{read-only: it writes the caller's input "x"; one buffer because "x" is loop value 0 of While "w", "a" is result 0 of While "w"; cure: resolve-memory-conflicts}}
      %a = ge.Op<Draw>() -> tensor<2xf32>
      // expected-error@below {{read-only: it writes constant "c"; one buffer because "c" is loop value 1 of While "w", "b" is result 1 of While "w"; cure: subgraph}}
      %b = ge.Op<Draw>() -> tensor<2xf32>
      // expected-error@below {{read-only: it writes variable "v"}}
      %d = ge.Op<Draw>() -> tensor<2xf32>
      ge.NetOutput(%a, %b, %d)
    }
  }
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_wrapped_merge_is_a_merge" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  %no, %yes = ge.Switch(%x, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %s = ge.Sin(%yes) -> tensor<2xf32>
  // expected-error@below {{read-only: it writes the caller's input "x"}}
  %n = ge.Neg(%s) -> tensor<2xf32>
  %m = ge.FrameworkOp(%no, %n) {original_type = "Merge"} -> tensor<2xf32>
}

// -----

ge.graph "work_in_place_reaches_a_variable_through_a_view" {
  %v = ge.Variable() -> tensor<2xf32>
  %old = ge.Reshape(%v) -> tensor<2xf32>
  %n = ge.Neg(%old) -> (tensor<2xf32> {reuse_input = true})
}

// -----

// expected-error@unknown {{found 2 memory conflict}}
ge.graph "stream_ops_keep_their_addresses" {
  %x = ge.Data() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  // expected-error@below {{stale address: input 0 keeps the first run's address, but is the caller's input "p", which moves between runs; cure: resolve-memory-conflicts}}
  ge.StreamSwitch(%p)
  ge.PartitionedCall "call"(%x) {
    ge.graph "inner" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      // expected-error@below {{one buffer because "x" enters PartitionedCall "call" as "v"; cure: memcpy-addr-async}}
      ge.StreamSwitchN(%v)
    }
  }
}

// -----

// expected-error@unknown {{found 2 memory conflict}}
ge.graph "placement_at_the_boundary_of_a_subgraph" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %call:2 = ge.PartitionedCall(%a) -> (tensor<2xf32>, tensor<2xf32>) {
    ge.graph "inner" {
      %v = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      // expected-error@below {{placement: input 0 must lie next to the others, but is an argument or result of graph "inner"; cure: subgraph}}
      %all = ge.Op<HcomAllReduce>(%v) {continuous_input = true} -> tensor<2xf32>
      // expected-error@below {{placement: output "sum":1 must be zeroed beforehand}}
      %sum:2 = ge.Op<Accumulate>(%all) {is_atomic_node = true, atomic_output_index = [1]} -> (tensor<2xf32>, tensor<2xf32>)
      ge.NetOutput(%sum#0, %sum#1)
    }
  }
}

// -----

// expected-error@unknown {{found 2 memory conflict}}
ge.graph "a_continuous_buffer_has_no_home_but_an_atomic_one_may" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error@below {{input 0 must lie next to the others, but is the caller's input "x"}}
  // expected-error@below {{output "all" must lie next to the others, but is the caller's output}}
  %all = ge.Op<HcomAllReduce>(%x) {_no_padding_continuous_input = true, continuous_output = true} -> tensor<2xf32>
  %sum = ge.Op<Accumulate>(%x) {is_atomic_node = true, atomic_output_index = [0], continuous_input = false} -> tensor<2xf32>
  ge.NetOutput(%all, %sum)
}
