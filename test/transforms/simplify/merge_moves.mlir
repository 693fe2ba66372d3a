// RUN: ge-opt --pass merge-transposes,merge-reshapes %s | filecheck %s
// RUN: ge-opt --pass merge-transposes,merge-reshapes --verify-diagnostics %s

// CHECK-LABEL: "two_transposes"
// CHECK-NEXT:  ge.Data
// CHECK-NEXT:  %[[P:.*]] = ge.Const {{.*}}dense<[1, 2, 0]>
// CHECK-NEXT:  ge.Transpose "b"(%x, %[[P]])
ge.graph "two_transposes" {
  %x = ge.Data() -> tensor<2x3x4xf32>
  %a = ge.TransposeD(%x) {perm = [1, 0, 2]} -> tensor<3x2x4xf32>
  // expected-remark@+1 {{merged with "a"}}
  %b = ge.TransposeD(%a) {perm = [0, 2, 1]} -> tensor<3x4x2xf32>
  ge.NetOutput(%b)
}

// CHECK-LABEL: "inverse_moves_of_dynamic_sizes"
// CHECK-NEXT:  ge.Data
// CHECK-NEXT:  ge.Neg "y"(%x)
ge.graph "inverse_moves_of_dynamic_sizes" {
  %x = ge.Data() -> tensor<?x?xf32>
  %a = ge.TransposeD(%x) {perm = [1, 0]} -> tensor<?x?xf32>
  // expected-remark@+1 {{removed: it undoes "a"}}
  %b = ge.TransposeD(%a) {perm = [1, 0]} -> tensor<?x?xf32>
  %c = ge.Unsqueeze(%b) {axes = [1]} -> tensor<?x1x?xf32>
  // expected-remark@+1 {{removed: it undoes "c"}}
  %d = ge.Squeeze(%c) {axis = [1]} -> tensor<?x?xf32>
  %y = ge.Neg(%d) -> tensor<?x?xf32>
  ge.NetOutput(%y)
}

// CHECK-LABEL: "dynamic_sizes_that_may_trade_places"
// CHECK:       ge.Unsqueeze
// CHECK-NEXT:  ge.Squeeze
ge.graph "dynamic_sizes_that_may_trade_places" {
  %x = ge.Data() -> tensor<?x?xf32>
  %a = ge.Unsqueeze(%x) {axes = [2]} -> tensor<?x?x1xf32>
  // expected-remark@+1 {{no constant can give its shape}}
  %b = ge.Squeeze(%a) {axis = [0]} -> tensor<?x?xf32>
  ge.NetOutput(%b)
}

// CHECK-LABEL: "a_transpose_of_unit_axes_joins_a_chain_of_views"
// CHECK-NEXT:  ge.Data
// CHECK-NEXT:  %[[S:.*]] = ge.Const {{.*}}dense<[-1, 3]>
// CHECK-NEXT:  ge.Reshape "b"(%x, %[[S]])
ge.graph "a_transpose_of_unit_axes_joins_a_chain_of_views" {
  %x = ge.Data() -> tensor<?x1x3xf32>
  // expected-remark@+1 {{became a Reshape}}
  %a = ge.TransposeD(%x) {perm = [0, 2, 1]} -> tensor<?x3x1xf32>
  // expected-remark@+1 {{merged with "a"}}
  %b = ge.Squeeze(%a) {axis = [2]} -> tensor<?x3xf32>
  %y = ge.Neg(%b) -> tensor<?x3xf32>
  ge.NetOutput(%y)
}

// CHECK-LABEL: "a_reshape_that_copies_a_size_needs_its_input"
// CHECK:       ge.Reshape "b"(%a, %shape)
ge.graph "a_reshape_that_copies_a_size_needs_its_input" {
  %x = ge.Data() -> tensor<?x?xf32>
  %a = ge.Unsqueeze(%x) {axes = [0]} -> tensor<1x?x?xf32>
  %shape = ge.Const() {value = dense<[0, 0, 1, -1]> : tensor<4xi32>} -> tensor<4xi32>
  // expected-remark@+1 {{not merged}}
  %b = ge.Reshape(%a, %shape) {allowzero = 0} -> tensor<1x?x1x?xf32>
  ge.NetOutput(%b)
}

// CHECK-LABEL: "idle_moves"
// CHECK-NEXT:  ge.Data
// CHECK-NEXT:  ge.Neg "y"(%x)
ge.graph "idle_moves" {
  %x = ge.Data() -> tensor<2x3xf32>
  // expected-remark@+1 {{removed: it changes nothing}}
  %a = ge.TransposeD(%x) {perm = [0, 1]} -> tensor<2x3xf32>
  // expected-remark@+1 {{removed: it changes nothing}}
  %b = ge.Flatten(%a) -> tensor<2x3xf32>
  %y = ge.Neg(%b) -> tensor<2x3xf32>
  ge.NetOutput(%y)
}

!blocked = tensor<1x1x2x2x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 3, 2, 2]>>

// CHECK-LABEL: "blocked_data_and_variables"
// CHECK-COUNT-3: ge.TransposeD
ge.graph "blocked_data_and_variables" {
  %x = ge.Data() -> !blocked
  // expected-remark@+1 {{a tensor is stored as 1x1x2x2x16xf16 NC1HWC0}}
  %idle = ge.TransposeD(%x) {perm = [0, 1, 2, 3]} -> !blocked
  %v = ge.Variable() -> tensor<2x3xf32>
  %a = ge.TransposeD(%v) {perm = [1, 0]} -> tensor<3x2xf32>
  // expected-remark@+1 {{"a" reads a variable}}
  %b = ge.TransposeD(%a) {perm = [1, 0]} -> tensor<2x3xf32>
  ge.NetOutput(%idle, %b)
}
