// RUN: tornado-opt %s --split-input-file --verify-diagnostics

func.func @load_of_odd_width(%a: !tornado.buffer<global>, %at: i64) {
  // expected-error @below {{cannot access a value of type 'i24'}}
  %x = tornado.load %a[%at] : <global>, i24
  return
}

// -----

func.func @store_of_wide_value(%a: !tornado.buffer<global>, %at: i64, %x: i128) {
  // expected-error @below {{cannot access a value of type 'i128'}}
  tornado.store %x, %a[%at] : <global>, i128
  return
}

// -----

func.func @global_alloca() {
  // expected-error @below {{cannot allocate global memory}}
  %a = tornado.alloca 4 : <global>
  return
}

// -----

func.func @atomic_product(%a: !tornado.buffer<global>, %at: i64, %x: i32) {
  // expected-error @below {{has an operator that no device does natively}}
  %old = tornado.atomic mul %x, %a[%at] : <global>, i32
  return
}

// -----

func.func @nest_without_counts() {
  // expected-error @below {{needs one i64 counter for each of its counts}}
  tornado.nest () {
    tornado.barrier
  }
  return
}

// -----

func.func @nest_with_too_few_counters(%n: i64) {
  // expected-error @below {{needs one i64 counter for each of its counts}}
  tornado.nest (%n, %n) {
  ^bb0(%i: i64):
  }
  return
}

// -----

func.func @identity_is_text() {
  // expected-error @below {{needs numbers as its identity}}
  %sum = tornado.accumulator "s" ["zero"] {
  ^bb0(%a: i32, %b: i32):
    tornado.yield %a : i32
  } {kind = "sum"}
  return
}

// -----

func.func @combiner_takes_other_types() {
  // expected-error @below {{must combine two states}}
  %sum = tornado.accumulator "s" [0 : i32] {
  ^bb0(%a: i32, %b: f32):
    tornado.yield %a : i32
  } {kind = "sum"}
  return
}

// -----

func.func @combiner_yields_other_types() {
  // expected-error @below {{must combine two states}}
  %sum = tornado.accumulator "s" [0 : i32] {
  ^bb0(%a: i32, %b: i32):
    tornado.yield %a, %b : i32, i32
  } {kind = "sum"}
  return
}

// -----

func.func @contribution_of_other_type(%x: f32) {
  %sum = tornado.accumulator "s" [0 : i32] {
  ^bb0(%a: i32, %b: i32):
    tornado.yield %a : i32
  } {kind = "sum"}
  // expected-error @below {{does not match its accumulator's state}}
  tornado.contribute %sum(%x) : f32
  return
}

// -----

func.func @result_of_other_type() {
  %sum = tornado.accumulator "s" [0 : i32] {
  ^bb0(%a: i32, %b: i32):
    tornado.yield %a : i32
  } {kind = "sum"}
  // expected-error @below {{does not match its accumulator's state}}
  %x = tornado.result %sum : f32
  return
}

// -----

func.func @result_of_unknown_accumulator(%sum: !tornado.accumulator) {
  // expected-error @below {{does not match its accumulator's state}}
  %x = tornado.result %sum : i32
  return
}

// -----

func.func @unknown_maths_function(%x: f32) {
  // expected-error @below {{names no maths function}}
  %y = tornado.libm "frobnicate"(%x) : (f32) -> f32
  return
}

// -----

func.func @too_few_maths_arguments(%x: f32) {
  // expected-error @below {{with that many parameters}}
  %y = tornado.libm "pow"(%x) : (f32) -> f32
  return
}

// -----

func.func @leave_outside_scope() {
  // expected-error @below {{must be inside a scope}}
  tornado.leave
  return
}

// -----

func.func @fourth_axis() {
  // expected-error @below {{whose maximum value is 2}}
  %x = tornado.grid local_id 3
  return
}
