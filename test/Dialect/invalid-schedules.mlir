// RUN: tornado-opt %s --split-input-file --verify-diagnostics

func.func @unknown_field(%n: i64, %true: i1) {
  tornado.variant "normal" {
    tornado.stage {
      // expected-error @below {{has a plan with an unknown or malformed field}}
      tornado.schedule "s" if %true cost %n plan {axes = [0, 1], speed = 9} {
        tornado.nest (%n, %n) {
        ^bb0(%i: i64, %j: i64):
        }
      } {description = ""}
    }
  }
  return
}

// -----

func.func @list_for_a_number(%n: i64, %true: i1) {
  tornado.variant "normal" {
    tornado.stage {
      // expected-error @below {{has a plan with an unknown or malformed field}}
      tornado.schedule "s" if %true cost %n plan {axes = [0, 1], depth = [8]} {
        tornado.nest (%n, %n) {
        ^bb0(%i: i64, %j: i64):
        }
      } {description = ""}
    }
  }
  return
}

// -----

func.func @tile_with_three_sides(%n: i64, %true: i1) {
  tornado.variant "normal" {
    tornado.stage {
      // expected-error @below {{has a plan with an unknown or malformed field}}
      tornado.schedule "s" if %true cost %n plan {axes = [0, 1], tile = [1, 1, 1]} {
        tornado.nest (%n, %n) {
        ^bb0(%i: i64, %j: i64):
        }
      } {description = ""}
    }
  }
  return
}

// -----

func.func @axis_named_twice(%n: i64, %true: i1) {
  tornado.variant "normal" {
    tornado.stage {
      // expected-error @below {{must name each dimension of its nest as one axis}}
      tornado.schedule "s" if %true cost %n plan {axes = [1, 1]} {
        tornado.nest (%n, %n) {
        ^bb0(%i: i64, %j: i64):
        }
      } {description = ""}
    }
  }
  return
}

// -----

func.func @axis_left_out(%n: i64, %true: i1) {
  tornado.variant "normal" {
    tornado.stage {
      // expected-error @below {{must name each dimension of its nest as one axis}}
      tornado.schedule "s" if %true cost %n plan {axes = [0]} {
        tornado.nest (%n, %n) {
        ^bb0(%i: i64, %j: i64):
        }
      } {description = ""}
    }
  }
  return
}

// -----

func.func @threads_without_a_group(%n: i64, %true: i1) {
  tornado.variant "normal" {
    tornado.stage {
      // expected-error @below {{must give a tile to one thread or to a whole group}}
      tornado.schedule "s" if %true cost %n plan {axes = [0, 1], groupSize = 4, tile = [4, 1], threads = [4, 1]} {
        tornado.nest (%n, %n) {
        ^bb0(%i: i64, %j: i64):
        }
      } {description = ""}
    }
  }
  return
}

// -----

func.func @part_of_a_group(%n: i64, %true: i1) {
  tornado.variant "normal" {
    tornado.stage {
      // expected-error @below {{must give a tile to one thread or to a whole group}}
      tornado.schedule "s" if %true cost %n plan {axes = [0, 1], owner = 2, groupSize = 8, tile = [4, 1], threads = [4, 1]} {
        tornado.nest (%n, %n) {
        ^bb0(%i: i64, %j: i64):
        }
      } {description = ""}
    }
  }
  return
}

// -----

func.func @plan_with_half_a_vector(%n: i64, %true: i1) {
  tornado.variant "normal" {
    tornado.stage {
      // expected-error @below {{must give each thread whole vectors}}
      tornado.schedule "s" if %true cost %n plan {axes = [0, 1], tile = [6, 1], vector = [4, 1]} {
        tornado.nest (%n, %n) {
        ^bb0(%i: i64, %j: i64):
        }
      } {description = ""}
    }
  }
  return
}

// -----

func.func @layout_with_a_plans_field() {
  // expected-error @below {{needs a layout and three arguments}}
  tornado.forall looped () layout {depth = 8} {
  ^bb0(%x: i32, %y: i32, %element: i32):
  }
  return
}

// -----

func.func @two_arguments() {
  // expected-error @below {{needs a layout and three arguments}}
  tornado.forall looped () layout {} {
  ^bb0(%x: i32, %y: i32):
  }
  return
}

// -----

func.func @no_threads() {
  // expected-error @below {{must give each thread whole vectors}}
  tornado.forall looped () layout {threads = [0, 1]} {
  ^bb0(%x: i32, %y: i32, %element: i32):
  }
  return
}
