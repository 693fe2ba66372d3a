// RUN: ge-opt -p 'check-memory{zero-copy=false}' %s
// RUN: not ge-opt -p check-memory %s 2>&1 | filecheck %s --check-prefix=FAILS
// RUN: ge-opt -p 'resolve-memory-conflicts{zero-copy=false},elide-copies{zero-copy=false}' %s | filecheck %s --check-prefix=FIXED
// RUN: ge-opt -p resolve-memory-conflicts,elide-copies %s | filecheck %s --check-prefix=MOVING

// FAILS:      error: check-memory: node "switch": stale address
// FAILS-NEXT: error: found 1 memory conflict
// FAILS-NOT:  ge.graph

// FIXED-NOT:  Memcpy
// FIXED:      ge.Reshape "view"(%p)

// MOVING:     %[[COPY:.*]] = ge.MemcpyAddrAsync "switch_input_0_Memcpy"(%p)
// MOVING:     ge.StreamSwitch "switch"(%[[COPY]])
// MOVING:     ge.Reshape "view"(%copy)
ge.graph "main" {
  %p = ge.Data() -> tensor<i1>
  ge.StreamSwitch "switch"(%p)
  %copy = ge.Identity(%p) -> tensor<i1>
  %view = ge.Reshape(%copy) -> tensor<i1>
  ge.StreamSwitchN(%view)
}
