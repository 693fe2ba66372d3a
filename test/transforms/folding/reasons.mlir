// RUN: ge-opt --split-input-file --verify-diagnostics -p 'aicpu-constant-folding{max-bytes=8 device-bytes=1000}' %s

ge.graph "by_type_and_mark" {
  %a = ge.Const() {value = dense<3> : tensor<i32>}
  // expected-remark@+1 {{not folded: there is no kernel for Vendor}}
  %vendor = ge.Op<Vendor>(%a) -> tensor<i32>
  // expected-remark@+1 {{there is no kernel for a Neg with these ports}}
  %fused = ge.Op<Neg>(%a, %a) -> tensor<i32>
  // expected-remark@+1 {{RandomUniform is stateful or random}}
  %random = ge.FrameworkOp(%a) {original_type = "RandomUniform"} -> tensor<i32>
  // expected-remark@+1 {{it is a copy}}
  %copy = ge.Identity(%a) -> tensor<i32>
  // expected-remark@+1 {{it is marked no_need_constant_folding}}
  %m0 = ge.Neg(%a) {no_need_constant_folding = false} -> tensor<i32>
  // expected-remark@+1 {{it is marked _do_not_constant_folding}}
  %m1 = ge.Neg(%a) {_do_not_constant_folding = true} -> tensor<i32>
  // expected-remark@+1 {{it is marked _cannot_be_deleted}}
  %m2 = ge.Neg(%a) {_cannot_be_deleted = true} -> tensor<i32>
  // expected-remark@+1 {{it waits in a circle}}
  %c, %c_done = ge.Neg(%a) after(%c_done) -> (tensor<i32>, !ge.control)
  ge.NetOutput(%a)
}

// -----

ge.graph "by_value_and_size" {
  %zero = ge.Const() {value = dense<0> : tensor<i32>}
  %dims = ge.Const() {value = dense<3> : tensor<1xi32>}
  %some = ge.Const() {value = dense<1> : tensor<10xi32>}
  %many = ge.Const() {value = dense<1> : tensor<200xi32>}
  %vast = ge.Const() {value = dense<1> : tensor<1000000x1000000xi32>}
  // expected-remark@+1 {{the kernel refuses: integer division by zero}}
  %div = ge.Div(%zero, %zero) -> tensor<i32>
  // expected-remark@+1 {{input 0: 10xi32 cannot be read as 9xi32: their sizes differ}}
  %short = ge.Neg(%some) : (tensor<10xi32> as tensor<9xi32>) -> tensor<9xi32>
  // expected-remark@+1 {{the result is too large: 12 bytes, over the limit of 8 (max-bytes)}}
  %fill = ge.Fill(%dims, %zero) -> tensor<1xi32>
  // expected-remark@+1 {{"no_larger_than_its_input": folded}}
  %no_larger_than_its_input = ge.Neg(%some) -> tensor<10xi32>
  // expected-remark@+1 {{the device is full: it needs 800 bytes more, and 168 of 1000 are free}}
  %full = ge.Neg(%many) -> tensor<200xi32>
  // expected-remark@+1 {{its inputs are too large}}
  %splat = ge.Neg(%vast) -> tensor<1000000x1000000xi32>
  ge.NetOutput(%div)
}

// -----

ge.graph "constants_are_read_only" {
  %x = ge.Data() -> tensor<i32>
  %a = ge.Const() {value = dense<3> : tensor<i32>}
  %b = ge.Const() {value = dense<4> : tensor<i32>}
  %set = ge.Assign(%a, %x) -> tensor<i32>
  // expected-remark@+1 {{input 0: node "set" writes into "a"}}
  %stale = ge.Neg(%a) after(%x_read) -> tensor<i32>
  %x_read = ge.NoOp() -> !ge.control
  // expected-remark@+1 {{node "update" would write into the constant}}
  %target = ge.Neg(%b) -> tensor<i32>
  // expected-remark@+1 {{"only_read": folded}}
  %only_read = ge.Abs(%b) -> tensor<i32>
  %view = ge.Squeeze(%target) -> tensor<i32>
  %update = ge.Op<Update>(%view, %only_read) -> (tensor<i32> {reuse_input = true})
  ge.NetOutput(%stale, %update)
}

// -----

ge.graph "without_a_net_output" {
  %a = ge.Const() {value = dense<3> : tensor<i32>}
  // expected-remark@+1 {{"b": folded}}
  %b = ge.Neg(%a) -> tensor<i32>
  // expected-remark@+1 {{its unused output may be a result}}
  %c = ge.Neg(%b) -> tensor<i32>
}

// -----

ge.graph "one_unread_output_is_enough_to_stay" {
  %a = ge.Const() {value = dense<3> : tensor<2xi32>}
  // expected-remark@+1 {{its unused output may be a result}}
  %u, %idx = ge.Unique(%a) -> (tensor<?xi32>, tensor<2xi32>)
  ge.Op<Use>(%u)
}

// -----

ge.graph "circles_and_loops" {
  %a, %a_done = ge.Const() after(%a_done) {value = dense<3> : tensor<i32>} -> (tensor<i32>, !ge.control)
  // expected-remark@+1 {{"a" waits in a circle}}
  %b = ge.Neg(%a) -> tensor<i32>
  %c = ge.Const() {value = dense<3> : tensor<i32>}
  // expected-remark@+1 {{"d": folded}}
  %d = ge.Neg(%c) after(%again) -> tensor<i32>
  // expected-remark@+1 {{"e": folded}}
  %e = ge.Neg(%c) {is_constant = true} -> tensor<i32>
  %x = ge.Data() -> tensor<i32>
  %next, %again = ge.NextIteration(%x) -> (tensor<i32>, !ge.control)
  ge.NetOutput(%b, %d, %e)
}

// -----

ge.graph "a_vast_splat_is_not_spread_to_be_read_as_another_type" {
  %vast = ge.Const() {value = dense<1> : tensor<1000000x1000000xi32>}
  // expected-remark@+1 {{is too large to be read as}}
  %a = ge.Neg(%vast) : (tensor<1000000x1000000xi32> as tensor<2000000x1000000xi16>) -> tensor<2000000x1000000xi16>
  ge.NetOutput(%a)
}

// -----

ge.graph "a_node_that_holds_a_subgraph" {
  %a = ge.Const() {value = dense<3> : tensor<i32>}
  // expected-remark@+1 {{there is no kernel for Neg}}
  %b = ge.FrameworkOp(%a) {original_type = "Neg"} -> tensor<i32> {
    ge.graph "body" {}
  }
  ge.NetOutput(%b)
}
