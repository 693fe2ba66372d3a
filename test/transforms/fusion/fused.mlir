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

// CHECK-LABEL: "a_node_that_ge_has_fused_is_passed_over"
// CHECK:       ge.NetOutput "out"(%f, %a, %a, %g)
ge.graph "a_node_that_ge_has_fused_is_passed_over" {
  %x = ge.Data() -> !nchw
  %f = ge.TransData(%x) {src_format = "NCHW", dst_format = "NC1HWC0", fusion_scope = 1, _datadump_original_op_names = ["f", "neg"]} -> !blocked
  %a = ge.TransData(%x) #pack -> !blocked
  %b = ge.TransData(%x) #pack -> !blocked // expected-remark {{fused}}
  %g = ge.TransData(%x) {src_format = "NCHW", dst_format = "NC1HWC0", fusion_scope = 2, _datadump_original_op_names = ["g", "exp"]} -> !blocked
  ge.NetOutput "out"(%f, %a, %b, %g)
}

// CHECK-LABEL: "the_kept_node_waits_for_what_all_waited_for"
// CHECK:       ge.TransData "a"(%x) after(%both) {
// CHECK-NEXT:  ge.Relu "r"(%a) after(%one) :
// CHECK-NEXT:  ge.Relu "s"(%a) :
ge.graph "the_kept_node_waits_for_what_all_waited_for" {
  %x = ge.Data() -> !nchw
  %both = ge.NoOp() -> !ge.control
  %one = ge.NoOp() -> !ge.control
  %a = ge.TransData(%x) after(%both, %one) #pack -> !blocked
  %b = ge.TransData(%x) after(%both) #pack -> !blocked // expected-remark {{fused}}
  %r = ge.Relu(%a) -> !blocked
  %s = ge.Relu(%b) -> !blocked
}

// "n" waits for the cast, which now follows the TransData.
// CHECK-LABEL: "but_not_ahead_of_a_cast"
// CHECK:       ge.TransData "a"(%x) {
// CHECK-NEXT:  ge.Cast "c"(%a)
// CHECK-NEXT:  ge.NoOp "n"() after(%c_done)
// CHECK:       ge.Add "sum"(%a, %c) after(%n)
ge.graph "but_not_ahead_of_a_cast" {
  %x = ge.Data() -> !nchw
  %c, %c_done = ge.Cast(%x) -> (!nchw32, !ge.control) // expected-remark {{moved}}
  %n = ge.NoOp() after(%c_done) -> !ge.control
  %a = ge.TransData(%x) after(%n) #pack -> !blocked
  %b = ge.TransData(%c) after(%n) #pack -> !blocked32 // expected-remark {{fused}}
  %sum = ge.Add(%a, %b) -> !blocked32
}

// CHECK-LABEL: "casts_of_all_paths_move_if_nothing_else_needs_them"
// CHECK:       ge.TransData "a"(%x) after(%gate_done) {{.*}} -> (tensor<1x2x4x4x16xf16, {{.*}}> {origin_data_type = "DT_FLOAT16"})
// CHECK-NEXT:  ge.Cast "c"(%a)
// CHECK-NEXT:  ge.Cast "d"(%c)
ge.graph "casts_of_all_paths_move_if_nothing_else_needs_them" {
  %x = ge.Data() -> (!nchw {origin_data_type = "DT_FLOAT16"})
  %gate, %gate_done = ge.Identity(%x) -> (!nchw, !ge.control)
  %c = ge.Cast(%x) -> !nchwi // expected-remark {{moved}}
  %d = ge.Cast(%c) -> !nchw32 // expected-remark {{moved}}
  %a = ge.TransData(%d) after(%gate_done) #pack -> (!blocked32 {origin_data_type = "DT_FLOAT"}) // expected-remark {{moved}}
  %b = ge.TransData(%d) after(%gate_done) #pack -> !blocked32 // expected-remark {{fused}}
  ge.NetOutput(%a, %b)
}

// CHECK-LABEL: "a_cast_of_all_paths_that_must_stay_is_not_cloned"
// CHECK:       ge.TransData "a"(%c)
// CHECK-NEXT:  ge.NetOutput "out"(%a, %a)
ge.graph "a_cast_of_all_paths_that_must_stay_is_not_cloned" {
  %x = ge.Data() -> !nchw
  %c = ge.Cast(%x) {_cannot_be_deleted = true} -> !nchw32
  %a = ge.TransData(%c) #pack -> !blocked32
  %b = ge.TransData(%c) #pack -> !blocked32 // expected-remark {{fused}}
  ge.NetOutput "out"(%a, %b)
}

// CHECK-LABEL: "a_clone_keeps_the_stream_and_the_rounding_and_nothing_else"
// CHECK:       ge.Cast "fusion_cast_0"(%a) {truncate = true, _stream_label = "s", dst_type = f32, _node_need_compile = true} :
ge.graph "a_clone_keeps_the_stream_and_the_rounding_and_nothing_else" {
  %x = ge.Data() -> !nchw
  // expected-remark@+1 {{cloned}}
  %c = ge.Cast(%x) {truncate = true, _stream_label = "s", _cannot_be_deleted = true} fields {stream_id = 7} -> !nchw32
  %a = ge.TransData(%x) #pack -> !blocked
  %b = ge.TransData(%c) #pack -> !blocked32 // expected-remark {{fused}}
  ge.NetOutput(%a, %b)
}

// CHECK-LABEL: "a_merge_need_not_wait_for_the_branch_of_the_whole_group"
// CHECK:       ge.Merge "m"(%a, %a) :
ge.graph "a_merge_need_not_wait_for_the_branch_of_the_whole_group" {
  %x = ge.Data() -> !nchw
  %gate, %gate_done = ge.Identity(%x) -> (!nchw, !ge.control)
  %a = ge.TransData(%x) after(%gate_done) #pack -> !blocked
  %b = ge.TransData(%x) after(%gate_done) #pack -> !blocked // expected-remark {{fused}}
  %m = ge.Merge(%a, %b) -> !blocked
}

// CHECK-LABEL: "only_the_cast_that_reads_the_variable_waits_for_the_transdata"
// CHECK:       ge.Cast "c"(%v) after(%a_done)
// CHECK:       ge.Cast "d"(%c) {{[{:]}}
ge.graph "only_the_cast_that_reads_the_variable_waits_for_the_transdata" {
  %v = ge.Variable() -> !nchw
  %c = ge.Cast(%v) -> !nchw32 // expected-remark {{cloned}}
  %d = ge.Cast(%c) -> !nchw // expected-remark {{cloned}}
  %a = ge.TransData(%v) #pack -> !blocked
  %b = ge.TransData(%d) #pack -> !blocked // expected-remark {{fused}}
  %new = ge.Op<Update>(%d) -> !nchw
  ge.Assign(%v, %new)
  ge.NetOutput(%a, %b)
}

// CHECK-LABEL: "a_transdata_of_the_heads_type_keeps_its_own_origin_type"
// CHECK:       ge.TransData "a"(%x) {{.*}} {origin_data_type = "DT_FLOAT"})
ge.graph "a_transdata_of_the_heads_type_keeps_its_own_origin_type" {
  %x = ge.Data() -> !nchw
  %a = ge.TransData(%x) #pack -> (!blocked {origin_data_type = "DT_FLOAT"})
  %b = ge.TransData(%x) #pack -> !blocked // expected-remark {{fused}}
  ge.NetOutput(%a, %b)
}
