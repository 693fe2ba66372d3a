// RUN: ge-opt -p convert-ge-to-linalg --split-input-file --verify-diagnostics %s | filecheck %s

// CHECK-LABEL: @branches
// CHECK: scf.if
// CHECK: arith.negf
// CHECK: } else {
// CHECK-NEXT: scf.yield %1
ge.graph "branches" {
  %c = ge.Data() {index = 0} -> tensor<i1>
  %x = ge.Data() {index = 1} -> tensor<2xf32>
  %y = ge.If(%c, %x) -> tensor<2xf32> {
    ge.graph "then" {
      %a = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      %n = ge.Neg(%a) -> tensor<2xf32>
      ge.NetOutput(%n)
    }
    ge.graph "else" {
      %a = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      ge.NetOutput(%a)
    }
  }
}

// -----

// A branch that is never taken may hold anything. An index out of range takes the last.
// CHECK-LABEL: @known
// CHECK-NEXT: func.return %0
ge.graph "known" {
  %i = ge.Const() {value = dense<7> : tensor<i32>}
  %x = ge.Data() -> tensor<2xf32>
  %y = ge.Case(%i, %x) -> tensor<2xf32> {
    ge.graph "first" {
      %m = ge.Op<Mystery>() -> tensor<2xf32>
      ge.NetOutput(%m)
    }
    ge.graph "last" {
      %a = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      ge.NetOutput(%a)
    }
  }
}

// -----

// A branch that does not fit these shapes fails when it is taken, as in ge-run.
// CHECK-LABEL: @misfit
// CHECK: scf.if
// CHECK: cf.assert
// CHECK: } else {
// CHECK-NOT: cf.assert
ge.graph "misfit" {
  %c = ge.Data() {index = 0} -> tensor<i1>
  %x = ge.Data() {index = 1} -> tensor<2xf32>
  %y = ge.If(%c, %x) -> tensor<2xf32> {
    ge.graph "then" {
      %a = ge.Data() {_parent_node_index = 1} -> tensor<?xf32>
      // expected-warning@+1 {{its branch stops the program}}
      %s = ge.Squeeze(%a) {axis = [0]} -> tensor<*xf32>
      ge.NetOutput(%s)
    }
    ge.graph "else" {
      %a = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
      ge.NetOutput(%a)
    }
  }
}

// -----

// Only what the body changes is carried. The axis is handed back, and so stays known.
// CHECK-LABEL: @loop
// CHECK: scf.while ({{[^,]*}}) : (tensor<2xi32>) -> tensor<2xi32>
// CHECK: scf.condition
ge.graph "loop" {
  %x = ge.Data() -> tensor<2xi32>
  %axis = ge.Const() {value = dense<0> : tensor<i32>}
  %y, %same = ge.While(%x, %axis) -> (tensor<2xi32>, tensor<i32>) {
    ge.graph "condition" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xi32>
      %b = ge.Data() {_parent_node_index = 1} -> tensor<i32>
      %sum = ge.ReduceSum(%a, %b) -> tensor<i32>
      ge.NetOutput(%sum)
    }
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xi32>
      %b = ge.Data() {_parent_node_index = 1} -> tensor<i32>
      %next = ge.Add(%a, %a) -> tensor<2xi32>
      %copy = ge.Identity(%b) -> tensor<i32>
      ge.NetOutput(%next, %copy)
    }
  }
}
