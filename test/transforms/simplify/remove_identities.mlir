// RUN: ge-opt --pass remove-identities %s | filecheck %s
// RUN: ge-opt --pass remove-identities --verify-diagnostics %s

!t = tensor<2xf32>

// CHECK-LABEL: "nodes_that_change_nothing"
// CHECK-NEXT:  ge.Data
// CHECK-NEXT:  ge.Neg "y"(%x)
// CHECK-NEXT:  ge.NetOutput {{.*}}(%y)
ge.graph "nodes_that_change_nothing" {
  %x = ge.Data() -> !t
  // expected-remark@+1 {{removed}}
  %a = ge.Identity(%x) -> !t
  // expected-remark@+1 {{removed}}
  %b = ge.Cast(%a) {dst_type = f32} -> !t
  %two = ge.Const() {value = dense<2> : tensor<1xi32>} -> tensor<1xi32>
  // expected-remark@+1 {{removed}}
  %c = ge.BroadcastTo(%b, %two) -> !t
  %y = ge.Neg(%c) -> !t
  // expected-remark@+1 {{removed}}
  %d = ge.Identity(%y) -> !t
  ge.NetOutput(%d)
}

// CHECK-LABEL: "copies_that_protect"
// CHECK-COUNT-3: ge.Identity
// CHECK:       ge.MemcpyAsync
ge.graph "copies_that_protect" {
  %x = ge.Data() -> !t
  %v = ge.Variable() -> !t
  // expected-remark@+1 {{it is a protective copy}}
  %marked = ge.Identity(%x) {no_need_constant_folding = false} -> !t
  // expected-remark@+1 {{its input may be overwritten}}
  %reading = ge.Identity(%v) -> !t
  // expected-remark@+1 {{its input cannot live in the caller's output buffer}}
  %returned = ge.Identity(%x) -> !t
  %memcpy = ge.MemcpyAsync(%x) -> !t
  %sum = ge.AddN(%marked, %reading, %memcpy) -> !t
  ge.NetOutput(%sum, %returned)
}

// CHECK-LABEL: "control_edges"
// CHECK:       ge.Identity "pivot"
// CHECK-NEXT:  ge.Neg "y"(%x) after(
ge.graph "control_edges" {
  %x = ge.Data() -> !t
  %p = ge.Data() -> tensor<i1>
  %s:2 = ge.Switch(%x, %p) -> (!t, !t)
  // expected-remark@+1 {{its control edges stand for one side of "s"}}
  %side, %ran = ge.Identity "pivot"(%s#1) -> (!t, !ge.control)
  // expected-remark@+1 {{removed}}
  %gated = ge.Identity(%x) after(%ran) -> !t
  %y = ge.Neg(%gated) -> !t
  ge.NetOutput(%y)
}

// CHECK-LABEL: "another_stream"
// CHECK:       ge.Identity
ge.graph "another_stream" {
  %x = ge.Data() -> !t
  // expected-remark@+1 {{it runs on another stream}}
  %a = ge.Identity(%x) {_stream_label = "s"} -> !t
  %y = ge.Neg(%a) -> !t
  ge.NetOutput(%y)
}
