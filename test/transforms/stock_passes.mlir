// RUN: ge-opt --pass dce %s | filecheck %s
// RUN: ge-opt --pass canonicalize %s | filecheck %s
// RUN: ge-opt -p cse,cse %s | filecheck %s
// RUN: xdsl-opt -p dce,cse,canonicalize %s | filecheck %s
// RUN: ge-opt --pass dce --verify-diagnostics %s

!t = tensor<2xf32>

// CHECK-LABEL: "unused_pure_nodes_go_and_the_order_stays"
// CHECK-NEXT:  ge.NetOutput
// CHECK-NEXT:  ge.Relu "live"
// CHECK-NEXT:  ge.Data "x"
// CHECK-NEXT:  }
ge.graph "unused_pure_nodes_go_and_the_order_stays" {
  ge.NetOutput(%live)
  %dead = ge.Add(%x, %c) -> !t // expected-remark {{dce: node "dead": removed: no output depends on it}}
  %live = ge.Relu(%x) -> !t
  %c = ge.Const() {value = dense<1.0> : !t} // expected-remark {{removed}}
  %x = ge.Data() -> !t
}

// CHECK-LABEL: "everything_here_stays"
// CHECK-NEXT:  "x"
// CHECK-NEXT:  "unused_input"
// CHECK-NEXT:  "copy"
// CHECK-NEXT:  "same_copy"
// CHECK-NEXT:  "variable"
// CHECK-NEXT:  "assign"
// CHECK-NEXT:  "random"
// CHECK-NEXT:  "same_random"
// CHECK-NEXT:  "fused"
// CHECK-NEXT:  "in_place"
// CHECK-NEXT:  "listed"
// CHECK-NEXT:  "send"
// CHECK-NEXT:  "waited_for"
// CHECK-NEXT:  "waits"(%x) after(%waited_for_done)
// CHECK-NEXT:  "call"
// CHECK-NEXT:  ge.graph "body"
// CHECK-NEXT:  "unused_argument"
ge.graph "everything_here_stays" fields {output = ["listed:0"]} {
  %x = ge.Data() -> !t
  %unused_input = ge.Data() -> !t
  %copy = ge.MemcpyAsync(%x) -> !t
  %same_copy = ge.MemcpyAsync(%x) -> !t
  %variable = ge.Variable() -> !t
  %assign = ge.Assign(%variable, %x) -> !t
  %random = ge.Op<RandomUniform>(%x) -> !t
  %same_random = ge.Op<RandomUniform>(%x) -> !t
  %fused = ge.Op<Relu>(%x, %x) -> !t
  %in_place = ge.Relu(%x) -> (!t {reuse_input = true})
  %listed = ge.Relu(%x) -> !t
  ge.Send "send"()
  %waited_for, %waited_for_done = ge.Relu(%x) -> (!t, !ge.control)
  %waits = ge.Relu(%x) after(%waited_for_done) -> !t
  ge.PartitionedCall "call"(%x) {
    ge.graph "body" {
      %unused_argument = ge.Data() {_parent_node_index = 0} -> !t
      ge.NetOutput()
    }
  }
  ge.NetOutput()
}

// CHECK-LABEL: "without_a_net_output_any_value_may_be_a_result"
// CHECK-NEXT:  ge.Const "c"
// CHECK-NEXT:  ge.Relu "r"
ge.graph "without_a_net_output_any_value_may_be_a_result" {
  %c = ge.Const() -> !t
  %r = ge.Relu(%c) -> !t
}
