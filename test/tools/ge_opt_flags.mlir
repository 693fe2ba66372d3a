ge.graph "main" {
  %x = ge.Data() {index = 0, _note = "GE's own"} -> (tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0>> {size = 1024})
  %w = ge.Const() {value = dense<[1, 2, 3]> : tensor<3xi32>}
  %dead = ge.Relu(%w) -> tensor<3xi32>
  ge.NetOutput(%x, %w)
}

// Passes run in the order given, and all that is said of them goes to standard error.
// RUN: ge-opt --pass dce -p 'memcpy-addr-async{zero-copy=false},cse' --remarks \
// RUN:   --time-passes --print-between-passes %s -o %t.mlir 2>&1 \
// RUN:   | filecheck %s --check-prefix PASSES
// PASSES:      ge_opt_flags.mlir:4:3: remark: dce: node "dead": removed
// PASSES-NEXT: Pass dce took {{[0-9.]+}} seconds
// PASSES-NEXT: IR after dce:
// PASSES-NOT:  Relu
// PASSES:      Pass memcpy-addr-async took
// PASSES:      Pass cse took
// PASSES-NOT:  IR after

// RUN: ge-opt --brief %s -o %t.brief.mlir
// RUN: filecheck %s --check-prefix BRIEF --input-file %t.brief.mlir
// BRIEF:      A --brief view. It is lossy
// BRIEF:      ge.graph "main" brief {
// BRIEF-NEXT:   %x = ge.Data "x"() {index = 0} : () -> tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0>>
// RUN: not ge-opt %t.brief.mlir 2>&1 | filecheck %s --check-prefix BRIEF-BACK
// BRIEF-BACK: error: this is a --brief view

// RUN: ge-opt --aliases --elide-weights=8 %s | filecheck %s --check-prefix ALIASES
// ALIASES: !f16_1x2x4x4x16_NC1HWC0 = tensor<1x2x4x4x16xf16, #ge.layout<NC1HWC0>>
// ALIASES: ge.Const "w"()
// ALIASES-NOT: dense
// ALIASES: ge.NetOutput "NetOutput"(%x, %w) : (!f16_1x2x4x4x16_NC1HWC0, tensor<3xi32>)

// Standard input and output, with the formats named.
// RUN: ge-opt -t ge-proto < %s | ge-opt -f ge-proto --no-aliases - -o - \
// RUN:   | filecheck %s --check-prefix PIPED
// PIPED: ge.NetOutput "NetOutput"(%x, %w) : (tensor<1x2x4x4x16xf16,

// RUN: ge-opt --print-op-generic --print-no-properties --print-debuginfo %s \
// RUN:   | filecheck %s --check-prefix GENERIC
// GENERIC: "ge.Relu"(%{{.*}}) {name = "dead"} : (tensor<3xi32>) -> tensor<3xi32> loc(

// The plugin gives stock xdsl-opt the formats too.
// RUN: xdsl-opt -t ge-proto %s -o %t.txt
// RUN: xdsl-opt %t.txt | filecheck %s --check-prefix PIPED
