// RUN: ge-opt --split-input-file -p ge-cse,canonicalize,dce,elide-copies,ge-pipeline %s | filecheck %s

// CHECK-LABEL: "an_output_that_is_a_variable"
// CHECK:       ge.Cast "first"
// CHECK-NEXT:  ge.Cast "second"
// CHECK-NEXT:  ge.Identity "copy"
// CHECK-NOT:   ge.Cast
ge.graph "an_output_that_is_a_variable" {
  %x = ge.Data() -> tensor<2xf32>
  %first = ge.Cast(%x) {dst_type = f32} -> (tensor<2xf32> {ref_var_src_var_name = "v"})
  %second = ge.Cast(%x) {dst_type = f32} -> (tensor<2xf32> {ref_var_src_var_name = "v"})
  %copy = ge.Identity(%x) -> (tensor<2xf32> {ref_var_src_var_name = "w"})
  %unused = ge.Cast(%x) {dst_type = f16} -> tensor<2xf16>
  ge.NetOutput()
}

// -----

// CHECK-LABEL: "each_in_place_op_keeps_its_own_target"
// CHECK:       ge.Abs "a"
// CHECK-NEXT:  ge.Abs "b"
// CHECK-NEXT:  ge.Identity "spare"
// CHECK-NEXT:  ScatterUpdate{{.*}}(%spare,
// CHECK-NEXT:  ScatterUpdate{{.*}}(%b,
ge.graph "each_in_place_op_keeps_its_own_target" {
  %x = ge.Data() -> tensor<2xf32>
  %i = ge.Data() -> tensor<2xi32>
  %a = ge.Abs(%x) -> tensor<2xf32>
  %b = ge.Abs(%x) -> tensor<2xf32>
  %spare = ge.Identity(%a) -> tensor<2xf32>
  %s = ge.Op<ScatterUpdate>(%spare, %i, %x) -> tensor<2xf32>
  %t = ge.Op<ScatterUpdate>(%b, %i, %x) -> tensor<2xf32>
  ge.NetOutput(%a, %s, %t)
}

// -----

// A subgraph's RefData may stand for the caller's tensor without being an argument.
// CHECK-LABEL: "a_refdata_in_a_subgraph"
// CHECK:       ge.AssignAdd "new"(%cache,
ge.graph "a_refdata_in_a_subgraph" {
  ge.PartitionedCall "call"() {
    ge.graph "f" {
      %cache = ge.Op<RefData>() -> tensor<2xf32>
      %one = ge.Const() {value = dense<1.0> : tensor<2xf32>}
      %new = ge.AssignAdd(%cache, %one) -> tensor<2xf32>
    }
  }
}
