// RUN: ge-opt --print-op-generic %s -o %t.mlir
// RUN: filecheck %s --input-file %t.mlir
// RUN: xdsl-opt %t.mlir | filecheck %s --check-prefix CUSTOM

ge.graph "main" fields {output = ["r:0"]} {
  %x, %x_done = ge.Data "输入"() -> (tensor<i32> {size = 4}, !ge.control)
  %y = ge.Op<Vendor>(none, %x) after(%x_done) {mode = "é"} fields {stream_id = 1}
      : (none, tensor<i32> as tensor<1xi32>) -> tensor<i32>
  %r = ge.While(%y) -> tensor<i32> {
    ge.graph "cond" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      ge.NetOutput(%a)
    }
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      ge.NetOutput(%a)
    }
  }
}

// CHECK:      "ge.graph"() <{name = "main", fields = {output = ["r:0"]}}> ({
// CHECK-NEXT:   %x, %x_done = "ge.Data"() <{name = "\E8\BE\93\E5\85\A5", outputs = #ge.ports<0 {size = 4}>}> : () -> (tensor<i32>, !ge.control)
// CHECK-NEXT:   "ge.Op"(%x, %x_done) <{name = "y", fields = {stream_id = 1 : i64}, inputs = #ge.ports<1 as tensor<1xi32>>, absent = #ge.absent<0>, type = "Vendor"}>

// The generic form spells out the binding that the custom form infers, and a condition
// has none.
// CHECK:        "ge.NetOutput"(%{{.*}}) <{name = "NetOutput"}>
// CHECK:        "ge.NetOutput"(%{{.*}}) <{name = "NetOutput", inputs = #ge.ports<0 {_parent_node_index = 0}>}>

// CUSTOM:      ge.Data "输入"() : () -> (tensor<i32> {size = 4}, !ge.control)
// CUSTOM-NEXT: ge.Op<Vendor> "y"(none, %x) after(%x_done) {mode = "é"} fields {stream_id = 1} : (none, tensor<i32> as tensor<1xi32>) -> tensor<i32>
// CUSTOM:      ge.graph "body" {
// CUSTOM:        ge.NetOutput "NetOutput"(%{{.*}}) : (tensor<i32>) -> ()
