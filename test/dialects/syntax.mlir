// Each form is printed, read back and printed again, by ge-opt and by stock xdsl-opt.
// RUN: ge-opt --split-input-file %s | ge-opt --split-input-file | filecheck %s
// RUN: xdsl-opt --split-input-file %s | filecheck %s

// The short forms: names come from SSA names or types, and input types from the edges.
ge.graph "short" {
  %x = ge.Data() {index = 0} -> tensor<2xf32>
  %c = ge.Const() {value = dense<3> : tensor<i32>}
  ge.NoOp()
  ge.NoOp()
  ge.NetOutput(%x, %c)
}
// CHECK-LABEL: ge.graph "short" {
// CHECK-NEXT:    %x = ge.Data "x"() {index = 0} : () -> tensor<2xf32>
// CHECK-NEXT:    %c = ge.Const "c"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
// CHECK-NEXT:    ge.NoOp "NoOp"() : () -> ()
// CHECK-NEXT:    ge.NoOp "NoOp_1"() : () -> ()
// CHECK-NEXT:    ge.NetOutput "NetOutput"(%x, %c) : (tensor<2xf32>, tensor<i32>) -> ()

// -----

// The long forms, with control edges, layouts, the open op and a subgraph.
ge.graph "main" {
  %x = ge.Data "x"() {index = 0} : () -> tensor<1x20x4x4xf16, #ge.layout<NCHW>>
  %n = ge.Const "n"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %ready = ge.NoOp "ready"() : () -> !ge.control
  %y, %y_done = ge.TransData "y"(%x) after(%ready) {src_format = "NCHW", dst_format = "NC1HWC0"}
      : (tensor<1x20x4x4xf16, #ge.layout<NCHW>>)
      -> (tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>, !ge.control)
  %z = ge.Op<VendorThing> "z"(%n) after(%y_done) : (tensor<i32>) -> tensor<i32>
  %r = ge.PartitionedCall "call"(%z) : (tensor<i32>) -> tensor<i32> {
    ge.graph "body" {}
  }
  ge.NetOutput "out"(%r) : (tensor<i32>) -> ()
}
// CHECK-LABEL: ge.graph "main" {
// CHECK:         %y, %y_done = ge.TransData "y"(%x) after(%ready) {src_format = "NCHW", dst_format = "NC1HWC0"} : (tensor<1x20x4x4xf16, #ge.layout<NCHW>>) -> (tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 20, 4, 4]>>, !ge.control)
// CHECK-NEXT:    %z = ge.Op<VendorThing> "z"(%n) after(%y_done) : (tensor<i32>) -> tensor<i32>
// CHECK-NEXT:    %r = ge.PartitionedCall "call"(%z) : (tensor<i32>) -> tensor<i32> {
// CHECK-NEXT:      ge.graph "body" {

// -----

// A graph has no order and may hold cycles. Results may be named as a group.
ge.graph "cycle" {
  ge.NetOutput(%m#1)
  %m:2 = ge.Merge "merge"(%next) -> (tensor<f32>, tensor<i32>)
  %next = ge.NextIteration(%m#0) -> tensor<f32>
}
// CHECK-LABEL: ge.graph "cycle" {
// CHECK-NEXT:    ge.NetOutput "NetOutput"(%merge_out1)
// CHECK-NEXT:    %merge, %merge_out1 = ge.Merge "merge"(%next)
// CHECK-NEXT:    %next = ge.NextIteration "next"(%merge)

// -----

// Absent inputs keep their places, and a consumer may read an input otherwise.
ge.graph "ports" {
  %x = ge.Data() -> (tensor<*xf32> {encoding = #ge.layout<NHWC>, size = 32})
  ge.Op<Conv>(none, %x, none) fields {stream_id = 2, input_i = [512]}
      : (none, tensor<*xf32> as tensor<?x8xf16> {reuse_input}, none as tensor<2xi8> {size = 2}) -> ()
}
// CHECK-LABEL: ge.graph "ports" {
// CHECK-NEXT:    -> (tensor<*xf32> {encoding = #ge.layout<NHWC>, size = 32})
// CHECK-NEXT:    ge.Op<Conv> "Conv"(none, %x, none) fields {stream_id = 2, input_i = [512]} : (none, tensor<*xf32> as tensor<?x8xf16> {reuse_input = true}, none as tensor<2xi8> {size = 2}) -> ()

// -----

// A layout says only what differs from the default.
ge.graph "layouts" {
  %a = ge.Data() -> tensor<2xf32, #ge.layout<ND>>
  %b = ge.Data() -> tensor<2xf32, #ge.layout<NCHW from NCHW [2]>>
  %c = ge.Data() -> tensor<2xf16, #ge.layout<FRACTAL_Z:96(c0 = 16) from HWCN [?, 3]>>
  %d = ge.Data() -> tensor<2x!ge.dtype<qint8>, #ge.layout<"NEWER:2">>
}
// CHECK-LABEL: ge.graph "layouts" {
// CHECK-NEXT:    -> tensor<2xf32>
// CHECK-NEXT:    -> tensor<2xf32, #ge.layout<NCHW>>
// CHECK-NEXT:    -> tensor<2xf16, #ge.layout<FRACTAL_Z:96(c0 = 16) from HWCN [?, 3]>>
// CHECK-NEXT:    -> tensor<2x!ge.dtype<qint8>, #ge.layout<"NEWER":2>>

// -----

// The open op becomes the known one, unless fusion has given it other ports.
ge.graph "open" {
  %x = ge.Op<Data>() -> tensor<f32>
  %y = ge.Op<Relu>(%x) -> tensor<f32>
  %z = ge.Op<Relu>(%x, %y) -> tensor<f32>
  ge.Op<"odd type">()
}
// CHECK-LABEL: ge.graph "open" {
// CHECK-NEXT:    ge.Data "x"()
// CHECK-NEXT:    ge.Relu "y"(%x)
// CHECK-NEXT:    ge.Op<Relu> "z"(%x, %y)
// CHECK-NEXT:    ge.Op<"odd type"> "odd type"()

// -----

// MLIR's other spellings become the ones that GE can store.
ge.graph "attributes" {
  ge.NoOp "a"() {flag, f = 0.1 : f64, zero = -0.0, plus = 0.0, nan = 0x7FC00001 : f32}
  ge.NoOp "b"() {ints = array<i32: 1, 2>, bools = array<i1: true>, "a/b" = "名"}
  ge.NoOp "c"() {mask = 0xFFFFFFFFFFFFFFFF, type = f16, name = "an attribute"}
}
// CHECK-LABEL: ge.graph "attributes" {
// CHECK-NEXT:    {flag = true, f = 0.1, zero = -0.0, plus = 0.0, nan = 0x7fc00001 : f32}
// CHECK-NEXT:    {ints = [1, 2], bools = [true], "a/b" = "名"}
// CHECK-NEXT:    ge.NoOp "c"() {mask = -1, type = f16, name = "an attribute"}

// -----

// Aliases of types, dictionaries and values.
!t = tensor<2xf32, #ge.layout<NCHW>>
#details = {size = 8, scale = 0.1}
#weights = dense<[1, 2]> : tensor<2xi32>
ge.graph "aliases" {
  %x = ge.Data() #details -> (!t #details)
  %c = ge.Const() {value = #weights}
}
// CHECK-LABEL: ge.graph "aliases" {
// CHECK-NEXT:    {size = 8, scale = 0.1} : () -> (tensor<2xf32, #ge.layout<NCHW>> {size = 8, scale = 0.1})
// CHECK-NEXT:    {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>

// -----

// A subgraph has its own scope, and a region may follow the inputs directly.
ge.graph "scopes" attributes {_graph_unknown_flag} fields {output = ["x:0"]} model {version = 1} {
  ge.Case(%x) { // The first slot is unused.
    ge.graph "" {}
    ge.graph "inner" {
      ge.NetOutput(%x) unbound
      %x = ge.Data "own"() {_parent_node_index = 0} -> tensor<i32>
    }
  }
  %x = ge.Data() -> tensor<i32>
}
// CHECK-LABEL: ge.graph "scopes" attributes {_graph_unknown_flag = true} fields {output = ["x:0"]} model {version = 1} {
// CHECK-NEXT:    ge.Case "Case"(%x) : (tensor<i32>) -> () {
// CHECK-NEXT:      ge.graph "" {
// CHECK-NEXT:      }
// CHECK-NEXT:      ge.graph "inner" {
// CHECK-NEXT:        ge.NetOutput "NetOutput"(%x) unbound : (tensor<i32>) -> ()
// CHECK-NEXT:        %x = ge.Data "own"()

// -----

// SSA names follow node names, and stay apart where those look alike.
ge.graph "names" {
  %0 = ge.Data "scope/x:0"() -> tensor<f32>
  %1 = ge.Data "scope/x 0"() -> tensor<f32>
  %2 = ge.Data "卷积"() -> tensor<f32>
  %3 = ge.Data "7 \22up\22"() -> tensor<f32>
  ge.NetOutput(%0, %1, %2, %3)
}
// CHECK-LABEL: ge.graph "names" {
// CHECK:         ge.Data "卷积"()
// CHECK-NEXT:    ge.Data "7 \22up\22"()
// CHECK-NEXT:    ge.NetOutput "NetOutput"(%scope.x_0, %scope.x_0$1, %__, %_7__up_)

// -----

// Text that starts like text read before, but goes on otherwise.
ge.graph "lookalikes" {
  ge.NoOp "a"() {k = "{"} // } one
  ge.NoOp "b"() {k = "{"} // } two
  ge.NoOp "c"() {k = "x,", l = [1, 2]}
  ge.NoOp "d"() {k = "x,y", l = [1, 2, 3]}
  %e = ge.Data() : ()
      -> tensor<1xf32>
  %f = ge.Data() : ()
      -> tensor<2xf32>
}
// CHECK-LABEL: ge.graph "lookalikes" {
// CHECK:         "b"() {k = "{"} :
// CHECK-NEXT:    "c"() {k = "x,", l = [1, 2]} :
// CHECK-NEXT:    "d"() {k = "x,y", l = [1, 2, 3]} :
// CHECK-NEXT:    "e"() : () -> tensor<1xf32>
// CHECK-NEXT:    "f"() : () -> tensor<2xf32>
