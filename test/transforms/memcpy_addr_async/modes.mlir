// RUN: ge-opt --split-input-file --pass 'memcpy-addr-async{zero-copy=false}' %s | filecheck %s --check-prefixes=CHECK,OFF
// RUN: ge-opt --split-input-file --pass memcpy-addr-async %s | filecheck %s --check-prefixes=CHECK,ON
// RUN: ge-opt --split-input-file --pass 'ge-pipeline{zero-copy=false repair=false}' %s | filecheck %s --check-prefixes=CHECK,OFF
// RUN: ge-opt --split-input-file --pass 'memcpy-addr-async{zero-copy=false}' --remarks %s 2>&1 | filecheck %s --check-prefix=WHY

// WHY:         graph "nothing_moves_without_zero_copy": left alone: without zero copy
// CHECK-LABEL: "nothing_moves_without_zero_copy"
// OFF-NOT:     Memcpy
// ON:          MemcpyAddrAsync
ge.graph "nothing_moves_without_zero_copy" {
  %x = ge.Data() -> tensor<2xf32>
  ge.NetOutput(%x)
}

// -----

// CHECK-LABEL: "an_unknown_root_copies_for_stream_switches_in_known_graphs_only"
// CHECK:       ge.StreamSwitch "in_root"(%x)
// CHECK:       %[[A:.*]] = ge.MemcpyAsync "a_MemcpyAsync_0"(%a)
// CHECK-NEXT:  %[[R:.*]] = ge.MemcpyAsync "r_MemcpyAsync_0"(%r)
// CHECK-NEXT:  ge.StreamSwitch "in_known"(%[[A]], %[[R]])
// CHECK-NOT:   Memcpy
ge.graph "an_unknown_root_copies_for_stream_switches_in_known_graphs_only" attributes {_graph_unknown_flag = true} {
  %x = ge.Data() -> tensor<i32>
  ge.StreamSwitch "in_root"(%x)
  ge.PartitionedCall(%x) {
    ge.graph "known" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      %r = ge.Neg(%a) -> tensor<i32>
      ge.StreamSwitch "in_known"(%a, %r)
    }
  }
  %m = ge.StreamMerge(%x) -> tensor<i32>
  ge.NetOutput(%x)
}
