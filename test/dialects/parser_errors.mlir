// RUN: ge-opt --split-input-file --verify-diagnostics %s

// expected-error @+1 {{expected the graph's name in quotes}}
ge.graph {}

// -----

// expected-error @+1 {{this is a --brief view}}
ge.graph "g" brief {}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected a node, or '}' to end the graph}}
  42
}

// -----

ge.graph "g" {
  // expected-error @+1 {{only ge nodes can stand in a graph, not "arith.constant"}}
  %c = arith.constant 1 : i32
}

// -----

ge.graph "g" {
  // expected-error @+1 {{only ge nodes can stand in a graph, not "ge.graph"}}
  ge.graph "inner" {}
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{unknown op "ge.Rleu" (any type can be written as ge.Op<Rleu>); did you mean "Relu"}}
  %y = ge.Rleu(%x) -> tensor<2xf32>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected an op type}}
  ge.Op<>()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected a ge.graph or '}' in a node's region}}
  ge.PartitionedCall() -> () { ge.NoOp() }
}

// -----

ge.graph "g" {
  %input = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{%inptu is not defined in this graph; did you mean "%input"?}}
  ge.NetOutput(%inptu)
}

// -----

// A subgraph does not see its parent's values.
ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  ge.PartitionedCall(%x) {
    ge.graph "body" {
      // expected-error @+1 {{%x is not defined in this graph}}
      ge.NetOutput(%x)
    }
  }
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{%x is already defined in this graph}}
  %x = ge.Data() -> tensor<2xf32>
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{%x has no #1: it names 1 result}}
  ge.NetOutput(%x#1)
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the node has 1 result, but the line names 2}}
  %x, %y = ge.Data() -> tensor<2xf32>
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{%x is data, but after(...) takes a node's !ge.control result}}
  ge.NoOp() after(%x)
}

// -----

ge.graph "g" {
  %done = ge.NoOp() -> !ge.control
  // expected-error @+1 {{%done is a control result, and belongs in after(...)}}
  ge.NetOutput(%done)
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{%x has type tensor<2xf32>, but is used as tensor<3xf32>}}
  ge.NetOutput(%x) : (tensor<3xf32>) -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{or a %value as an input}}
  ge.NetOutput(x)
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{the node has 1 input, but 0 input types}}
  ge.NetOutput(%x) : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{an absent input is `none`, and so is its type}}
  ge.NetOutput(none) : (tensor<2xf32>) -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{details of an absent input need `as` and a type}}
  ge.NetOutput(none) : (none {size = 8}) -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a name must be UTF-8 text}}
  ge.NoOp "\FF"()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the string does not end on its line}}
  ge.NoOp "a string that would take xDSL hours to give up on()
}

// -----

// Types
ge.graph "g" {
  // expected-error @+1 {{expected a tensor type, but found f32}}
  %x = ge.Data() -> f32
}

// -----

ge.graph "g" {
  // expected-error @+1 {{write ? for GE's -1}}
  %x = ge.Data() -> tensor<2x-1xf32>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{an output's details inside parentheses}}
  %x = ge.Data() -> tensor<2xf32> {size = 8}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{GE has no element type i7}}
  %x = ge.Data() -> tensor<2xi7>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{unknown element type "strin"; did you mean "string"}}
  %x = ge.Data() -> tensor<!ge.dtype<strin>>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a dimension is over the limit}}
  %x = ge.Data() -> tensor<9223372036854775808xf32>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected a #ge.layout encoding}}
  %x = ge.Data() -> tensor<2xf32, "NCHW">
}

// -----

ge.graph "g" {
  // expected-error @+1 {{unknown format "NCWH"; did you mean}}
  %x = ge.Data() -> tensor<2xf32, #ge.layout<NCWH>>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a format needs a name}}
  %x = ge.Data() -> tensor<2xf32, #ge.layout<"">>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a sub-format runs from 0 to 65535}}
  %x = ge.Data() -> tensor<2xf32, #ge.layout<FRACTAL_Z:65536>>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{c0 is a power of two up to 16384}}
  %x = ge.Data() -> tensor<2xf32, #ge.layout<NC1HWC0(c0 = 12)>>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{GE can store c0 only for a format that has a number}}
  %x = ge.Data() -> tensor<2xf32, #ge.layout<"NEW"(c0 = 16)>>
}

// -----

// Details and fields
ge.graph "g" {
  // expected-error @+1 {{size must be an integer}}
  %x = ge.Data() -> (tensor<2xf32> {size = "8"})
}

// -----

ge.graph "g" {
  // expected-error @+1 {{origin_shape must be written in the type's #ge.layout<...>}}
  %x = ge.Data() -> (tensor<2xf32> {origin_shape = [2]})
}

// -----

ge.graph "g" {
  // expected-error @+1 {{unset must be a list of some of "layout"}}
  %x = ge.Data() -> (tensor<2xf32> {unset = ["shape"]})
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a ranked tensor has its encoding in its type}}
  %x = ge.Data() -> (tensor<2xf32> {encoding = #ge.layout<NCHW>})
}

// -----

ge.graph "g" {
  // expected-error @+1 {{encoding must be #ge.layout<...>}}
  %x = ge.Data() -> (tensor<*xf32> {encoding = "NCHW"})
}

// -----

ge.graph "g" {
  // expected-error @+1 {{unknown field "streamid"; did you mean "stream_id"?}}
  ge.NoOp() fields {streamid = 1}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{output_i must be a list of integers}}
  ge.NoOp() fields {output_i = 512}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{listed_inputs must be a count}}
  "ge.NoOp"() <{name = "n", fields = {listed_inputs = -1}}> : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected an attribute dictionary}}
  ge.NoOp() fields -> ()
}

// -----

// expected-error @+1 {{output must be a list of strings}}
ge.graph "g" fields {output = "y:0"} {}

// -----

// expected-error @+1 {{unknown field "x"; choose from name, version}}
ge.graph "g" model {x = 1} {}

// -----

// expected-error @+1 {{version must be a count}}
"ge.graph"() <{name = "g", model = {version = -1}}> ({}) : () -> ()

// -----

ge.graph "g" {
  // expected-error @+1 {{ge.Op needs the string property `type`}}
  "ge.Op"() <{name = "", type = 1}> : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a port is listed twice}}
  "ge.NoOp"() <{name = "n", inputs = #ge.ports<0, 0>}> : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected ports that each have `as` or details}}
  "ge.NoOp"() <{name = "n", inputs = #ge.ports<>}> : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected ports in rising order}}
  "ge.NoOp"() <{name = "n", absent = #ge.absent<1, 0>}> : () -> ()
}

// -----

// Attributes
ge.graph "g" {
  // expected-error @+1 {{attribute "a" is given twice}}
  ge.NoOp() {a = 1, a = 2}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected ',' or '}' after an attribute}}
  ge.NoOp() {a = 1 b = 2}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a float needs a point before its exponent}}
  ge.NoOp() {a = [1e-5]}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a float needs a point before its exponent}}
  ge.NoOp() {a = dense<1e5> : tensor<f32>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a hex float is a bit pattern, and has no sign}}
  ge.NoOp() {a = -0x1 : f32}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected an attribute's name}}
  ge.NoOp() {a = 1, 2}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the number is too large for its type}}
  ge.NoOp() {a = 9223372036854775808}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the number is too large for its type}}
  ge.NoOp() {a = 200 : i8}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the number is too large for its type}}
  ge.NoOp() {a = -1.0e999}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the number is too large for its type}}
  ge.NoOp() {a = 1.0e39 : f32}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{1e+39 is too large: GE's floats have 32 bits}}
  ge.NoOp() {a = 1.0e39}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the number does not fit in 64 bits}}
  ge.NoOp() {a = #ge.dt<9223372036854775808>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected "0x" and then two hex digits for each byte}}
  ge.NoOp() {a = #ge.bytes<"0x1">}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected "0x..."}}
  ge.NoOp() {a = #ge.bytes<1>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected a name in quotes}}
  ge.NoOp() {a = #ge.func<{}>}
}

// -----

// Weights
ge.graph "g" {
  // expected-error @+1 {{the weights have shape [3], but their type has [2]}}
  ge.NoOp() {a = dense<[1, 2, 3]> : tensor<2xi32>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the weights have shape [0], but their type has [2]}}
  ge.NoOp() {a = dense<> : tensor<2xi32>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the weights have 3 bytes, but 2xi32 needs 8}}
  ge.NoOp() {a = dense<"0x010203"> : tensor<2xi32>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the rows of this list differ in shape}}
  ge.NoOp() {a = dense<[[1], [2, 3]]> : tensor<2x2xi32>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a dense literal needs a static shape}}
  ge.NoOp() {a = dense<1> : tensor<?xi32>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{i4 has no dense literal}}
  ge.NoOp() {a = dense<1> : tensor<2xi4>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{and a type after the dense literal}}
  ge.NoOp() {a = dense<1>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{expected a number}}
  ge.NoOp() {a = dense<x> : tensor<i32>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{this is no value of type i8}}
  ge.NoOp() {a = dense<128> : tensor<i8>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{this is no value of type i32}}
  ge.NoOp() {a = dense<1.5> : tensor<i32>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{this is no value of type f16}}
  ge.NoOp() {a = dense<65536.0> : tensor<f16>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{this is no value of type f16}}
  ge.NoOp() {a = dense<0x7F800000> : tensor<f16>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{this is no value of type f32}}
  ge.NoOp() {a = dense<-0x7F800000> : tensor<f32>}
}

// -----

ge.graph "g" {
  // expected-error @+1 {{an element of complex<f32> is (real, imaginary)}}
  ge.NoOp() {a = dense<1.0> : tensor<complex<f32>>}
}

// -----

// Aliases
#one = 1
ge.graph "g" {
  // expected-error @+1 {{expected an attribute dictionary}}
  ge.NoOp() #one
}

// -----

#a = [1]
// expected-error @+1 {{an alias that a graph uses cannot use another}}
#b = [#a, #a]
ge.graph "g" attributes {k = #b} {}

// -----

// expected-error @+1 {{this is no value of type i8}}
#w = dense<255> : tensor<i8>
ge.graph "g" attributes {k = #w} {}

// -----

#a = 1
// expected-error @+1 {{re-declaration of alias '#a'}}
#a = 2
ge.graph "g" {}
