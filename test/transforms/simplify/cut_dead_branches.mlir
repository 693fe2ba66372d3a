// RUN: ge-opt --pass cut-dead-branches %s | filecheck %s
// RUN: ge-opt --pass cut-dead-branches --verify-diagnostics %s

!t = tensor<2xf32>
#true = {value = dense<true> : tensor<i1>}

// CHECK-LABEL: "the_dead_side_goes_with_what_waits_for_it"
// CHECK-NEXT:  ge.Data
// CHECK-NEXT:  %[[S:.*]] = ge.Identity "s"(%x)
// CHECK-NEXT:  ge.Abs "live"(%[[S]])
// CHECK-NEXT:  ge.Const {{.*}}dense<1> : tensor<i32>
// CHECK-NEXT:  ge.Identity "m"(%live)
// CHECK-NEXT:  ge.NetOutput
ge.graph "the_dead_side_goes_with_what_waits_for_it" {
  %x = ge.Data() -> !t
  %p = ge.Const() #true -> tensor<i1>
  // expected-remark@+2 {{it always takes output 1: removed 2 dead nodes}}
  // expected-remark@+1 {{became an Identity}}
  %s:2 = ge.Switch(%x, %p) -> (!t, !t)
  %dead, %ran = ge.Neg "dead"(%s#0) -> (!t, !ge.control)
  ge.Op<Print> "print"(%x) after(%ran)
  %live = ge.Abs(%s#1) -> !t
  // expected-remark@+1 {{became an Identity}}
  %m:2 = ge.Merge(%dead, %live) -> (!t, tensor<i32>)
  ge.NetOutput(%m#0, %m#1)
}

// CHECK-LABEL: "a_variable_keeps_its_switch"
// CHECK:       ge.RefSwitch
// CHECK-NEXT:  ge.AssignAdd
// CHECK-NEXT:  ge.NetOutput
ge.graph "a_variable_keeps_its_switch" {
  %x = ge.Data() -> !t
  %v = ge.Variable() -> !t
  %p = ge.Const() #true -> tensor<i1>
  // expected-remark@+2 {{removed 1 dead node}}
  // expected-remark@+1 {{kept although it has no choice: it passes a variable on}}
  %s:2 = ge.RefSwitch(%v, %p) -> (!t, !t)
  %dead = ge.Assign(%s#0, %x) -> !t
  %live = ge.AssignAdd(%s#1, %x) -> !t
  ge.NetOutput(%live)
}

// CHECK-LABEL: "a_dead_output_stays_dead"
// CHECK:       ge.Switch
// CHECK-NEXT:  ge.Neg
ge.graph "a_dead_output_stays_dead" {
  %x = ge.Data() -> !t
  %p = ge.Const() #true -> tensor<i1>
  // expected-remark@+1 {{its dead side stays: it includes "out"}}
  %s:2 = ge.Switch(%x, %p) -> (!t, !t)
  %dead = ge.Neg(%s#0) -> !t
  ge.NetOutput "out"(%dead)
}

// CHECK-LABEL: "a_merge_that_would_renumber_its_inputs"
// CHECK:       ge.Switch "s"
ge.graph "a_merge_that_would_renumber_its_inputs" {
  %x = ge.Data() -> !t
  %q = ge.Data() -> tensor<i1>
  %p = ge.Const() #true -> tensor<i1>
  // expected-remark@+1 {{"m" would number its other inputs differently}}
  %s:2 = ge.Switch(%x, %p) -> (!t, !t)
  %open:2 = ge.Switch(%x, %q) -> (!t, !t)
  %m:2 = ge.Merge(%s#0, %open#0, %open#1) -> (!t, tensor<i32>)
  ge.NetOutput(%m#1)
}
