// RUN: ge-opt --split-input-file --pass aicpu-constant-folding %s | filecheck %s

// CHECK-LABEL: "a_chain_in_any_order_leaves_one_constant"
// CHECK-NEXT:  ge.NetOutput "out"(%c_folded)
// CHECK-NEXT:  %c_folded = ge.Const "c_folded"() {value = dense<[-2, -4]> : tensor<2xi32>}
// CHECK-NEXT:  }
ge.graph "a_chain_in_any_order_leaves_one_constant" {
  ge.NetOutput "out"(%c)
  %c = ge.Add(%b, %b) -> tensor<2xi32>
  %b = ge.FrameworkOp(%a) {original_type = "Neg"} -> tensor<2xi32>
  %a = ge.Constant() {value = dense<[1, 2]> : tensor<2xi32>}
}

// -----

// CHECK-LABEL: "a_value_with_another_reader_stays_and_there_is_no_algebra"
// CHECK-NEXT:  %x = ge.Data
// CHECK-NEXT:  %zero = ge.Const
// CHECK-NEXT:  %b_folded = ge.Const "b_folded"() {value = dense<1>
// CHECK-NEXT:  %c_folded = ge.Const "c_folded"() {value = dense<-1>
// CHECK-NEXT:  %product = ge.Mul "product"(%x, %zero)
// CHECK-NEXT:  ge.NetOutput {{.*}}(%product, %b_folded, %c_folded)
ge.graph "a_value_with_another_reader_stays_and_there_is_no_algebra" {
  %x = ge.Data() -> tensor<i32>
  %zero = ge.Const() {value = dense<0> : tensor<i32>}
  %b = ge.OnesLike(%zero) -> tensor<i32>
  %c = ge.Neg(%b) -> tensor<i32>
  %product = ge.Mul(%x, %zero) -> tensor<i32>
  ge.NetOutput(%product, %b, %c)
}

// -----

// CHECK-LABEL: "the_kernel_gives_the_shape_and_an_unread_output_no_constant"
// CHECK-NEXT:  ge.Const "u_folded_0"() {value = dense<[7, 3]> : tensor<2xi32>, _stream_label = "s"}
// CHECK-NEXT:  ge.NetOutput {{.*}} : (tensor<2xi32> as tensor<?xi32>)
ge.graph "the_kernel_gives_the_shape_and_an_unread_output_no_constant" {
  %a = ge.Const() {value = dense<[7, 3, 7]> : tensor<3xi32>}
  %u, %idx = ge.Unique(%a) {_stream_label = "s"} -> (tensor<?xi32>, tensor<3xi32>)
  ge.NetOutput(%u)
}

// -----

// CHECK-LABEL: "an_edge_may_reshape"
// CHECK-NEXT:  "t_folded"() {value = dense<{{\[}}[1, 3], [2, 4]]>
// CHECK-NEXT:  "n_folded"() {value = dense<-257>
ge.graph "an_edge_may_reshape" {
  %a = ge.Const() {value = dense<[1, 2, 3, 4]> : tensor<4xi32>}
  %b = ge.Const() {value = dense<1> : tensor<4xi8>}
  %t = ge.TransposeD(%a) {perm = [1, 0]} : (tensor<4xi32> as tensor<2x2xi32>) -> tensor<2x2xi32>
  %n = ge.Neg(%b) : (tensor<4xi8> as tensor<2xi16>) -> tensor<2xi16>
  ge.NetOutput(%t, %n)
}

// -----

// CHECK-LABEL: "what_a_node_waited_for_is_passed_on"
// CHECK-NEXT:  %first = ge.NoOp
// CHECK-NEXT:  %second = ge.NoOp
// CHECK-NEXT:  ge.Const "c_folded"() after(%first, %second)
// CHECK-NEXT:  ge.NoOp "after_constant"() after(%first) :
// CHECK-NEXT:  ge.NoOp "after_node"() after(%second, %first) :
ge.graph "what_a_node_waited_for_is_passed_on" {
  %first = ge.NoOp() -> !ge.control
  %second = ge.NoOp() -> !ge.control
  %a, %a_done = ge.Const() after(%first) {value = dense<1> : tensor<i32>} -> (tensor<i32>, !ge.control)
  %b, %b_done = ge.Neg(%a) after(%second) -> (tensor<i32>, !ge.control)
  %c = ge.Neg(%b) -> tensor<i32>
  ge.NoOp "after_constant"() after(%a_done)
  ge.NoOp "after_node"() after(%b_done)
  ge.NetOutput(%c)
}

// -----

// CHECK-LABEL: "a_wait_for_a_node_that_folds_too"
// CHECK-NEXT:  %first = ge.NoOp
// CHECK-NEXT:  ge.Const "b_folded"() after(%first)
// CHECK-NEXT:  ge.NetOutput
ge.graph "a_wait_for_a_node_that_folds_too" {
  %first = ge.NoOp() -> !ge.control
  %a = ge.Const() {value = dense<1> : tensor<i32>}
  %b = ge.Neg(%a) after(%unread_done) -> tensor<i32>
  %unread, %unread_done = ge.Abs(%a) after(%first) -> (tensor<i32>, !ge.control)
  ge.NetOutput(%b)
}

// -----

// CHECK-LABEL: "through_a_constant_enter_but_no_other_and_no_switch"
// CHECK:       %always, %always_done = ge.RefEnter "always"(%a)
// CHECK:       ge.Const "b_folded"() after(%always_done)
// CHECK-NEXT:  ge.Neg "c"(%once)
// CHECK-NEXT:  ge.Neg "d"(%yes
ge.graph "through_a_constant_enter_but_no_other_and_no_switch" {
  %a = ge.Const() {value = dense<1> : tensor<i32>}
  %p = ge.Const() {value = dense<true> : tensor<i1>}
  %always = ge.RefEnter(%a) {is_constant = true} -> tensor<i32>
  %once = ge.Enter(%a) {is_constant = false} -> tensor<i32>
  %yes_not, %yes = ge.Switch "yes"(%a, %p) -> (tensor<i32>, tensor<i32>)
  %b = ge.Neg(%always) -> tensor<i32>
  %c = ge.Neg(%once) -> tensor<i32>
  %d = ge.Neg(%yes) -> tensor<i32>
  ge.NetOutput(%b, %c, %d)
}

// -----

// CHECK-LABEL: "through_the_data_of_nested_subgraphs"
// CHECK:       ge.PartitionedCall "outer"(%b_folded)
// CHECK:       ge.Const "c_folded"() after(%y_done) {value = dense<9>
ge.graph "through_the_data_of_nested_subgraphs" {
  %a = ge.Const() {value = dense<3> : tensor<i32>}
  %b = ge.Neg(%a) -> tensor<i32>
  %outer = ge.PartitionedCall(%b) -> tensor<i32> {
    ge.graph "f" {
      %x = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      %inner = ge.PartitionedCall(%x) -> tensor<i32> {
        ge.graph "g" {
          %y = ge.Data() {_parent_node_index = 0} -> tensor<i32>
          %c = ge.Square(%y) -> tensor<i32>
          ge.NetOutput(%c)
        }
      }
      ge.NetOutput(%inner)
    }
  }
  ge.NetOutput(%outer)
}

// -----

// CHECK-LABEL: "a_loop_keeps_only_what_its_body_passes_through"
// CHECK:       ge.Neg "in_cond"
// CHECK:       ge.Neg "changes"
// CHECK-NEXT:  ge.Const "step_folded"() after(%fixed_done)
ge.graph "a_loop_keeps_only_what_its_body_passes_through" {
  %a = ge.Const() {value = dense<3> : tensor<i32>}
  %w, %w1 = ge.While(%a, %a) -> (tensor<i32>, tensor<i32>) {
    ge.graph "cond" {
      %i = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      %in_cond = ge.Neg(%i) -> tensor<i32>
      ge.NetOutput(%i) : (tensor<i32> {_parent_node_index = 0}) -> ()
    }
    ge.graph "body" {
      %j = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      %fixed = ge.Data() {_parent_node_index = 1} -> tensor<i32>
      %changes = ge.Neg(%j) -> tensor<i32>
      %step = ge.Neg(%fixed) -> tensor<i32>
      %next = ge.Add(%changes, %step) -> tensor<i32>
      ge.NetOutput(%next, %fixed)
    }
  }
  ge.NetOutput(%w)
}

// -----

// CHECK-LABEL: "an_unknown_holder_may_be_a_loop"
// CHECK:       ge.Neg
ge.graph "an_unknown_holder_may_be_a_loop" {
  %a = ge.Const() {value = dense<3> : tensor<i32>}
  %for = ge.Op<For>(%a) -> tensor<i32> {
    ge.graph "body" {
      %x = ge.Data() {_parent_node_index = 0} -> tensor<i32>
      %y = ge.Neg(%x) -> tensor<i32>
      ge.NetOutput(%y)
    }
  }
  ge.NetOutput(%for)
}

// -----

// CHECK-LABEL: "a_constant_that_cannot_be_deleted_stays_and_names_stay_unique"
// CHECK-NEXT:  ge.Const "b_folded"() {{.*}}dense<3>
// CHECK-NEXT:  ge.Const "b_folded_0"() {{.*}}dense<-3>
ge.graph "a_constant_that_cannot_be_deleted_stays_and_names_stay_unique" {
  %b_folded = ge.Const() {_cannot_be_deleted = true, value = dense<3> : tensor<i32>}
  %b = ge.Neg(%b_folded) -> tensor<i32>
  ge.NetOutput(%b)
}

// -----

// CHECK-LABEL: "nodes_that_wait_in_a_circle_still_do"
// CHECK:       ge.Neg "c"(%a) after(%c_done)
ge.graph "nodes_that_wait_in_a_circle_still_do" {
  %a = ge.Const() {value = dense<3> : tensor<i32>}
  %c, %c_done = ge.Neg(%a) after(%c_done) -> (tensor<i32>, !ge.control)
  ge.NetOutput(%c)
}

// -----

// CHECK-LABEL: "an_edge_may_read_the_bytes_as_another_type"
// CHECK:       ge.Const "a_folded"() {value = dense<-1065353216> : tensor<2xi32>}
// CHECK:       ge.Const "b_folded"() {value = dense<[0, -16256, 0, -16256]> : tensor<4xi16>}
ge.graph "an_edge_may_read_the_bytes_as_another_type" {
  %ones = ge.Const() {value = dense<1.0> : tensor<2xf32>}
  %a = ge.Neg(%ones) : (tensor<2xf32> as tensor<2xi32>) -> tensor<2xi32>
  %b = ge.Neg(%ones) : (tensor<2xf32> as tensor<4xi16>) -> tensor<4xi16>
  ge.NetOutput(%a, %b)
}

// -----

// CHECK-LABEL: "an_absent_input_and_an_unread_first_output"
// CHECK-DAG:   ge.Const "product_folded"() {value = dense<4.{{.*}}> : tensor<1x1xf32>}
// CHECK-DAG:   ge.Const "u_folded_1"() {value = dense<[0, 1, 0]>
ge.graph "an_absent_input_and_an_unread_first_output" {
  %two = ge.Const() {value = dense<2.0> : tensor<1x1xf32>}
  %product = ge.MatMul(%two, %two, none) -> tensor<1x1xf32>
  %a = ge.Const() {value = dense<[7, 3, 7]> : tensor<3xi32>}
  %u, %idx = ge.Unique(%a) -> (tensor<?xi32>, tensor<3xi32>)
  ge.NetOutput(%product, %idx)
}

// -----

// CHECK-LABEL: "the_waits_of_all_inputs_add_up_and_reach_no_sibling"
// CHECK-DAG:   ge.Const "sum_folded"() after(%m, %n) {
// CHECK-DAG:   ge.Const "sibling_folded"() after(%m) {
ge.graph "the_waits_of_all_inputs_add_up_and_reach_no_sibling" {
  %m = ge.NoOp() -> !ge.control
  %n = ge.NoOp() -> !ge.control
  %a = ge.Const() after(%m) {value = dense<1> : tensor<i32>}
  %b = ge.Const() after(%n) {value = dense<2> : tensor<i32>}
  %sum = ge.Add(%a, %b) -> tensor<i32>
  %sibling = ge.Neg(%a) -> tensor<i32>
  ge.NetOutput(%sum, %sibling)
}

// -----

// CHECK-LABEL: "a_constant_that_stays_keeps_its_edges_to_itself"
// CHECK:       ge.NoOp "later"() after(%a_done) :
// CHECK:       ge.Add "sum"(%x, %a) :
// CHECK:       ge.Const "b_folded"() after(%n) {
// CHECK:       ge.Const "d_folded"() after(%a_done) {
ge.graph "a_constant_that_stays_keeps_its_edges_to_itself" {
  %x = ge.Data() -> tensor<i32>
  %n = ge.NoOp() -> !ge.control
  %a, %a_done = ge.Const() after(%n) {value = dense<1> : tensor<i32>} -> (tensor<i32>, !ge.control)
  ge.NoOp "later"() after(%a_done)
  %sum = ge.Add(%x, %a) -> tensor<i32>
  %b = ge.Neg(%a) -> tensor<i32>
  %c = ge.Const() {value = dense<2> : tensor<i32>}
  %d = ge.Neg(%c) after(%a_done) -> tensor<i32>
  ge.NetOutput(%sum, %b, %d)
}
