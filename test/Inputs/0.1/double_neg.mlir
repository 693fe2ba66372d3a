// RUN: ge-opt --pass subgraph --pass double-neg --pass memcpy-addr-async --pass dce %s | filecheck %s
// RUN: ge-opt --pass double-neg --verify-diagnostics %s

// CHECK-NOT: ge.Neg
// CHECK:     %[[COPY:.*]] = ge.MemcpyAddrAsync {{.*}}(%x)
// CHECK:     ge.NetOutput "out"(%[[COPY]])
ge.graph "main" {
  %x = ge.Data() -> tensor<2xf32>
  %a = ge.Neg(%x) -> tensor<2xf32>
  %b = ge.Neg(%a) -> tensor<2xf32> // expected-remark {{undoes the Neg}}
  ge.NetOutput "out"(%b)
}
