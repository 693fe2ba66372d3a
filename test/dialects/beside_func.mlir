// A graph stands in one module with other dialects, and each side's passes leave the
// other alone.
// RUN: ge-opt --pass memcpy-addr-async %s | filecheck %s --check-prefix OURS
// RUN: xdsl-opt -p canonicalize,cse %s | filecheck %s --check-prefix THEIRS
// RUN: not ge-opt -t ge-proto %s 2>&1 | filecheck %s --check-prefix EXPORT

func.func @three() -> i32 {
  %x = arith.constant 1 : i32
  %y = arith.constant 2 : i32
  %sum = arith.addi %x, %y : i32
  func.return %sum : i32
}

ge.graph "main" {
  %x = ge.Data() {index = 0} -> tensor<i32>
  ge.NetOutput(%x)
}

// OURS: arith.addi %x, %y
// OURS: ge.MemcpyAddrAsync

// THEIRS:      arith.constant 3
// THEIRS:      ge.graph "main" {
// THEIRS-NEXT:   %x = ge.Data "x"()
// THEIRS-NEXT:   ge.NetOutput "NetOutput"(%x)

// EXPORT: error: GE's files hold graphs only, but the module has func.func
