// RUN: ge-opt -p convert-ge-to-linalg --split-input-file --verify-diagnostics %s > /dev/null

// expected-error@+1 {{perm is not known at compile time}}
ge.graph "operand" {
  %x = ge.Data() -> tensor<2x2xf32>
  %perm = ge.Data() -> tensor<2xi32>
  %y = ge.Transpose(%x, %perm) -> tensor<2x2xf32>
}

// -----

// expected-error@+1 {{shapes depend on values at Fill}}
ge.graph "result" {
  %dims = ge.Data() -> tensor<1xi32>
  %x = ge.Data() -> tensor<f32>
  %y = ge.Fill(%dims, %x) -> tensor<?xf32>
}

// -----

// expected-error@+1 {{elements of type complex<f32> are not implemented}}
ge.graph "type" {
  %x = ge.Data() -> tensor<2xcomplex<f32>>
  %y = ge.Neg(%x) -> tensor<2xcomplex<f32>>
}

// -----

// expected-error@+1 {{elements of type i4 are not implemented}}
ge.graph "narrow" {
  %x = ge.Data() -> tensor<2xf32>
  %y = ge.Cast(%x) {dst_type = i4} -> tensor<2xi4>
}

// -----

// What the kernel refuses is refused here.
// expected-error@+1 {{offset_x = 1 is not implemented}}
ge.graph "attribute" {
  %x = ge.Data() -> tensor<2x2xf32>
  %y = ge.MatMulV2(%x, %x) {offset_x = 1} -> tensor<2x2xf32>
}

// -----

// A fused node is not the op whose type it has.
// expected-error@+1 {{no pattern for fused Abs}}
ge.graph "fused" {
  %x = ge.Data() -> tensor<2xf32>
  %y = ge.Op<Abs>(%x) {_is_compiled_fusion_op = true} -> tensor<2xf32>
}

// -----

// expected-error@+1 {{no weights for Const}}
ge.graph "stripped" {
  %w = ge.Const() -> tensor<2xf32>
}

// -----

// expected-error@+1 {{shapes depend on values at While}}
ge.graph "growing" {
  %x = ge.Data() -> tensor<2xf32>
  %y = ge.While(%x) -> tensor<?xf32> {
    ge.graph "condition" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<?xf32>
      ge.NetOutput(%a)
    }
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<?xf32>
      %twice = ge.ConcatD(%a, %a) {concat_dim = 0} -> tensor<?xf32>
      ge.NetOutput(%twice)
    }
  }
}
