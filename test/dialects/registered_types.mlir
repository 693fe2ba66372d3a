// RUN: ge-opt %s | filecheck %s

// A registered type needs no class to be typed by its name, in either form.
ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // CHECK: ge.Op<Conv2DBackpropFilter> "a"(%x, %x, %x)
  %a = ge.Conv2DBackpropFilter(%x, %x, %x) -> tensor<2xf32>
  // CHECK: ge.Op<ReluGrad> "b"(%x, %x) {type = "kept"}
  %b = "ge.ReluGrad"(%x, %x) <{name = "b"}> {type = "kept"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
}
