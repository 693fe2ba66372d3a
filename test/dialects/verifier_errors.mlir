// RUN: ge-opt --split-input-file --verify-diagnostics %s

// Signatures
ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{node "y": Relu takes 1 input (x), but has 2}}
  %y = ge.Relu(%x, %x) -> tensor<2xf32>
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{Add needs input 0 (x1)}}
  %y = ge.Add(none, %x) -> tensor<2xf32>
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{Merge gives 1 to 2 outputs (y, ?value_index), but has 0}}
  ge.Merge(%x)
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{NoOp takes no inputs, but has 1}}
  ge.NoOp(%x)
}

// -----

ge.graph "g" {
  // expected-error @+1 {{If takes at least 1 input (cond, *input), but has 0}}
  ge.If()
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{a copy has an output for each input, but this has 2 inputs and 1 output}}
  %y = ge.Identity(%x, %x) -> tensor<2xf32>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{only an input can be read `as` another type}}
  %x = ge.Data() -> (tensor<2xf32> as tensor<1x2xf32>)
}

// -----

// The control result comes last.
ge.graph "g" {
  // expected-error @+1 {{expected a tensor type, but found !ge.control}}
  %done, %y = ge.Op<Vendor>() -> (!ge.control, tensor<f32>)
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a port is out of range: the node has 0 outputs}}
  %done = ge.NoOp() -> (!ge.control {size = 8})
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a node needs a type}}
  ge.Op<""> "n"()
}

// -----

// Attributes of known types
ge.graph "g" {
  // expected-error @+1 {{its value must be a tensor}}
  %c = ge.Const() {value = 3} -> tensor<i32>
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the weights have 3 bytes, but 2xi32 needs 8}}
  %c = ge.Const() {value = #ge.tensor<"0x010203" : tensor<2xi32>>}
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{dst_type must be an element type}}
  %y = ge.Cast(%x) {dst_type = "f16"} -> tensor<2xf16>
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{TransData needs dst_format}}
  %y = ge.TransData(%x) {src_format = "NCHW"} -> tensor<2xf32>
}

// -----

// Names
ge.graph "g" {
  ge.NoOp "n"()
  // expected-error @+1 {{node "n": another node of this graph has the same name}}
  ge.NoOp "n"()
}

// -----

ge.graph "g" {
  ge.PartitionedCall() {
    // expected-error @+1 {{graph "g": another graph has the same name}}
    ge.graph "g" {}
  }
}

// -----

ge.graph "g" {
  ge.PartitionedCall() {
    // expected-error @+1 {{a subgraph that is not empty needs a name}}
    ge.graph "" { ge.NoOp() }
  }
}

// -----

// Subgraphs
ge.graph "g" {
  ge.PartitionedCall() {
    // expected-error @+1 {{only a root graph has a model}}
    ge.graph "body" model {version = 1} {}
  }
}

// -----

ge.graph "g" {
  // expected-error @+1 {{NoOp cannot hold subgraphs}}
  ge.NoOp() { ge.graph "body" {} }
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  %r = ge.PartitionedCall(%x) -> tensor<2xf32> {
    ge.graph "body" {
      // expected-error @+1 {{node "a" in graph "body": a subgraph's Data needs the integer _parent_node_index}}
      %a = ge.Data() -> tensor<2xf32>
    }
  }
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  %r = ge.PartitionedCall(%x) -> tensor<2xf32> {
    ge.graph "body" {
      // expected-error @+1 {{_parent_node_index 1 is out of range: node "r" has 1 input}}
      %a = ge.Data() {_parent_node_index = 1} -> tensor<2xf32>
    }
  }
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  %r = ge.PartitionedCall(%x) -> tensor<2xf32> {
    ge.graph "body" {
      // expected-error @+1 {{_parent_node_index -1 is out of range}}
      %a = ge.Data() {_parent_node_index = -1} -> tensor<2xf32>
    }
  }
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  %r = ge.PartitionedCall(%x) -> tensor<2xf32> {
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      // expected-error @+1 {{_parent_node_index 1 of input 1 is out of range: node "r" has 1 output}}
      ge.NetOutput(%a, %a)
    }
  }
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  %r = ge.PartitionedCall(%x) -> tensor<2xf32> {
    ge.graph "body" {
      %a = ge.Data() {_parent_node_index = 0} -> tensor<2xf32>
      // expected-error @+1 {{_parent_node_index of input 0 is no integer}}
      ge.NetOutput(%a) : (tensor<2xf32> {_parent_node_index = "0"}) -> ()
    }
  }
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  // expected-error @+1 {{an If has 2 branches, not 3}}
  ge.If(%x) { ge.graph "a" {} ge.graph "b" {} ge.graph "c" {} }
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the While has no body}}
  ge.While() { ge.graph "cond" {} }
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a While has 2 subgraphs, not 3}}
  ge.While() { ge.graph "a" {} ge.graph "b" {} ge.graph "c" {} }
}

// -----

ge.graph "g" {
  // expected-error @+1 {{the body of a While needs exactly one NetOutput, but has 0}}
  ge.While() { ge.graph "cond" {} ge.graph "body" {} }
}

// -----

// What only the generic form can say
ge.graph "g" {
  // expected-error @+1 {{a node needs a name}}
  "ge.NoOp"() : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{unexpected property "colour"}}
  "ge.NoOp"() <{name = "n", colour = "red"}> : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{unexpected property "name"}}
  "ge.NoOp"() <{name = 1}> : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{ge.Op, and no other op, has the property `type`}}
  "ge.NoOp"() <{name = "n", type = "Send"}> : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a port is out of range: the node has 1 input}}
  "ge.NoOp"() <{name = "n", absent = #ge.absent<3>}> : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{details of an absent input need `as` and a type}}
  "ge.NoOp"() <{name = "n", absent = #ge.absent<0>, inputs = #ge.ports<0 {size = 8}>}> : () -> ()
}

// -----

ge.graph "g" {
  // expected-error @+1 {{a ranked tensor has its encoding in its type}}
  %x = "ge.Data"() <{name = "x", outputs = #ge.ports<0 {encoding = #ge.layout<NCHW>}>}> : () -> tensor<f32>
}

// -----

ge.graph "g" {
  %x = ge.Data() -> tensor<2xf32>
  %done = ge.NoOp() -> !ge.control
  // expected-error @+1 {{control inputs must follow all data inputs}}
  "ge.NetOutput"(%done, %x) <{name = "n"}> : (!ge.control, tensor<2xf32>) -> ()
}

// -----

// expected-error @+1 {{a graph needs a name}}
"ge.graph"() ({}) : () -> ()

// -----

// expected-error @+1 {{unexpected property "colour"}}
"ge.graph"() <{name = "g", colour = "red"}> ({}) : () -> ()

// -----

// expected-error @+1 {{a node must stand in a ge.graph}}
ge.NoOp "n"()

// -----

// An op of another dialect is placed too.
func.func @f() -> i32 {
  // expected-error @+1 {{func.return: Expected arguments to have the same types}}
  func.return
}
