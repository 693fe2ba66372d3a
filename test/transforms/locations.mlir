// RUN: ge-opt -p 'apply-pdl{pdl_file="%S/Inputs/subtract.pdl"},ge-pipeline' --remarks --print-debuginfo %s 2>&1 | filecheck %s

// A remark stands at the node's loc, and at its line if it has none.
// CHECK:      model.py:2:1: remark: {{.*}}"d_Neg": folded
// CHECK-NEXT: locations.mlir:17:3: remark: {{.*}}"e": folded

// The nodes that PDL, folding and the copy passes make take their origin's loc.
// CHECK:      ge.Const "d_Neg_folded"() {{.*}}_stream_label = "s"{{.*}} loc("sub"("model.py":2:1))
// CHECK-NEXT: ge.Add "d"(%x, %d_Neg_folded) {_stream_label = "s"} {{.*}} loc("sub"("model.py":2:1))
// CHECK:      ge.MemcpyAddrAsync {{.*}} loc("model.py":3:1)
ge.graph "main" {
  %x = ge.Data() -> tensor<2xf32>
  %c = ge.Const() {value = dense<1.0> : tensor<2xf32>}
  %d = ge.Sub(%x, %c) {_stream_label = "s"} -> tensor<2xf32> loc("sub"("model.py":2:1))

  // This one has no loc.
  %e = ge.Abs(%c) -> tensor<2xf32>
  ge.NetOutput(%d, %e) loc("model.py":3:1)
}
