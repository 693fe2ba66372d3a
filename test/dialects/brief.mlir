// RUN: ge-opt --brief %s | filecheck %s

ge.graph "g" {
  // A shape keeps its values, and a list of weights does not.
  // CHECK:      "shape"() {value = dense<[1, 9]> : tensor<2xi32>}
  // CHECK-NEXT: "bias"() {value = #ge.tensor<tensor<9xi8>>}
  %shape = ge.Const() {value = dense<[1, 9]> : tensor<2xi32>}
  %bias = ge.Const() {value = dense<[1, 2, 3, 4, 5, 6, 7, 8, 9]> : tensor<9xi8>}

  // Absent inputs go only at the end, and the AI Core goes without saying.
  // CHECK-NEXT: "a"(none, %bias) : (none, tensor<9xi8>) -> tensor<i8>
  %a = ge.Op<Layer>(none, %bias, none, none) {_ge_attr_op_kernel_lib_name = "AIcoreEngine"} -> tensor<i8>

  // Another engine is shown, and a blob is not.
  // CHECK-NEXT: "b"(%a) {seed = 1, _ge_attr_op_kernel_lib_name = "aicpu_tf_kernel"} :
  %b = ge.Op<Draw>(%a) {node_def = #ge.bytes<"0x0A22">, seed = 1, _ge_attr_op_kernel_lib_name = "aicpu_tf_kernel"} -> tensor<i8>
}
