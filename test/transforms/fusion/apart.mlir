// RUN: ge-opt --pass same-transdata-breadth-fusion %s | filecheck %s
// RUN: ge-opt --pass same-transdata-breadth-fusion --verify-diagnostics %s

!nchw = tensor<1x20x4x4xf16, #ge.layout<NCHW>>
!nchw32 = tensor<1x20x4x4xf32, #ge.layout<NCHW>>
!nchw8 = tensor<1x20x4x4xi8, #ge.layout<NCHW>>
!blocked = tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>
!blocked32 = tensor<1x2x4x4x16xf32, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>
!blocked8 = tensor<1x1x4x4x32xi8, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>
!nhwc = tensor<1x4x4x20xf16, #ge.layout<NHWC from NCHW [1, 20, 4, 4]>>
!fractal = tensor<32x1x16x16xf16, #ge.layout<FRACTAL_Z from NCHW [1, 20, 4, 4]>>
#pack = {src_format = "NCHW", dst_format = "NC1HWC0"}
#permute = {src_format = "NCHW", dst_format = "NHWC"}

// CHECK-LABEL: "other_formats"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "other_formats" {
  %x = ge.Data() -> !nchw
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{no other TransData}}
  %b = ge.TransData(%x) #permute -> !nhwc
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "other_streams"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "other_streams" {
  %x = ge.Data() -> !nchw
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{no other TransData}}
  %b = ge.TransData(%x) {src_format = "NCHW", dst_format = "NC1HWC0", _stream_label = "s"} -> !blocked
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "other_branches"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "other_branches" {
  %x = ge.Data() -> !nchw
  %gate, %gate_done = ge.Identity(%x) -> (!nchw, !ge.control)
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{no other TransData}}
  %b = ge.TransData(%x) after(%gate_done) #pack -> !blocked
  ge.NetOutput "out"(%a, %b)
}

// GE fuses the next five, and gets wrong shapes or values.
// CHECK-LABEL: "other_groups"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "other_groups" {
  %x = ge.Data() -> !nchw
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) {src_format = "NCHW", dst_format = "FRACTAL_Z"} -> !fractal
  // expected-remark@+1 {{no other TransData}}
  %b = ge.TransData(%x) {src_format = "NCHW", dst_format = "FRACTAL_Z", groups = 2} -> !fractal
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "other_sub_formats"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "other_sub_formats" {
  %x = ge.Data() -> !nchw
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) {src_format = "NCHW", dst_format = "FRACTAL_Z"} -> !fractal
  // expected-remark@+1 {{no other TransData}}
  %b = ge.TransData(%x) {src_format = "NCHW", dst_format = "FRACTAL_Z"} -> tensor<32x1x16x16xf16, #ge.layout<FRACTAL_Z:2 from NCHW [1, 20, 4, 4]>>
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "other_shapes"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "other_shapes" {
  %x = ge.Data() -> !nchw
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{no other TransData}}
  %b = ge.TransData(%x) #pack -> tensor<1x3x4x4x8xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_reshape_hidden_on_an_edge"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "a_reshape_hidden_on_an_edge" {
  %x = ge.Data() -> !nchw
  %c = ge.Cast(%x) : (!nchw as tensor<320xf16>) -> tensor<320xf32>
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{no other TransData}}
  %b = ge.TransData(%c) #pack : (tensor<320xf32> as !nchw32) -> !blocked32
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_cast_changes_the_block_size"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "a_cast_changes_the_block_size" {
  %x = ge.Data() -> !nchw
  %c = ge.Cast(%x) -> !nchw8
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{a Cast before it changes the block size}}
  %b = ge.TransData(%c) #pack -> !blocked8
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "an_edge_changes_the_element_type"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "an_edge_changes_the_element_type" {
  %x = ge.Data() -> !nchw
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{disagree about type or size}}
  %b = ge.TransData(%x) #pack : (!nchw as !nchw32) -> !blocked32
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_consumer_writes_its_output"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "a_consumer_writes_its_output" {
  %x = ge.Data() -> !nchw
  %w = ge.Op<InPlace>(%b) {_input_mutable = true} -> !blocked
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{a consumer writes into its output}}
  %b = ge.TransData(%x) #pack -> !blocked
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_merge_cannot_wait_in_its_place"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "a_merge_cannot_wait_in_its_place" {
  %x = ge.Data() -> !nchw
  %n = ge.NoOp() -> !ge.control
  %m = ge.Merge(%b) -> !blocked
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{has control inputs and feeds a merge}}
  %b = ge.TransData(%x) after(%n) #pack -> !blocked
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_variable_read_at_two_times"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "a_variable_read_at_two_times" {
  %x = ge.Variable() -> !nchw
  %y = ge.Data() -> !nchw
  %set = ge.Assign(%x, %y) -> !ge.control
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{no other TransData}}
  %b = ge.TransData(%x) after(%set) #pack -> !blocked
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_variable_cast_after_its_assignment"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "a_variable_cast_after_its_assignment" {
  %x = ge.Variable() -> !nchw
  %y = ge.Data() -> !nchw
  %set = ge.Assign(%x, %y) -> !ge.control
  %c = ge.Cast(%x) after(%set) -> !nchw32
  // expected-remark@+1 {{no other TransData}}
  %a = ge.TransData(%x) #pack -> !blocked
  // expected-remark@+1 {{the head's value may change meanwhile}}
  %b = ge.TransData(%c) #pack -> !blocked32
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_reshape_is_no_head"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "a_reshape_is_no_head" {
  %x = ge.Reshape(%flat) -> !nchw
  %flat = ge.Data() -> tensor<320xf16>
  %a = ge.TransData(%x) #pack -> !blocked
  %b = ge.TransData(%x) #pack -> !blocked
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "each_output_is_a_head_of_its_own"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "each_output_is_a_head_of_its_own" {
  %x, %y = ge.Op<Two>() -> (!nchw, !nchw)
  %a = ge.TransData(%x) #pack -> !blocked
  %b = ge.TransData(%y) #pack -> !blocked
  ge.NetOutput "out"(%a, %b)
}

// If the NetOutput waited for "g" instead, both outputs would be dead, or neither.
// CHECK-LABEL: "an_output_that_may_be_dead"
// CHECK:       ge.NetOutput "out"(%a, %b) :
ge.graph "an_output_that_may_be_dead" {
  %x = ge.Data() -> !nchw
  %p = ge.Data() -> tensor<i1>
  %no, %yes = ge.Switch "s"(%p, %p) -> (tensor<i1>, tensor<i1>)
  %g, %gate = ge.LogicalNot(%no) -> (tensor<i1>, !ge.control)
  %a = ge.TransData(%x) #pack -> !blocked // expected-remark {{no other TransData}}
  %b = ge.TransData(%x) after(%gate) #pack -> !blocked // expected-remark {{feeds a merge or an output}}
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_transdata_that_must_stay"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "a_transdata_that_must_stay" fields {output = ["b:0"]} {
  %x = ge.Data() -> !nchw
  %a = ge.TransData(%x) #pack -> !blocked // expected-remark {{no other TransData}}
  %b = ge.TransData(%x) #pack -> !blocked // expected-remark {{lists it by name}}
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_cast_whose_output_is_overwritten"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "a_cast_whose_output_is_overwritten" {
  %x = ge.Data() -> !nchw
  %a = ge.TransData(%x) #pack -> !blocked
  %c = ge.Cast(%x) -> !nchw32
  %w = ge.Op<InPlace>(%c) {_input_mutable = true} -> !ge.control
  %b = ge.TransData(%c) after(%w) #pack -> !blocked32
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "casts_whose_descriptors_disagree"
// CHECK:       ge.NetOutput "out"(%a, %b, %e)
ge.graph "casts_whose_descriptors_disagree" {
  %x = ge.Data() -> !nchw
  %a = ge.TransData(%x) #pack -> !blocked // expected-remark {{no other TransData}}
  %c = ge.Cast(%x) {dst_type = i8} -> !nchw32
  %b = ge.TransData(%c) #pack -> !blocked32 // expected-remark {{disagree about type or size}}
  %d = ge.Cast(%x) -> tensor<1x17x4x4xf32, #ge.layout<NCHW>>
  %e = ge.TransData(%d) #pack -> !blocked32 // expected-remark {{disagree about type or size}}
  ge.NetOutput "out"(%a, %b, %e)
}

// The edge into "b" is plain, but the Cast before it has changed the shape.
// CHECK-LABEL: "a_reshape_further_up_the_path"
// CHECK:       ge.NetOutput "out"(%a, %b)
ge.graph "a_reshape_further_up_the_path" {
  %x = ge.Data() -> !nchw
  %c = ge.Cast(%x) : (!nchw as tensor<320xf16>) -> !nchw32
  %a = ge.TransData(%x) #pack -> !blocked // expected-remark {{no other TransData}}
  %b = ge.TransData(%c) #pack -> !blocked32 // expected-remark {{no other TransData}}
  ge.NetOutput "out"(%a, %b)
}
