// RUN: tornado-opt %s --tornado-form-nest | FileCheck %s

// CHECK: tornado.nest (%arg0) {
// CHECK:   tornado.print
// CHECK:   scf.for %{{.*}} to %arg1
func.func @f(%rows: i64, %columns: i64, %address: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %a = tornado.root %address "a"
  scf.for %r = %c0 to %rows step %c1 : i64 {
    %start = arith.muli %r, %columns : i64
    tornado.print "row %ld"(%r) : (i64)
    scf.for %c = %c0 to %columns step %c1 : i64 {
      %at = arith.addi %start, %c : i64
      %x = arith.trunci %c : i64 to i8
      tornado.store %x, %a[%at] : <global>, i8
    } {tornado.parallel}
  } {tornado.parallel}
  return
}
