// RUN: ge-opt --pass double-neg %s | filecheck %s
// RUN: ge-opt --pass double-neg --verify-diagnostics %s

// CHECK-LABEL: "a_pair"
// CHECK-NOT:   ge.Neg
// CHECK:       ge.Relu "y"(%x)
ge.graph "a_pair" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Neg(%x) -> tensor<2xf32>
  %b = ge.Neg(%a) -> tensor<2xf32> // expected-remark {{undoes the Neg}}
  %y = ge.Relu(%b) -> tensor<2xf32>
  ge.NetOutput "out"(%y)
}

// CHECK-LABEL: "a_pair_on_a_variable"
// CHECK:       ge.NetOutput "out"(%b)
ge.graph "a_pair_on_a_variable" {
  %v = ge.Variable() -> tensor<2xf32>
  %a = ge.Neg(%v) -> tensor<2xf32>
  %b = ge.Neg(%a) -> tensor<2xf32> // expected-remark {{reads a variable}}
  ge.NetOutput "out"(%b)
}
