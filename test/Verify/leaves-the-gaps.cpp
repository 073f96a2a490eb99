// RUN: tornado-cc -O2 %s -o %t
// RUN: tornado --verify %t 2>&1 | FileCheck %s --implicit-check-not=warning
// CHECK: strided 458752 2621440

#include "../Residency/Inputs/Neighbour.h"

int main() { writeBesideAThread("strided", writeEach); }
