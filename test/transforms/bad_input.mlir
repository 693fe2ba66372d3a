// RUN: ge-opt --split-input-file --pass ge-pipeline --verify-diagnostics %s | filecheck %s
// Nothing is printed, so no graph comes out half rewritten.
// CHECK-NOT: ge.graph

ge.graph "main" {
  ge.While "w"() { // expected-error {{node "w": the While has no body}}
    ge.graph "cond" {}
  }
}

// -----

ge.graph "main" {
  ge.While "w"() { // expected-error {{node "w": the body of a While needs exactly one NetOutput, but has 0}}
    ge.graph "cond" {}
    ge.graph "body" {}
  }
}

// -----

ge.graph "main" {
  ge.While "w"() { // expected-error {{needs exactly one NetOutput, but has 2}}
    ge.graph "cond" {}
    ge.graph "body" {
      ge.NetOutput()
      ge.NetOutput()
    }
  }
}

// -----

ge.graph "main" {
  %x = ge.Data() -> tensor<f32>
  ge.PartitionedCall(%x) {
    ge.graph "body" {
      %a = ge.Data() -> tensor<f32> // expected-error {{node "a" in graph "body": a subgraph's Data needs}}
    }
  }
}

// -----

ge.graph "main" {
  %x = ge.Data() -> tensor<f32>
  ge.PartitionedCall(%x) {
    ge.graph "body" {
      // expected-error@+1 {{node "a" in graph "body": _parent_node_index 1 is out of range}}
      %a = ge.Data() {_parent_node_index = 1} -> tensor<f32>
    }
  }
}

// -----

ge.graph "main" {
  %x = ge.Data() -> tensor<f32>
  %t = ge.TransData(%x) -> tensor<f32> // expected-error {{node "t": TransData needs src_format}}
}
