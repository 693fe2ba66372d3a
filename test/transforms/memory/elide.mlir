// RUN: ge-opt --split-input-file -p elide-copies,check-memory %s | filecheck %s
// RUN: ge-opt --split-input-file --pass elide-copies --verify-diagnostics %s

// CHECK-LABEL: "a_chain_goes_but_for_the_copy_between_two_homes"
// CHECK-NEXT:  ge.Data
// CHECK-NEXT:  ge.Identity "c"(%x)
// CHECK-NEXT:  ge.Neg "n"(%x)
// expected-note@below {{removed 2 of 3 copies, saving 16 bytes}}
ge.graph "a_chain_goes_but_for_the_copy_between_two_homes" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-remark@below {{removed, saving 8 bytes}}
  %a = ge.Identity(%x) -> tensor<2xf32>
  // expected-remark@below {{removed, saving 8 bytes}}
  %b = ge.MemcpyAsync(%a) -> tensor<2xf32>
  // expected-remark@below {{kept: without it, the caller's input "x" and the caller's output would be in one place}}
  %c = ge.Identity(%b) -> tensor<2xf32>
  %n = ge.Neg(%b) -> tensor<2xf32>
  ge.NetOutput(%c, %n)
}

// -----

// CHECK-LABEL: "copies_that_serve_what_the_model_leaves_out"
// expected-note@below {{removed 0 of 9 copies, saving 0 bytes}}
ge.graph "copies_that_serve_what_the_model_leaves_out" {
  %x, %x_done = ge.Op<Draw>() -> (tensor<2xf32>, !ge.control)
  %v = ge.Variable() -> tensor<2xf32>
  // expected-remark@below {{kept: it looks its addresses up on each run}}
  %a = ge.MemcpyAddrAsync(%x) -> tensor<2xf32>
  // expected-remark@below {{kept: it reads a variable, which may change}}
  %b = ge.Identity(%v) -> tensor<2xf32>
  // expected-remark@below {{kept: it has control edges}}
  %c = ge.Identity(%a) after(%x_done) -> tensor<2xf32>
  // expected-remark@below {{kept: it has a stream label}}
  %d = ge.Identity(%x) {_stream_label = "s"} -> tensor<2xf32>
  // expected-remark@below {{kept: it is marked _cannot_be_deleted}}
  %e = ge.Identity(%x) {_cannot_be_deleted = true} -> tensor<2xf32>
  // expected-remark@below {{kept: it feeds Merge "m"}}
  %f = ge.MemcpyAsync(%x) -> tensor<2xf32>
  %m = ge.Merge(%f) -> tensor<2xf32>
  // expected-remark@below {{kept: it feeds StreamSwitch "switch"}}
  %g = ge.Identity(%x) -> tensor<2xf32>
  ge.StreamSwitch "switch"(%g)
  // expected-remark@below {{kept: its output has another type than its input}}
  %h = ge.Identity(%x) -> tensor<1x2xf32>
  // expected-remark@below {{kept: the graph has no NetOutput, so it may be a result}}
  %i = ge.Identity(%x) -> tensor<2xf32>
  ge.Op<Log>(%b)
}

// -----

// CHECK-LABEL: "a_copy_of_several_values_loses_only_those_it_need_not_copy"
// CHECK:       ge.graph "body"
// CHECK-NOT:   "in"
// CHECK:       ge.Neg "direct"(%u)
// CHECK:       %[[OUT:.*]] = ge.Identity "out"(%direct) :
// CHECK-NEXT:  ge.NetOutput "NetOutput"(%[[OUT]], %later)
// expected-note@below {{removed 3 of 4 copies, saving 24 bytes}}
ge.graph "a_copy_of_several_values_loses_only_those_it_need_not_copy" {
  %a:2 = ge.Op<Draw>() -> (tensor<2xf32>, tensor<2xf32>)
  %w:2 = ge.While(%a#0, %a#1) -> (tensor<2xf32>, tensor<2xf32>) {
    ge.graph "cond" {
      %go = ge.Op<GoOn>() -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %u = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      %v = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      // expected-remark@below {{removed output 0}}
      // expected-remark@below {{removed output 1}}
      %in:2 = ge.Identity(%u, %v) -> (tensor<2xf32>, tensor<2xf32>)
      %direct = ge.Neg(%in#0) -> tensor<2xf32>
      %s = ge.Sin(%in#1) -> tensor<2xf32>
      %later = ge.Neg(%s) -> tensor<2xf32>
      // expected-remark@below {{removed output 1}}
      // expected-remark@below {{kept: without it, Neg "direct" could write over a value that is in use}}
      %out:2 = ge.Identity(%direct, %later) -> (tensor<2xf32>, tensor<2xf32>)
      ge.NetOutput(%out#0, %out#1)
    }
  }
}

// -----

// CHECK-LABEL: "a_copy_of_several_values_also_orders_them"
// CHECK:       ge.Identity "both"(%a, %read)
// expected-note@below {{removed 0 of 2 copies}}
ge.graph "a_copy_of_several_values_also_orders_them" {
  %x = ge.Data() -> tensor<2xf32>
  %v = ge.Variable() -> tensor<2xf32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %read = ge.Neg(%v) -> tensor<2xf32>
  // expected-remark@below {{kept output 0: it orders the nodes around it}}
  // expected-remark@below {{kept output 1: it orders the nodes around it}}
  %both:2 = ge.Identity(%a, %read) -> (tensor<2xf32>, tensor<2xf32>)
  %new = ge.Assign(%v, %both#0) -> tensor<2xf32>
  ge.NetOutput(%both#1)
}

// -----

// CHECK-LABEL: "and_is_dead_when_one_of_them_is"
// expected-note@below {{removed 0 of 2 copies}}
ge.graph "and_is_dead_when_one_of_them_is" {
  %x = ge.Op<Draw>() -> tensor<2xf32>
  %p = ge.Data() -> tensor<i1>
  %no, %yes = ge.Switch(%x, %p) -> (tensor<2xf32>, tensor<2xf32>)
  // expected-remark@below {{kept output 0: it is dead whenever one of its other inputs is}}
  // expected-remark@below {{kept output 1: it is dead whenever one of its other inputs is}}
  %both:2 = ge.Identity(%x, %yes) -> (tensor<2xf32>, tensor<2xf32>)
  ge.NetOutput(%both#0)
}

// -----

// CHECK-LABEL: "a_copy_whose_readers_exclude_the_write_can_go"
// CHECK-NOT:   ge.Identity
// expected-note@below {{removed 1 of 1 copies}}
ge.graph "a_copy_whose_readers_exclude_the_write_can_go" {
  %p = ge.Data() -> tensor<i1>
  %x = ge.Op<Draw>() -> tensor<2xf32>
  %s:2 = ge.Switch(%x, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %a = ge.Abs(%s#0) -> tensor<2xf32>
  // expected-remark@below {{removed}}
  %copy = ge.Identity(%x) -> tensor<2xf32>
  %t:2 = ge.Switch(%copy, %p) -> (tensor<2xf32>, tensor<2xf32>)
  %b = ge.Neg(%t#1) -> (tensor<2xf32> {reuse_input = true})
  ge.NetOutput(%a, %b)
}

// -----

// CHECK-LABEL: "placement_keeps_a_copy_and_unknown_sizes_are_not_counted"
// expected-note@below {{removed 1 of 2 copies, saving at least 0 bytes}}
ge.graph "placement_keeps_a_copy_and_unknown_sizes_are_not_counted" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-remark@below {{kept: without it, HcomAllReduce "all" could not place its buffer, which would be the caller's input "x"}}
  %a = ge.Identity(%x) -> tensor<2xf32>
  %all = ge.Op<HcomAllReduce>(%a) {continuous_input = true} -> tensor<?xf32>
  // expected-remark@below {{removed}}
  %b = ge.Identity(%all) -> tensor<?xf32>
  ge.NetOutput(%b)
}
