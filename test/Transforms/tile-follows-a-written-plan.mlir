// RUN: tornado-opt %s --tile | FileCheck %s --check-prefix=TILE
// RUN: tornado-opt %s --tile --kernels | FileCheck %s --check-prefix=KERNEL

// No selection makes this plan: a group of 8 x 4 threads takes 16 x 4 points.
// TILE: tornado.kernel "fill_mine"
// TILE:   tornado.tiles groups
// TILE:     tornado.forall {{.*}} layout {threads = [8, 4], tile = [16, 4]}
// TILE:       tornado.store
// TILE: groupSize = 32

// KERNEL:     module @fill.gpu
// KERNEL:       func.func @fill_mine(
// KERNEL:         tornado.grid local_id 0
// KERNEL-NOT:     tornado.forall
// KERNEL:         tornado.store
// KERNEL:     tornado.dispatch "fill_mine" {{.*}} groupSize = 32
func.func @fill(%n: i64, %m: i64, %address: i64, %x: i8) {
  %true = arith.constant true
  %a = tornado.root %address "a"
  // The source's nest, which only the stub reads from here on.
  tornado.nest (%n, %m) {
  ^bb0(%i: i64, %j: i64):
    %row = arith.muli %i, %m overflow<nsw> : i64
    %at = arith.addi %row, %j overflow<nsw> : i64
    tornado.store %x, %a[%at] : <global>, i8
  }
  tornado.variant "normal" {
    tornado.stage {
      tornado.schedule "mine" if %true cost %n plan {axes = [1, 0], owner = 2,
          groupSize = 32, tile = [16, 4], threads = [8, 4]} {
        tornado.nest (%n, %m) {
        ^bb0(%i: i64, %j: i64):
          %row = arith.muli %i, %m overflow<nsw> : i64
          %at = arith.addi %row, %j overflow<nsw> : i64
          tornado.store %x, %a[%at] : <global>, i8
        } {tornado.origin = array<i32: 0, 1>}
      } {description = "small tiles"}
    }
  }
  return
}
