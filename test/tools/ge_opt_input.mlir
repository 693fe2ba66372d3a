// RUN: ge-opt %s --input-shape 'x:3,-1' | filecheck %s
// CHECK: ge.Neg {{.*}} -> tensor<3x?xf32>

// A lossy view must not replace its input.
// RUN: cp %s %t.mlir
// RUN: not ge-opt --brief %t.mlir -o %t.mlir
// RUN: cmp %s %t.mlir
ge.graph "main" {
  %x = ge.Data() -> tensor<?x?xf32>
  %y = ge.Neg(%x) -> tensor<?x?xf32>
  ge.NetOutput(%y)
}
