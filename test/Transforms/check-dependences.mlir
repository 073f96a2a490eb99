// RUN: tornado-opt %s --tornado-check-dependences --split-input-file --verify-diagnostics

func.func @reads_what_an_earlier_iteration_writes(%n: i64, %address: i64) {
  %c2 = arith.constant 2 : i64
  %a = tornado.root %address "a"
  // expected-note @below {{in this parallel loop}}
  tornado.nest (%n) {
  ^bb0(%i: i64):
    // expected-error @below {{iteration 2 reads 'a[2]', which iteration 0 writes}}
    %x = tornado.load %a[%i] : <global>, i8
    %ahead = arith.addi %i, %c2 overflow<nsw> : i64
    // expected-note @below {{write to a second array}}
    tornado.store %x, %a[%ahead] : <global>, i8
  }
  return
}

// -----

func.func @halves_are_apart(%address: i64) {
  %c8 = arith.constant 8 : i64
  %a = tornado.root %address "a"
  tornado.nest (%c8) {
  ^bb0(%i: i64):
    %x = tornado.load %a[%i] : <global>, i8
    %ahead = arith.addi %i, %c8 overflow<nsw> : i64
    tornado.store %x, %a[%ahead] : <global>, i8
  }
  return
}

// -----

func.func @columns_store_different_values(%n: i64, %address: i64) {
  %a = tornado.root %address "a"
  // expected-note @below {{in this parallel loop}}
  tornado.nest (%n, %n) {
  ^bb0(%r: i64, %c: i64):
    %x = arith.trunci %c : i64 to i8
    // expected-error @below {{iteration (0, 1) overwrites 'a[0]', which iteration (0, 0) writes}}
    // expected-note @below {{write to a second array}}
    tornado.store %x, %a[%r] : <global>, i8
  }
  return
}

// -----

func.func @columns_store_one_value(%n: i64, %address: i64) {
  %a = tornado.root %address "a"
  tornado.nest (%n, %n) {
  ^bb0(%r: i64, %c: i64):
    %x = arith.trunci %r : i64 to i8
    tornado.store %x, %a[%r] : <global>, i8
  }
  return
}
