// RUN: tornado-opt %s --normalize --loops --select --tile --kernels | FileCheck %s

// CHECK-LABEL: module @histogram.gpu
// CHECK:         tornado.atomic add
// CHECK-LABEL: module @histogram.cpu
// CHECK:         tornado.atomic add
func.func @histogram(%n: i64, %keysAddress: i64, %binsAddress: i64) {
  %keys = tornado.root %keysAddress "keys"
  %bins = tornado.root %binsAddress "bins"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %c1 = arith.constant 1 : i32
    %c4 = arith.constant 4 : i64
    %key = tornado.load %keys[%i] : <global>, i8
    %bin = arith.extui %key : i8 to i64
    %at = arith.muli %bin, %c4 overflow<nsw> : i64
    %old = tornado.load %bins[%at] : <global>, i32
    %new = arith.addi %old, %c1 : i32
    tornado.store %new, %bins[%at] : <global>, i32
  }
  return
}
