// RUN: tornado-opt %s --tornado-vectorize | FileCheck %s

// Nothing says how the stores are aligned.
// CHECK:         tornado.load {{.*}} vector<2xi64>
// CHECK-NOT:     tornado.load
// CHECK-COUNT-2: tornado.store {{.*}} <global>, i64
func.func @copy(%n: i64, %at: i64, %inAddress: i64, %outAddress: i64) {
  %c8 = arith.constant 8 : i64
  %true = arith.constant true
  %in = tornado.root %inAddress "in"
  %out = tornado.root %outAddress "out"
  tornado.variant "normal" {
    tornado.stage {
      tornado.schedule "vector" if %true cost %n plan {} {
        tornado.kernel "copy" items(%n) upto %n {
          %next = arith.addi %at, %c8 overflow<nsw> : i64
          %a = tornado.load %in[%at] {tornado.aligned = 16} : <global>, i64
          %b = tornado.load %in[%next] : <global>, i64
          tornado.store %a, %out[%at] : <global>, i64
          tornado.store %b, %out[%next] : <global>, i64
        } {dimensions = array<i32: 0>, groupSize = 32 : i32}
      } {description = "pairs"}
    }
  }
  return
}
