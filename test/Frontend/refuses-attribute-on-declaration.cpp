// RUN: %verify %s

// expected-error@+2 {{applies only to a 'for' loop}}
// expected-note@+1 {{put it directly before the loop}}
[[tornado::parallel]] void f();
