// RUN: ge-opt --pass same-transdata-breadth-fusion %s | filecheck %s
// RUN: ge-opt --pass same-transdata-breadth-fusion --verify-diagnostics %s

!nchw = tensor<1x20x4x4xf16, #ge.layout<NCHW>>
!nchw32 = tensor<1x20x4x4xf32, #ge.layout<NCHW>>
!nchw8 = tensor<1x20x4x4xi8, #ge.layout<NCHW>>
!nchwi = tensor<1x20x4x4xi32, #ge.layout<NCHW>>
!blocked = tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>
!blocked32 = tensor<1x2x4x4x16xf32, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>
!nhwc = tensor<1x4x4x20xf16, #ge.layout<NHWC from NCHW [1, 20, 4, 4]>>
!nhwc8 = tensor<1x4x4x20xi8, #ge.layout<NHWC from NCHW [1, 20, 4, 4]>>
#pack = {src_format = "NCHW", dst_format = "NC1HWC0"}
#permute = {src_format = "NCHW", dst_format = "NHWC"}

// CHECK-LABEL: "siblings_in_a_subgraph"
// CHECK:       %a = ge.TransData "a"(%x)
// CHECK-NEXT:  %unused = ge.TransData "unused"(%x)
// CHECK-NEXT:  ge.Add "sum"(%a, %a)
ge.graph "siblings_in_a_subgraph" {
  ge.PartitionedCall() {
    ge.graph "body" {
      %x = ge.Op<Source>() -> !nchw
      %a = ge.TransData(%x) #pack -> !blocked
      %b = ge.TransData(%x) #pack -> !blocked // expected-remark {{fused into "a"}}
      %unused = ge.TransData(%x) #pack -> !blocked
      %sum = ge.Add(%a, %b) -> !blocked
    }
  }
}

// CHECK-LABEL: "casts_move_behind_and_the_transdata_takes_the_heads_type"
// CHECK:       %a = ge.TransData "a"(%x) {{.*}} -> tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>
// CHECK-NEXT:  %c = ge.Cast "c"(%a) {dst_type = f32} {{.*}} -> tensor<1x2x4x4x16xf32, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>
// CHECK-NEXT:  %d = ge.Cast "d"(%a) {{.*}} -> tensor<1x2x4x4x16xi32,
// CHECK-NEXT:  %e = ge.Cast "e"(%d) {{.*}} -> tensor<1x2x4x4x16xf32,
// CHECK-NEXT:  ge.NetOutput "out"(%c, %e)
ge.graph "casts_move_behind_and_the_transdata_takes_the_heads_type" {
  %x = ge.Data() -> !nchw
  %c = ge.Cast(%x) {dst_type = f32} -> !nchw32 // expected-remark {{moved behind "a"}}
  %a = ge.TransData(%c) #pack -> !blocked32 // expected-remark {{moved ahead of its casts}}
  %d = ge.Cast(%x) -> !nchwi // expected-remark {{moved behind "a"}}
  %e = ge.Cast(%d) -> !nchw32 // expected-remark {{moved behind "a"}}
  %b = ge.TransData(%e) #pack -> !blocked32 // expected-remark {{fused into "a"}}
  ge.NetOutput "out"(%a, %b)
}

// GE drops the clone's control input.
// CHECK-LABEL: "a_cast_that_is_still_needed_is_cloned_with_its_control_inputs"
// CHECK:       %[[CLONE:.*]] = ge.Cast "fusion_cast_0"(%a) after(%n) {dst_type = f32, _node_need_compile = true}
// CHECK-NEXT:  %c = ge.Cast "c"(%x) after(%n)
// CHECK-NEXT:  ge.NetOutput "out"(%a, %[[CLONE]], %c)
ge.graph "a_cast_that_is_still_needed_is_cloned_with_its_control_inputs" {
  %x = ge.Data() -> !nchw
  %n = ge.NoOp() -> !ge.control
  %c = ge.Cast(%x) after(%n) -> !nchw32 // expected-remark {{cloned as "fusion_cast_0" behind "a"}}
  %a = ge.TransData(%x) #pack -> !blocked
  %b = ge.TransData(%c) #pack -> !blocked32 // expected-remark {{fused into "a"}}
  ge.NetOutput "out"(%a, %b, %c)
}

// GE makes "a" wait for "r", which reads it.
// CHECK-LABEL: "control_edges_keep_their_effect_and_close_no_cycle"
// CHECK:       %a, %a_done = ge.TransData "a"(%x) {
// CHECK:       ge.Relu "s"(%a) after(%r_done)
// CHECK-NEXT:  ge.NoOp "later"() after(%r_done, %a_done)
ge.graph "control_edges_keep_their_effect_and_close_no_cycle" {
  %x = ge.Data() -> !nchw
  %a = ge.TransData(%x) #pack -> !blocked
  %r, %r_done = ge.Relu(%a) -> (!blocked, !ge.control)
  %b, %b_done = ge.TransData(%x) after(%r_done) #pack -> (!blocked, !ge.control) // expected-remark {{fused}}
  %s = ge.Relu(%b) -> !blocked
  ge.NoOp "later"() after(%b_done)
}

// CHECK-LABEL: "the_same_branch_may_be_named_anywhere_on_the_path"
// CHECK:       %a = ge.TransData "a"(%x) after(%gate_done)
// CHECK-NEXT:  %c = ge.Cast "c"(%a) after(%gate_done)
// CHECK-NEXT:  ge.NetOutput "out"(%a, %c)
ge.graph "the_same_branch_may_be_named_anywhere_on_the_path" {
  %x = ge.Data() -> !nchw
  %gate, %gate_done = ge.Identity(%x) -> (!nchw, !ge.control)
  %a = ge.TransData(%x) after(%gate_done) #pack -> !blocked
  %c = ge.Cast(%x) after(%gate_done) -> !nchw32 // expected-remark {{moved}}
  %b = ge.TransData(%c) #pack -> !blocked32 // expected-remark {{fused}}
  ge.NetOutput "out"(%a, %b)
}

// Moving the cast would put it behind the gate that waits for it.
// CHECK-LABEL: "a_cast_stays_for_a_gate_that_waits_for_it"
// CHECK:       ge.Cast "c"(%x)
// CHECK:       ge.TransData "a"(%x) after(%gate_done)
// CHECK:       ge.NetOutput "out"(%a, %fusion_cast_0)
ge.graph "a_cast_stays_for_a_gate_that_waits_for_it" {
  %x = ge.Data() -> !nchw
  %y = ge.Data() -> !nchw
  %gate, %gate_done = ge.Identity(%y) after(%c_done) -> (!nchw, !ge.control)
  %c, %c_done = ge.Cast(%x) -> (!nchw32, !ge.control) // expected-remark {{cloned}}
  %a = ge.TransData(%x) after(%gate_done) #pack -> !blocked
  %b = ge.TransData(%c) after(%gate_done) #pack -> !blocked32 // expected-remark {{fused}}
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_plain_order_has_no_block_size_to_change"
// CHECK:       ge.Cast "c"(%a) {{.*}} -> tensor<1x4x4x20xi8,
ge.graph "a_plain_order_has_no_block_size_to_change" {
  %x = ge.Data() -> !nchw
  %a = ge.TransData(%x) #permute -> !nhwc
  %c = ge.Cast(%x) -> !nchw8 // expected-remark {{moved}}
  %b = ge.TransData(%c) #permute -> !nhwc8 // expected-remark {{fused}}
  ge.NetOutput(%a, %b)
}

// CHECK-LABEL: "a_variable_is_still_read_before_its_assignment"
// CHECK-DAG:   %a, %a_done = ge.TransData "a"(%v)
// CHECK-DAG:   %c = ge.Cast "c"(%v) after(%a_done)
ge.graph "a_variable_is_still_read_before_its_assignment" {
  %v = ge.Variable() -> !nchw
  %c = ge.Cast(%v) -> !nchw32 // expected-remark {{cloned}}
  %a = ge.TransData(%v) #pack -> !blocked
  %b = ge.TransData(%c) #pack -> !blocked32 // expected-remark {{fused}}
  %new = ge.Op<Update>(%c) -> !nchw
  ge.Assign(%v, %new)
  ge.NetOutput(%a, %b)
}

// CHECK-LABEL: "a_needed_cast_of_all_paths_stays_in_front"
// CHECK:       %c = ge.Cast "c"(%x)
// CHECK-NEXT:  %a = ge.TransData "a"(%c)
// CHECK-NEXT:  %d = ge.Cast "d"(%a)
// CHECK-NEXT:  ge.NetOutput "NetOutput"(%a, %d, %c)
ge.graph "a_needed_cast_of_all_paths_stays_in_front" {
  %x = ge.Data() -> !nchw
  %c = ge.Cast(%x) -> !nchw32
  %a = ge.TransData(%c) #pack -> !blocked32
  %d = ge.Cast(%c) -> !nchw // expected-remark {{moved}}
  %b = ge.TransData(%d) #pack -> !blocked // expected-remark {{fused}}
  ge.NetOutput(%a, %b, %c)
}

// CHECK-LABEL: "an_assignment_only_reads_its_value"
// CHECK:       ge.Assign "set"(%v, %a)
ge.graph "an_assignment_only_reads_its_value" {
  %x = ge.Data() -> !nchw
  %v = ge.Variable() -> !blocked
  %a = ge.TransData(%x) #pack -> !blocked
  %b = ge.TransData(%x) #pack -> !blocked // expected-remark {{fused}}
  %set = ge.Assign(%v, %b) {reference = true} -> !blocked
  ge.NetOutput(%a)
}
