// The real mlir-opt reads the generic form, and its passes leave a graph as it is.
// REQUIRES: mlir-opt
// RUN: ge-opt --print-op-generic %s \
// RUN:   | %mlir-opt --allow-unregistered-dialect --canonicalize --cse \
// RUN:   | ge-opt | filecheck %s

// CHECK-LABEL: func.func @three
// CHECK-NEXT:    arith.constant 3 : i32
// CHECK-NEXT:    func.return
func.func @three() -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %sum = arith.addi %one, %two : i32
  func.return %sum : i32
}

// CHECK-LABEL: ge.graph "main" {
// CHECK-NEXT:    %merge = ge.Merge "merge"(%x, %next)
// CHECK-NEXT:    ge.PartitionedCall "PartitionedCall"(%merge)
// CHECK-NEXT:      ge.graph "body" {
// CHECK-NEXT:        %x = ge.Data "x"()
// CHECK-NEXT:        %unused = ge.Relu "unused"(%x)
// CHECK:         %next = ge.NextIteration "next"(%merge)
// CHECK-NEXT:    %x = ge.Data "x"()
// CHECK-NEXT:    %empty = ge.Const "empty"() {value = dense<> : tensor<0xf32>}
ge.graph "main" {
  %a = ge.Merge "merge"(%b, %c) -> tensor<f32>
  ge.PartitionedCall(%a) {
    ge.graph "body" {
      %c = ge.Data "x"() {_parent_node_index = 0} -> tensor<f32>
      %b = ge.Relu "unused"(%c) -> tensor<f32>
    }
  }
  %c = ge.NextIteration "next"(%a) -> tensor<f32>
  %b = ge.Data "x"() -> tensor<f32>
  %empty = ge.Const() {value = dense<> : tensor<0xf32>}
}
