// RUN: tornado-opt %s --normalize --loops --select --tile --kernels | FileCheck %s --implicit-check-not=tornado.atomic

// Trees in local memory, and no atomics, give the same bits on every run.
// CHECK-LABEL: module @total.gpu
// CHECK-LABEL: func.func @total_finish(
// CHECK:         tornado.barrier
// CHECK-LABEL: func.func @total(
// CHECK:         tornado.alloca {{.*}} : <local>
// CHECK:         tornado.barrier
// CHECK-LABEL: module @total.cpu
// CHECK-NOT:     tornado.barrier
func.func @total(%n: i64) -> f32 {
  %sum = tornado.accumulator "sum" [-0.0 : f32] {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tornado.yield %c : f32
  } {kind = "sum"}
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %x = arith.sitofp %i : i64 to f32
    tornado.contribute %sum(%x) : f32
  }
  %total = tornado.result %sum : f32
  return %total : f32
}
