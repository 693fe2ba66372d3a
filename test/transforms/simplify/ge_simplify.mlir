// RUN: ge-opt -p ge-simplify --check-passes %s | filecheck %s
// RUN: ge-opt -p 'ge-simplify{exact=true}' %s | filecheck %s --check-prefix EXACT

// Each step waits for another: the branch for the size, the scale for the branch, and
// the merging of the two products for the scale.
// CHECK-LABEL: "main"
// CHECK-NEXT:  ge.Data
// CHECK-NEXT:  ge.Const {{.*}}dense<{{\[+}}2.0], [6.0]]>
// CHECK-NEXT:  ge.MatMul "a"{{.*}}_datadump_original_op_names = ["b", "a", "scaled"]
// CHECK-NEXT:  ge.Mul "y"(%a, %a)
// CHECK-NEXT:  ge.NetOutput
// EXACT-NOT:   ge.If
// EXACT:       ge.Mul "scaled"
ge.graph "main" {
  %x = ge.Data() -> tensor<1x2xf32>
  %w = ge.Const() {value = dense<[[1.0], [3.0]]> : tensor<2x1xf32>} -> tensor<2x1xf32>
  %a = ge.MatMul(%x, %w) -> tensor<1x1xf32>
  %size = ge.Size(%x) -> tensor<i32>
  %if = ge.If(%size, %a) -> tensor<1x1xf32> {
    ge.graph "then" {
      %n = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      %p = ge.Data() {_parent_node_index = 1} -> tensor<1x1xf32>
      %factor = ge.Cast(%n) {dst_type = f32} -> tensor<f32>
      %scaled = ge.Mul(%p, %factor) -> tensor<1x1xf32>
      ge.NetOutput(%scaled)
    }
    ge.graph "else" {
      %p = ge.Data() {_parent_node_index = 1} -> tensor<1x1xf32>
      ge.NetOutput(%p)
    }
  }
  %twice = ge.Const() {value = dense<[[2.0], [6.0]]> : tensor<2x1xf32>} -> tensor<2x1xf32>
  %b = ge.MatMul(%x, %twice) -> tensor<1x1xf32>
  %y = ge.Mul(%if, %b) -> tensor<1x1xf32>
  ge.NetOutput(%y)
}
