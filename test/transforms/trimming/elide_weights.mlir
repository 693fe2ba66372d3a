// RUN: ge-opt --elide-weights=8 %s -t air | ge-opt -f air --no-aliases | filecheck %s
// RUN: ge-opt --elide-weights %s | ge-opt --pass aicpu-constant-folding | filecheck %s --check-prefix=DEFAULT

// A constant at the limit keeps its data. One over it reads back as stripped.
// CHECK:   ge.Const "small"() {value = dense<[1, 2]> : tensor<2xi32>}
// CHECK:   ge.Const "medium"() {value = #ge.tensor<tensor<3xi32>>}
// CHECK:   ge.Const "large"() {value = #ge.tensor<tensor<257xi32>>}
// CHECK:   named = #ge.func<"f" {t = #ge.tensor<tensor<3xi32>>}>
// CHECK-SAME: table = [dense<1> : tensor<i32>, #ge.tensor<tensor<3xi32>>]

// Nothing takes a stripped constant for zeros and folds it.
// DEFAULT: ge.Const "medium"() {value = dense<[1, 2, 3]> : tensor<3xi32>}
// DEFAULT: ge.Const "large"() {value = #ge.tensor<tensor<257xi32>>}
// DEFAULT: ge.Neg "negated"(%large)
ge.graph "main" {
  %small = ge.Const() {value = dense<[1, 2]> : tensor<2xi32>}
  %medium = ge.Const() {value = dense<[1, 2, 3]> : tensor<3xi32>}
  %large = ge.Const() {value = dense<7> : tensor<257xi32>}
  %negated = ge.Neg(%large) -> tensor<257xi32>
  %lookup = ge.Op<Lookup>(%small, %medium) {
    named = #ge.func<"f" {t = dense<[1, 2, 3]> : tensor<3xi32>}>,
    table = [dense<1> : tensor<i32>, dense<[1, 2, 3]> : tensor<3xi32>]
  } -> tensor<i32>
  ge.NetOutput(%negated, %lookup)
}
