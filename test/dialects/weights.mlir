// RUN: ge-opt %s | filecheck %s

#special = dense<[0x7F800000, 1234567.0]> : tensor<2xf32>
#huge = dense<1.0> : tensor<1000000x1000000xf32>
#for_both = dense<[1, 2]> : tensor<2xi32>

ge.graph "weights" {
  // CHECK:      dense<{{\[\[}}0.0, -0.0], [0.1, 1234567.0]]> : tensor<2x2xf32>
  %decimals = ge.Const() {value = dense<[[0, -0], [0.1, 1234567.0]]> : tensor<2x2xf32>}
  // A hex number in a list is a bit pattern, also by way of an alias.
  // CHECK-NEXT: dense<"0x007C01FE"> : tensor<2xf16>
  %bits = ge.Const() {value = dense<[0x7C00, 0xFE01]> : tensor<2xf16>}
  // CHECK-NEXT: dense<"0x0000807F38B49649"> : tensor<2xf32>
  %aliased = ge.Const() {value = #special}
  // CHECK-NEXT: dense<[-1, 127]> : tensor<2xi8>
  %signed = ge.Const() {value = dense<[0xFF, 127]> : tensor<2xi8>}
  // CHECK-NEXT: dense<7> : tensor<3xi32>
  %repeats = ge.Const() {value = dense<[7, 7, 7]> : tensor<3xi32>}
  // CHECK-NEXT: dense<1.0> : tensor<1000000x1000000xf32>
  %splat = ge.Const() {value = #huge}
  // CHECK-NEXT: dense<> : tensor<2x0xi32>
  %empty = ge.Const() {value = dense<[[], []]> : tensor<2x0xi32>}
  // CHECK-NEXT: dense<"0x0000803F000000C0"> : tensor<complex<f32>>
  %complex = ge.Const() {value = dense<(1.0, -2.0)> : tensor<complex<f32>>}

  // Booleans in hex: MLIR's bits, xDSL's bytes, and a byte that is neither 0 nor 1.
  // CHECK-NEXT: dense<[true, false, true]> : tensor<3xi1>
  %mlir = ge.Const() {value = dense<"0x05"> : tensor<3xi1>}
  // CHECK-NEXT: dense<[true, false, true]> : tensor<3xi1>
  %xdsl = ge.Const() {value = dense<"0xFF00FF"> : tensor<3xi1>}
  // CHECK-NEXT: #ge.tensor<dense<"0x0200"> : tensor<2xi1>>
  %raw = ge.Const() {value = #ge.tensor<dense<"0x0200"> : tensor<2xi1>>}

  // CHECK-NEXT: #ge.tensor<"0x21" : tensor<2xi4>>
  %packed = ge.Const() {value = #ge.tensor<"0x21" : tensor<2xi4>>}
  // CHECK-NEXT: #ge.tensor<dense<1> : tensor<i8> {size = 32}>
  %detailed = ge.Const() {value = #ge.tensor<dense<1> : tensor<i8> {size = 32}>}
  // CHECK-NEXT: #ge.tensor<tensor<8xf32>>
  %stripped = ge.Const() {value = #ge.tensor<tensor<8xf32>>}
  // CHECK-NEXT: dense<[1, 2]> : tensor<2xi32>
  %shared = ge.Const() {value = #for_both}
}

// CHECK: arith.constant dense<[1, 2]> : tensor<2xi32>
%outside = arith.constant #for_both

// Aliases that only other dialects use stay as xDSL reads them.
#place = loc("file":1:2)
#wide = 1.0e300
#pair = [#wide, #wide]
// CHECK: "test.op"() {pair = [1.000000e+300 : f64, 1.000000e+300 : f64]}
"test.op"() {pair = #pair} : () -> () loc(#place)
