// RUN: ge-opt -p convert-ge-to-linalg --split-input-file %s | filecheck %s

// Arguments go by their index, and nodes need not be in order. Copies and control edges
// vanish, and a FrameworkOp is the op that it wraps.
// CHECK-LABEL: func.func @a_b(%0: tensor<3xf32> {ge.name = "x"}, %1: tensor<2x1xf32> {ge.name = "y"})
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: linalg.generic {{.*}} -> (d1)>, {{.*}} -> (d0, 0)>{{.*}} ins(%0, %1 :
// CHECK: arith.subf
// CHECK-NOT: linalg.generic
// CHECK: func.return
ge.graph "a/b" {
  ge.NetOutput(%copy)
  %copy = ge.MemcpyAsync(%d) after(%wait) -> tensor<2x3xf32>
  %wait = ge.NoOp() -> !ge.control
  %d = ge.FrameworkOp(%x, %y) {original_type = "Sub"} -> tensor<2x3xf32>
  %y = ge.Data() {index = 1} -> tensor<2x1xf32>
  %x = ge.Data() {index = 0} -> tensor<3xf32>
}

// -----

// An edge that reshapes.
// CHECK-LABEL: @edge
// CHECK: tensor.expand_shape {{.*}} tensor<6xf32> into tensor<2x3xf32>
ge.graph "edge" {
  %x = ge.Data() -> tensor<6xf32>
  %y = ge.Neg(%x) : (tensor<6xf32> as tensor<2x3xf32>) -> tensor<2x3xf32>
}

// -----

// The sign moves from the type into the op.
// CHECK-LABEL: @unsigned(%0: tensor<4xi8>
// CHECK: arith.cmpi ult
ge.graph "unsigned" {
  %x = ge.Data() -> tensor<4xui8>
  %y = ge.Less(%x, %x) -> tensor<4xi1>
}

// -----

// 16-bit floats are summed in float32, and rounded once.
// CHECK-LABEL: @halves
// CHECK: arith.extf
// CHECK-NEXT: arith.addf {{.*}} : f32
// CHECK: arith.truncf
ge.graph "halves" {
  %x = ge.Data() -> tensor<2x4096xf16>
  %y = ge.ReduceSumD(%x) {axes = [1]} -> tensor<2xf16>
}

// -----

// Arithmetic on shapes is done at compile time, and leaves nothing behind.
// CHECK-LABEL: @shapes
// CHECK-NEXT: tensor.collapse_shape
// CHECK-NEXT: func.return
ge.graph "shapes" {
  %x = ge.Data() -> tensor<2x3xf32>
  %shape = ge.Shape(%x) -> tensor<2xi32>
  %axis = ge.Const() {value = dense<0> : tensor<i32>}
  %size = ge.ReduceProd(%shape, %axis) {keep_dims = true} -> tensor<1xi32>
  %y = ge.Reshape(%x, %size) -> tensor<?xf32>
}

// -----

// An op on blocks unpacks them, so the padding is not exponentiated.
// CHECK-LABEL: @blocks
// CHECK: tensor.extract_slice {{.*}} to tensor<1x3x2x2xf32>
// CHECK: math.exp
// CHECK: tensor.pad {{.*}} high[0, 13, 0, 0]
!blocked = tensor<1x1x2x2x16xf32, #ge.layout<NC1HWC0 from NCHW [1, 3, 2, 2]>>
ge.graph "blocks" {
  %x = ge.Data() -> !blocked
  %y = ge.Exp(%x) -> !blocked
}

// -----

// What neither MLIR's nor xDSL's decimals give back is in hex, and booleans never are.
// CHECK-LABEL: @constants
// CHECK-NEXT: dense<[0.0, -0.0]>
// CHECK-NEXT: dense<"0x0100C07F0000807F">
// CHECK-NEXT: dense<[true, false]>
// CHECK: linalg.fill {{.*}} -> tensor<1000x1000xf32>
ge.graph "constants" {
  %zeros = ge.Const() {value = dense<[0.0, -0.0]> : tensor<2xf32>}
  %odd = ge.Const() {value = dense<"0x0100C07F0000807F"> : tensor<2xf32>}
  %flags = ge.Const() {value = dense<[true, false]> : tensor<2xi1>}
  %splat = ge.Const() {value = dense<1.5> : tensor<1000x1000xf32>}
}
