// RUN: ge-opt --pass drop-unused-arguments %s | filecheck %s
// RUN: ge-opt --pass drop-unused-arguments --verify-diagnostics %s

!t = tensor<2xf32>

// CHECK-LABEL: "an_unread_output_frees_an_input"
// CHECK-NOT:   ge.Exp
// CHECK:       %call = ge.PartitionedCall "call"(%x)
// CHECK-NEXT:  ge.graph
// CHECK-NEXT:  ge.Data "b"() {_parent_node_index = 0}
// CHECK-NEXT:  ge.Abs
ge.graph "an_unread_output_frees_an_input" {
  %x = ge.Data() -> !t
  %e = ge.Exp(%x) -> !t
  // expected-remark@+2 {{dropped output 0}}
  // expected-remark@+1 {{dropped input 0}}
  %unread, %call = ge.PartitionedCall "call"(%e, %x) -> (!t, !t) {
    ge.graph "f" {
      %a = ge.Data() {_parent_node_index = 0} -> !t
      %b = ge.Data() {_parent_node_index = 1} -> !t
      %c = ge.Neg(%a) -> !t
      %d = ge.Abs(%b) -> !t
      ge.NetOutput(%c, %d)
    }
  }
  ge.NetOutput(%call)
}

// CHECK-LABEL: "a_loop_loses_what_only_goes_round"
// CHECK:       ge.While "w"(%p, %z)
ge.graph "a_loop_loses_what_only_goes_round" {
  %p = ge.Data() -> tensor<i1>
  %y = ge.Data() -> !t
  %z = ge.Data() -> !t
  // expected-remark@+1 {{dropped input 0}}
  %w:3 = ge.While(%y, %p, %z) -> (!t, tensor<i1>, !t) {
    ge.graph "cond" {
      %go = ge.Data() {_parent_node_index = 1} -> tensor<i1>
      ge.NetOutput(%go)
    }
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> !t
      %b = ge.Data() {_parent_node_index = 1} -> tensor<i1>
      %c = ge.Data() {_parent_node_index = 2} -> !t
      %stop = ge.LogicalNot(%b) -> tensor<i1>
      ge.NetOutput(%a, %stop, %c)
    }
  }
  ge.NetOutput(%w#2)
}

// CHECK-LABEL: "the_call_still_follows_a_write"
// CHECK:       ge.PartitionedCall "call"(%v) after(%set
ge.graph "the_call_still_follows_a_write" {
  %x = ge.Data() -> !t
  %v = ge.Variable() -> !t
  %set = ge.Assign(%v, %x) -> !t
  // expected-remark@+1 {{dropped input 1}}
  %call = ge.PartitionedCall(%v, %set) -> !t {
    ge.graph "g" {
      %a = ge.Data() {_parent_node_index = 0} -> !t
      %b = ge.Neg(%a) -> !t
      ge.NetOutput(%b)
    }
  }
  ge.NetOutput(%call)
}
