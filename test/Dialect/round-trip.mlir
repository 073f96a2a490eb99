// RUN: tornado-opt %s | tornado-opt | FileCheck %s
// RUN: tornado-opt %s --mlir-print-op-generic | tornado-opt | FileCheck %s

// CHECK-LABEL: @memory
func.func @memory(%address: i64, %offset: i64, %x: i32) {
  // CHECK-NEXT: %[[A:.*]] = tornado.root %arg0 "a" {scratch, size = 4096 : i64}
  %a = tornado.root %address "a" {scratch, size = 4096 : i64}
  // CHECK-NEXT: %[[POINTER:.*]] = tornado.load %[[A]][%arg1] : <global>, i64
  %pointer = tornado.load %a[%offset] : <global>, i64
  // CHECK-NEXT: %[[ROW:.*]] = tornado.row %[[POINTER]]
  %row = tornado.row %pointer
  // CHECK-NEXT: %[[VIEW:.*]] = tornado.displace %[[ROW]][%arg1]
  %view = tornado.displace %row[%offset]
  // CHECK-NEXT: tornado.address %[[VIEW]]
  %where = tornado.address %view
  // CHECK-NEXT: %[[OWN:.*]] = tornado.alloca 64 : <private>
  %own = tornado.alloca 64 : <private>
  // CHECK-NEXT: %[[TILE:.*]] = tornado.alloca 256 : <local>
  %tile = tornado.alloca 256 : <local>
  // CHECK-NEXT: %[[FOUR:.*]] = tornado.load %[[TILE]][%arg1] : <local>, vector<4xf32>
  %four = tornado.load %tile[%offset] : <local>, vector<4xf32>
  // CHECK-NEXT: tornado.store %[[FOUR]], %[[OWN]][%arg1] : <private>, vector<4xf32>
  tornado.store %four, %own[%offset] : <private>, vector<4xf32>
  // CHECK-NEXT: %[[OLD:.*]] = tornado.atomic maxui %arg2, %[[A]][%arg1] : <global>, i32
  %old = tornado.atomic maxui %x, %a[%offset] : <global>, i32
  // CHECK-NEXT: tornado.compare_exchange %[[OLD]], %arg2, %[[A]][%arg1] : <global>, i32
  %seen = tornado.compare_exchange %old, %x, %a[%offset] : <global>, i32
  // CHECK-NEXT: tornado.note 3, %[[A]][%arg1]
  tornado.note 3, %a[%offset]
  return
}

// CHECK-LABEL: @host
func.func @host(%address: i64, %guard: i1) {
  // CHECK-NEXT: %[[N:.*]] = tornado.host_load %arg0 if %arg1 "n" {unchecked} : i32
  %n = tornado.host_load %address if %guard "n" {unchecked} : i32
  // CHECK-NEXT: tornado.require %arg1, "the step is not positive"
  tornado.require %guard, "the step is not positive"
  // CHECK-NEXT: tornado.launch %arg0, %[[N]] : i64, i32 through()
  tornado.launch %address, %n : i64, i32 through()
  // CHECK-NEXT: tornado.host_store %[[N]], %arg0 if %arg1 "n" : i32
  tornado.host_store %n, %address if %guard "n" : i32
  return
}

// CHECK-LABEL: @nest
func.func @nest(%rows: i64, %columns: i64, %x: f32) {
  // CHECK-NEXT: %[[SUM:.*]] = tornado.accumulator "s" [-0.000000e+00 : f32] {
  // CHECK:        tornado.yield %{{.*}} : f32
  // CHECK-NEXT: } {kind = "sum", ordered}
  %sum = tornado.accumulator "s" [-0.0 : f32] {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tornado.yield %c : f32
  } {kind = "sum", ordered}
  // CHECK-NEXT: tornado.nest (%arg0, %arg1) {
  // CHECK-NEXT: ^bb0(%[[R:.*]]: i64, %{{.*}}: i64):
  tornado.nest (%rows, %columns) {
  ^bb0(%r: i64, %c: i64):
    // CHECK-NEXT: %[[U:.*]] = tornado.undefined : f32
    %u = tornado.undefined : f32
    // CHECK-NEXT: %[[Y:.*]] = tornado.libm "pow"(%arg2, %[[U]]) : (f32, f32) -> f32
    %y = tornado.libm "pow"(%x, %u) : (f32, f32) -> f32
    // CHECK-NEXT: tornado.contribute %[[SUM]](%[[Y]]) : f32
    tornado.contribute %sum(%y) : f32
    // CHECK-NEXT: tornado.print "%ld\0A"(%[[R]]) : (i64)
    tornado.print "%ld\0A"(%r) : (i64)
    // CHECK-NEXT: arith.constant 0 : i32
    %status = arith.constant 0 : i32
    // CHECK-NEXT: tornado.trap abort(%{{.*}}) "it failed"
    tornado.trap abort(%status) "it failed"
  }
  // CHECK: tornado.result %[[SUM]] : f32
  %total = tornado.result %sum : f32
  return
}

// CHECK-LABEL: @kernel
func.func @kernel() {
  // CHECK-NEXT: tornado.grid num_groups 2
  %groups = tornado.grid num_groups 2
  // CHECK-NEXT: tornado.scope {
  // CHECK-NEXT:   tornado.leave
  // CHECK-NEXT: }
  tornado.scope {
    tornado.leave
  }
  // CHECK-NEXT: tornado.barrier
  tornado.barrier
  return
}

// CHECK-LABEL: func.func @group
func.func @group(%x: i32, %at: i64) {
  %table = tornado.alloca 64 : <local>
  // CHECK: tornado.atomic add %{{.*}} : <local>, i32
  %before = tornado.atomic add %x, %table[%at] : <local>, i32
  // CHECK: tornado.barrier {global}
  tornado.barrier {global}
  // CHECK: tornado.warp_levels
  %levels = tornado.warp_levels
  // CHECK: tornado.shuffle %{{.*}}, %{{.*}}
  %other = tornado.shuffle %x, %x
  return
}
