// RUN: tornado-opt %s | tornado-opt | FileCheck %s
// RUN: tornado-opt %s --mlir-print-op-generic | tornado-opt | FileCheck %s

// CHECK-LABEL: func.func @variants
func.func @variants(%n: i64, %holds: i1) {
  // CHECK: tornado.temporary %{{.*}} "sums"
  %sums = tornado.temporary %n "sums"
  // CHECK: tornado.query count 1
  %count = tornado.query count 1
  // CHECK: tornado.query span_bytes 0 of %
  %bytes = tornado.query span_bytes 0 of %sums
  // CHECK: tornado.service log : !tornado.buffer<global>
  %log = tornado.service log : !tornado.buffer<global>
  // CHECK: tornado.variant "normal" {
  tornado.variant "normal" {
    // CHECK: tornado.assume %{{.*}}, "it holds"
    tornado.assume %holds, "it holds"
    // CHECK: tornado.stage {
    tornado.stage {
      // CHECK: tornado.schedule "plain" if %{{.*}} cost %{{.*}} factors(%{{.*}}) plan {axes = [0]} {
      tornado.schedule "plain" if %holds cost %n factors(%count) plan {axes = [0]} {
        // CHECK: tornado.dispatch "k" items(%{{.*}}) upto %{{.*}}(%{{.*}} : i64) {dimensions = array<i32: 0>, flags = 1 : i32, groupSize = 64 : i32}
        tornado.dispatch "k" items(%n) upto %n (%n : i64)
            {dimensions = array<i32: 0>, flags = 1 : i32, groupSize = 64 : i32}
      // CHECK: } {description = "in words", takesGrid}
      } {description = "in words", takesGrid}
    }
  // CHECK: } {cpu}
  } {cpu}
  return
}

// CHECK-LABEL: func.func @tile_form
func.func @tile_form(%n: i64, %k: i32, %partials: !tornado.buffer<global>) {
  // CHECK: tornado.kernel "k" items(%{{.*}}, %{{.*}}) upto %{{.*}} {
  tornado.kernel "k" items(%n, %n) upto %n {
    %sum = tornado.alloca 4 : <private>
    // CHECK: tornado.tiles chunks (%{{.*}}) by %{{.*}} {
    tornado.tiles chunks (%n) by %n {
    ^bb0(%tile: i64):
      // CHECK: tornado.forall interleaved (%{{.*}}, %{{.*}}) layout {tile = [4, 2]} {
      tornado.forall interleaved (%k, %k) layout {tile = [4, 2]} {
      ^bb0(%x: i32, %y: i32, %element: i32):
        // CHECK: tornado.edge %{{.*}}, %{{.*}} : i32
        %steps = tornado.edge %k, %x : i32
        // CHECK: tornado.site 2 in %
        tornado.site 2 in %tile
      }
    }
    // CHECK: tornado.butterfly %{{.*}} to %{{.*}}(%{{.*}} : !tornado.buffer<private>) {
    tornado.butterfly %k to %k (%sum : !tornado.buffer<private>) {
    ^bb0(%other: f32, %isLower: i1):
    }
    // CHECK: tornado.publish %
    tornado.publish %partials
  // CHECK: } {dimensions = array<i32: 1, 0>, fixed, groupSize = 64 : i32}
  } {dimensions = array<i32: 1, 0>, fixed, groupSize = 64 : i32}
  return
}
