// The OpenCL C that is printed before the kernels that need it.

#ifndef TORNADO_LIB_TARGET_OPENCL_SNIPPETS_H
#define TORNADO_LIB_TARGET_OPENCL_SNIPPETS_H

#include "llvm/ADT/StringRef.h"

namespace tornado::opencl {

/// OpenCL 1.2 has no shuffles, but NVIDIA's compiler takes inline PTX.
inline constexpr llvm::StringLiteral shuffles = R"(#ifdef __NV_CL_C_VERSION
#define WARP_LEVELS 5L
int shuffle_xor(int own, int distance) {
  int other;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;"
               : "=r"(other) : "r"(own), "r"(distance));
  return other;
}
#else
#define WARP_LEVELS 0L
#define shuffle_xor(own, distance) (own)
#endif)";

/// A kernel uses these only where WARP_LEVELS is not zero.
inline constexpr llvm::StringLiteral lanes =
    R"(int read_lane(int own, int lane) {
#ifdef __NV_CL_C_VERSION
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(own) : "r"(lane));
#endif
  return own;
}
int take_ballot(int vote) {
#ifdef __NV_CL_C_VERSION
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; vote.sync.ballot.b32 %0, p, -1; }"
               : "+r"(vote));
#endif
  return vote;
})";

/// Only NVIDIA's optimiser needs to be kept in the dark, and the assembler
/// removes the move.
inline constexpr llvm::StringLiteral opaque = R"(int opaque(int x) {
#ifdef __NV_CL_C_VERSION
  asm("mov.b32 %0, %0;" : "+r"(x));
#endif
  return x;
})";

/// NVIDIA's compiler fuses across statements, and calls.
inline constexpr const char *roundedProduct =
    R"({0} rounded_{0}({0} a, {0} b) {{
#ifdef __NV_CL_C_VERSION
  asm("mul.rn.{1} %0, %0, %1;" : "+{2}"(a) : "{2}"(b));
  return a;
#else
#pragma OPENCL FP_CONTRACT OFF
  return a * b;
#endif
})";

/// Its arguments are `s` or `u` for each word, and the types of their bytes.
inline constexpr const char *byteDot =
    R"(int dot_{0}{1}(int sum, int a, int b) {{
#if NV_GENERATION >= 61
  asm("dp4a.{0}32.{1}32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#else
  const int4 p = convert_int4(as_{2}4(a)) * convert_int4(as_{3}4(b));
  return (int)((uint)sum + (uint)(p.x + p.y + p.z + p.w));
#endif
})";

/// PoCL converts a vector of halves in hardware, but a single one in software.
inline constexpr llvm::StringLiteral halfToFloat =
    R"(float half_to_float(short h) {
#ifdef __x86_64__
  const short4 four = h;
  return vload_half4(0, (const half *)&four).s0;
#else
  return vload_half(0, (const half *)&h);
#endif
})";

/// If a branch comes straight after a barrier, PoCL may put its own barrier in
/// an arm, and then all work-items go the way of one. This intrinsic stays
/// between the two, becomes no code, and does not hinder vectorisation.
inline constexpr llvm::StringLiteral paddedBarrier =
    R"(#if defined(POCL_DEVICE_ADDRESS_BITS) && !defined(__SPIR__)
void work_resumes(void) __asm__("llvm.sideeffect");
#define barrier(fences) (barrier(fences), work_resumes())
#endif)";

} // namespace tornado::opencl

#endif // TORNADO_LIB_TARGET_OPENCL_SNIPPETS_H
