// RUN: ge-opt %s --split-input-file -p infer-shapes,check-ops | filecheck %s

// The format that reaches a layer decides its axes, whatever data_format says.
// CHECK-LABEL: "inherited_format"
// CHECK: ge.MaxPool
// CHECK: -> tensor<1x3x4x4xf32, #ge.layout<NCHW>>
ge.graph "inherited_format" {
  %x = ge.Data "x"() {index = 0} : () -> tensor<1x3x8x8xf32, #ge.layout<NCHW>>
  %r = ge.Relu "r"(%x) : (tensor<1x3x8x8xf32, #ge.layout<NCHW>>) -> tensor<*xf32>
  %y = ge.MaxPool "y"(%r) {ksize = [1, 1, 2, 2], strides = [1, 1, 2, 2], padding = "VALID", data_format = "NHWC"} : (tensor<*xf32>) -> tensor<*xf32>
  ge.NetOutput "out"(%y) : (tensor<*xf32>) -> ()
}

// -----

// With no format, TensorFlow's NHWC and HWCN hold. A dynamic size stays dynamic.
// CHECK-LABEL: "tensorflow"
// CHECK: ge.Conv2D
// CHECK: -> tensor<?x4x?x16xf32, #ge.layout<NHWC>>
ge.graph "tensorflow" {
  %x = ge.Data "x"() {index = 0} : () -> tensor<?x7x?x3xf32>
  %w = ge.Data "w"() {index = 1} : () -> tensor<3x3x3x16xf32>
  %y = ge.Conv2D "y"(%x, %w) {strides = [1, 2, 2, 1], pads = [0, 0, 0, 0], padding = "SAME"} : (tensor<?x7x?x3xf32>, tensor<3x3x3x16xf32>) -> tensor<*xf32>
  ge.NetOutput "out"(%y) : (tensor<*xf32>) -> ()
}

// -----

// ceil_mode adds a window along the width, but none that starts in the bottom padding.
// CHECK-LABEL: "ceil_mode"
// CHECK: ge.MaxPoolV3
// CHECK: -> tensor<1x1x2x3xf32, #ge.layout<NCHW>>
ge.graph "ceil_mode" {
  %x = ge.Data "x"() {index = 0} : () -> tensor<1x1x4x5xf32>
  %y = ge.MaxPoolV3 "y"(%x) {ksize = [1, 1, 2, 2], strides = [1, 1, 2, 2], pads = [0, 1, 0, 0], ceil_mode = true} : (tensor<1x1x4x5xf32>) -> tensor<*xf32>
  ge.NetOutput "out"(%y) : (tensor<*xf32>) -> ()
}
