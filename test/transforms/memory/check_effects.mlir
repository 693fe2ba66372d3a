// RUN: ge-opt --split-input-file --pass check-memory --verify-diagnostics %s
// RUN: ge-opt --split-input-file -p resolve-memory-conflicts,check-memory,elide-copies,check-memory %s

// expected-error@unknown {{found 2 memory conflicts}}
ge.graph "an_output_with_an_inputs_name_is_that_input" {
  %x = ge.Data() -> tensor<2xf32>
  %y = ge.Data() -> tensor<2xf32>
  %i = ge.Data() -> tensor<1xi32>
  %u = ge.Data() -> tensor<1xf32>
  // expected-error@below {{read-only: it writes the caller's input "x"}}
  %registered = ge.Op<ScatterUpdate>(%x, %i, %u) -> tensor<2xf32>
  // expected-error@below {{read-only: it writes the caller's input "y"}}
  %recorded = ge.Op<Vendor>(%u, %y) {_input_name_key = ["state", "x"], _input_name_value = [1, 0], _output_name_key = ["state"], _output_name_value = [0]} -> tensor<2xf32>
}

// -----

// expected-error@unknown {{found 3 memory conflicts}}
ge.graph "the_other_inputs_and_constants_are_read_only_but_for_refdata" {
  %file = ge.Op<FileConstant>() -> tensor<2xf32>
  %held = ge.Op<ConstPlaceHolder>() -> tensor<2xf32>
  %aipp = ge.Op<AippData>() -> tensor<2xf32>
  %cache = ge.Op<RefData>(none) -> tensor<2xf32>
  // expected-error@below {{it writes constant "file"}}
  %a = ge.Neg(%file) -> (tensor<2xf32> {reuse_input = true})
  // expected-error@below {{it writes constant "held"}}
  %b = ge.Neg(%held) -> (tensor<2xf32> {reuse_input = true})
  // expected-error@below {{it writes the caller's input "aipp"}}
  %c = ge.Neg(%aipp) -> (tensor<2xf32> {reuse_input = true})
  %d = ge.Neg(%cache) -> (tensor<2xf32> {reuse_input = true})
}

// -----

// expected-error@unknown {{found 1 memory conflict}}
ge.graph "a_refdata_is_not_in_the_callers_output" {
  %cache = ge.RefData() -> tensor<2xf32>
  %x = ge.Data() -> tensor<2xf32>
  %new = ge.AssignAdd(%cache, %x) -> tensor<2xf32>
  // expected-error@below {{two homes: the caller's input "cache"}}
  ge.NetOutput(%new)
}

// -----

ge.graph "a_marked_output_and_a_handles_assignment_write_the_variable" {
  %v = ge.Variable() -> tensor<2xf32>
  %h = ge.VarHandleOp() -> tensor<2xf32>
  %x = ge.Data() -> tensor<2xf32>
  %sum = ge.Add(%v, %h) -> tensor<2xf32>
  // expected-warning@below {{whether before or after Add "sum" uses it}}
  %n = ge.Neg(%x) -> (tensor<2xf32> {ref_var_src_var_name = "v"})
  // expected-warning@below {{whether before or after Add "sum" uses it}}
  ge.AssignVariableOp(%h, %x)
}

// -----

// expected-error@unknown {{found 2 memory conflicts}}
ge.graph "a_buffer_has_one_set_of_neighbours" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %b = ge.Op<Draw>() -> tensor<2xf32>
  %c = ge.Op<Draw>() -> tensor<2xf32>
  %d = ge.Op<Draw>() -> tensor<2xf32>
  ge.Op<Send2> "first"(%a, %b) {continuous_input = true}
  ge.Op<Send2> "same_row"(%a, %b) {continuous_input = true}
  ge.Op<Send2> "alone"(%a) {continuous_input = true}
  // expected-error@below {{input 0 must lie next to the others, but so must input 0 of Send2 "first"}}
  ge.Op<Send2> "other_row"(%a, %c) {continuous_input = true}
  // expected-error@below {{input 1 must lie next to the others, but so must input 0 of Send2 "twice"}}
  ge.Op<Send2> "twice"(%d, %d) {continuous_input = true}
}

// -----

ge.graph "slices_of_one_buffer_do_not_overlap" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %b = ge.Op<Draw>() -> tensor<2xf32>
  %all = ge.ConcatD(%a, %b) {concat_dim = 0, _output_reuse_input = true, _no_padding_continuous_input = true} -> tensor<4xf32>
  %n = ge.Neg(%all) -> tensor<4xf32>
  %p, %q = ge.Op<SplitD>(%n) {_output_reuse_input = true, _no_padding_continuous_output = true} -> (tensor<2xf32>, tensor<2xf32>)
  %r = ge.Neg(%p) -> (tensor<2xf32> {reuse_input = true})
  %s = ge.Add(%r, %q) -> tensor<2xf32>
}

// -----

// expected-error@unknown {{found 2 memory conflicts}}
ge.graph "a_slice_overlaps_the_whole" {
  %a = ge.Op<Draw>() -> tensor<2xf32>
  %b = ge.Op<Draw>() -> tensor<2xf32>
  %all = ge.ConcatD(%a, %b) {concat_dim = 0, _output_reuse_input = true, _no_padding_continuous_input = true} -> tensor<4xf32>
  // expected-error@below {{it may write over "b" before Log "late" is done with it; one buffer because ConcatD "all" has no task}}
  %n = ge.Neg(%all) -> (tensor<4xf32> {reuse_input = true})
  ge.Op<Log> "late"(%b)
  %c = ge.Op<Draw>() -> tensor<4xf32>
  %p, %q = ge.Op<SplitD>(%c) {_output_reuse_input = true, _no_padding_continuous_output = true} -> (tensor<2xf32>, tensor<2xf32>)
  // expected-error@below {{it may write over "c" before Log "whole" is done with it}}
  %r = ge.Neg(%p) -> (tensor<2xf32> {reuse_input = true})
  ge.Op<Log> "whole"(%c, %r)
}

// -----

// expected-warning@below {{unchecked: it is partitioned for dynamic shapes}}
ge.graph "a_partitioned_graph_is_unchecked" attributes {_dynamic_shape_partitioned = true} {
  %x = ge.Data() -> tensor<2xf32>
  ge.NetOutput(%x)
}
