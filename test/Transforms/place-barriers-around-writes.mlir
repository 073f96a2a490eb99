// RUN: tornado-opt %s --tornado-place-barriers | FileCheck %s

// The first keeps this tile's writes from the reads of the tile before.
// CHECK:      tornado.tiles groups
// CHECK:        tornado.barrier
// CHECK-NEXT:   tornado.forall
// CHECK:          tornado.store {{.*}} <local>
// CHECK:        tornado.barrier
// CHECK-NEXT:   tornado.forall
// CHECK-NOT:  tornado.barrier
func.func @share(%n: i64, %out: !tornado.buffer<global>, %value: i8) {
  %c0 = arith.constant 0 : i64
  tornado.kernel "share" items(%n) upto %n {
    %box = tornado.alloca 32 : <local>
    tornado.tiles groups (%n) {
    ^bb0(%tile: i64):
      tornado.forall unrolled () layout {tile = [32, 1], threads = [32, 1]} {
      ^bb0(%x: i32, %y: i32, %element: i32):
        %at = arith.extsi %x : i32 to i64
        tornado.store %value, %box[%at] : <local>, i8
      }
      tornado.forall unrolled () layout {tile = [32, 1], threads = [32, 1]} {
      ^bb0(%x: i32, %y: i32, %element: i32):
        %at = arith.extsi %x : i32 to i64
        %first = tornado.load %box[%c0] : <local>, i8
        tornado.store %first, %out[%at] : <global>, i8
      }
    }
  } {dimensions = array<i32: 0>, groupSize = 32 : i32}
  return
}
