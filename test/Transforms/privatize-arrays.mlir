// RUN: tornado-opt %s --tornado-privatize-arrays | FileCheck %s

// CHECK-LABEL: @written_first
// CHECK:       scf.for %[[I:.*]] = {{.*}}
// CHECK:         %[[COPY:.*]] = tornado.alloca 16 : <private>
// CHECK:         tornado.store %[[I]], %[[COPY]]
// CHECK:         tornado.load %[[COPY]]
// CHECK:       } {tornado.parallel}
func.func @written_first(%n: i64, %address: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %t = tornado.root %address "t" {scratch, size = 16 : i64}
  scf.for %i = %c0 to %n step %c1 : i64 {
    tornado.store %i, %t[%c0] : <global>, i64
    %x = tornado.load %t[%c0] : <global>, i64
    tornado.print "%ld"(%x) : (i64)
  } {tornado.parallel}
  return
}

// CHECK-LABEL: @read_first
// CHECK-NOT:   tornado.alloca
func.func @read_first(%n: i64, %address: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %t = tornado.root %address "t" {scratch, size = 16 : i64}
  scf.for %i = %c0 to %n step %c1 : i64 {
    %x = tornado.load %t[%c0] : <global>, i64
    tornado.store %i, %t[%c0] : <global>, i64
    tornado.print "%ld"(%x) : (i64)
  } {tornado.parallel}
  return
}
