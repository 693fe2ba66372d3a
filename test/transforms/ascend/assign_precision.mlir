// RUN: ge-opt -p assign-precision,insert-conversions,check-ops %s | filecheck %s
// RUN: ge-opt -p assign-precision --verify-diagnostics %s

!t = tensor<2x4xf32>

// CHECK-LABEL: "inputs_and_outputs_keep_their_types"
// CHECK:      ge.Cast "trans_Cast_0"(%x) {dst_type = f16}
// CHECK-NEXT: ge.Relu "a"(%trans_Cast_0) {{.*}}-> {{.*}}f16
// CHECK-NEXT: ge.Add "b"(%a, %trans_Cast_0)
// CHECK-NEXT: ge.Cast "trans_Cast_1"(%b) {dst_type = f32}
// CHECK-NEXT: ge.NetOutput "out"(%trans_Cast_1)
ge.graph "inputs_and_outputs_keep_their_types" {
  %x = ge.Data() -> !t
  %a = ge.Relu(%x) -> !t
  %b = ge.Add(%a, %x) -> !t
  ge.NetOutput "out"(%b)
}

// CHECK-LABEL: "kept_neighbours_and_their_constants_meet_no_float16"
// CHECK-NOT:  ge.Cast
// CHECK:      ge.NetOutput
ge.graph "kept_neighbours_and_their_constants_meet_no_float16" {
  %x = ge.Data() -> !t
  %big = ge.Const() {value = dense<1.0e6> : tensor<4x2xf32>}
  %turned = ge.TransposeD(%big) {perm = [1, 0]} -> !t
  %a = ge.Mul(%x, %turned) {_keep_dtype = 1} -> !t // expected-remark {{listed in keep-dtype}}
  %view = ge.Unsqueeze(%a) {axes = [0]} -> tensor<1x2x4xf32>
  %b = ge.Sqrt(%view) {_keep_dtype = 1} -> tensor<1x2x4xf32> // expected-remark {{listed in keep-dtype}}
  ge.NetOutput "out"(%b)
}

ge.graph "constants_that_do_not_fit" {
  %x = ge.Data() -> !t
  %big = ge.Const() {value = dense<[1.0, -65520.0, 0.0, 0.0]> : tensor<4xf32>} // expected-warning {{-65520 does not fit}}
  %tiny = ge.Const() {value = dense<1.0e-12> : tensor<f32>} // expected-warning {{it becomes 0}}
  %fits = ge.Const() {value = dense<[65519.0, 1.0e-12, 0.0, 0.0]> : tensor<4xf32>}
  %a = ge.Add(%x, %big) -> !t
  %b = ge.Add(%a, %tiny) -> !t
  %c = ge.Add(%b, %fits) -> !t
  ge.NetOutput "out"(%c)
}

// CHECK-LABEL: "a_cast_goes_straight_to_float16"
// CHECK:      ge.Cast "c"(%x) {dst_type = f16}
// CHECK-NEXT: ge.Neg "n"(%c)
ge.graph "a_cast_goes_straight_to_float16" {
  %x = ge.Data() -> tensor<2x4xi32>
  %c = ge.Cast(%x) {dst_type = f32} -> !t
  %n = ge.Neg(%c) -> !t
  ge.NetOutput "out"(%n)
}

// CHECK-LABEL: "sizes_stay_exact"
// CHECK-NOT:  f16
// CHECK:      ge.NetOutput
ge.graph "sizes_stay_exact" {
  %length = ge.Data() -> tensor<1xf32>
  %one = ge.Const() {value = dense<1.0> : tensor<f32>}
  %n = ge.Add(%length, %one) -> tensor<1xf32> // expected-remark {{computes sizes}}
  %dims = ge.Cast(%n) {dst_type = i32} -> tensor<1xi32> // expected-remark {{computes sizes}}
  %seven = ge.Const() {value = dense<7> : tensor<i32>}
  %sevens = ge.Fill(%dims, %seven) -> tensor<?xi32>
  %end = ge.Data() -> tensor<f32>
  %limit = ge.Add(%end, %one) -> tensor<f32> // expected-remark {{computes sizes}}
  %steps = ge.Range(%one, %limit, %one) -> tensor<?xf32> // expected-remark {{computes sizes}}
  ge.NetOutput "out"(%sevens, %steps)
}

// CHECK-LABEL: "a_variable_is_read_at_the_same_moment"
// CHECK:      ge.Cast "trans_Cast_0"(%v)
// CHECK:      ge.Assign "write"(%v, %trans_Cast_1)
// CHECK-NEXT: ge.Cast "trans_Cast_2"(%v) after(%write_done)
ge.graph "a_variable_is_read_at_the_same_moment" {
  %v = ge.Variable() -> !t
  %before = ge.Neg(%v) -> !t
  %write, %write_done = ge.Assign(%v, %before) -> (!t, !ge.control)
  %later = ge.Abs(%v) after(%write_done) -> !t
  ge.NetOutput "out"(%later)
}

// CHECK-LABEL: "a_subgraph_converts_inside"
// CHECK-NOT:  ge.Cast
// CHECK:      ge.Data "y"
// CHECK-NEXT: ge.Cast
// CHECK-NEXT: ge.Neg
// CHECK-NEXT: ge.Cast
// CHECK-NEXT: ge.NetOutput
// CHECK-NOT:  ge.Cast
ge.graph "a_subgraph_converts_inside" {
  %x = ge.Data() -> !t
  %call = ge.PartitionedCall(%x) -> !t {
    ge.graph "body" {
      %y = ge.Data() {_parent_node_index = 0} -> !t
      %n = ge.Neg(%y) -> !t
      ge.NetOutput "result"(%n)
    }
  }
  %v = ge.Op<Vendor>(%call) -> !t // expected-remark {{Vendor has no definition}}
  ge.NetOutput "out"(%v)
}
