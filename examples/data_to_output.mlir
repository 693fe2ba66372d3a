// The caller's input is also an output of the model, so a copy must fill that output.
// RUN: ge-opt --pass memcpy-addr-async %s | filecheck %s
// RUN: xdsl-opt -p memcpy-addr-async %s | filecheck %s

ge.graph "main" {
  %x = ge.Data() {index = 0} -> tensor<2x3xf32>
  %y = ge.Relu(%x) -> tensor<2x3xf32>
  ge.NetOutput "out"(%y, %x)
}

// CHECK:      %[[COPY:.*]] = ge.MemcpyAddrAsync "x_MemcpyAddrAsync_0"(%x)
// CHECK-NEXT: ge.NetOutput "out"(%y, %[[COPY]])
