#include "CpuMaths.h"

#include "../C/Printer.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tornado::opencl {
namespace {

/// Some releases of PoCL cannot vectorise a loop that calls their own.
constexpr const char *cpuRoot = R"({0} sqrt_{0}({0} x) {{
#ifdef __x86_64__
  return __builtin_sqrt{1}(x);
#else
  return sqrt(x);
#endif
})";

/// x = n ln 2 + r, and Taylor's series for r. The scale comes in two halves, so
/// that it reaches denormals and infinity. The error is below 2 ulp. An
/// underflow takes Intel's cores a hundred cycles, so plain zeros avoid it.
constexpr const char *vectorExp = R"(float{0} {1}(float{0} x) {{
  const int{0} vanishes = x < -104.0f;
  x = vanishes ? 0 : x > 90.0f ? 90.0f : x;
  const float{0} shifted = x * 1.44269504f + 0x1.8p23f, n = shifted - 0x1.8p23f;
  const float{0} r = (x - n * 0x1.62e4p-1f) - n * 0x1.7f7d1cp-20f;
  float{0} p = 1.0f / 5040;
  p = p * r + 1.0f / 720;
  p = p * r + 1.0f / 120;
  p = p * r + 1.0f / 24;
  p = p * r + 1.0f / 6;
  p = p * r + 0.5f;
  p = p * (r * r) + r + 1;
  const uint{0} both = as_uint{0}(shifted) - (0x4b400000u - 254), low = both >> 1;
  return (vanishes ? 0 : p) * as_float{0}(low << 23) * as_float{0}((both - low) << 23);
}
)";

/// x = 2^e (1 + f), and the series of 2 atanh(s) for s = f / (2 + f). The error
/// is below 2 ulp.
constexpr const char *vectorLog = R"(float{0} log_float{0}(float{0} x) {{
  const int{0} tiny = x < 0x1p-126f;
  const uint{0} bits = as_uint{0}(tiny ? x * 0x1p24f : x) - 0x3f3504f3u;
  const float{0} e = convert_float{0}((as_int{0}(bits) >> 23) - (tiny & 24));
  const float{0} f = as_float{0}((bits & 0x7fffffu) + 0x3f3504f3u) - 1;
  const float{0} s = f / (2 + f), z = s * s;
  float{0} p = 2.0f / 9;
  p = p * z + 2.0f / 7;
  p = p * z + 2.0f / 5;
  p = p * z + 2.0f / 3;
  const float{0} y = e * 0x1.62e4p-1f + (f - (s * (f - p * z) - e * 0x1.7f7d1cp-20f));
  return x > 0 ? (x < INFINITY ? y : x) : x == 0 ? (float{0})-INFINITY : (float{0})NAN;
})";

/// The polynomial interpolates
/// (1 + 2a) exp(a^2) erfc(a) at Chebyshev's nodes, and the relative error is
/// below 6 * 2^-23.
constexpr const char *vectorErfc = R"({0} erfc_{0}({0} x) {{
  const {0} a = x < -4 ? 4 : x > 10.2f ? 10.2f : fabs(x), s = a * a;
  const {0} q = (a - 2) / (a + 2), e = erfc_exp_{0}(-s);
  {0} p = 2.299568532e-05f;
  p = p * q - 3.702809790e-04f;
  p = p * q - 1.250953711e-03f;
  p = p * q + 1.280168058e-03f;
  p = p * q + 8.638507089e-03f;
  p = p * q - 8.047373481e-03f;
  p = p * q - 5.420541611e-02f;
  p = p * q + 1.640535936e-01f;
  p = p * q - 1.660313243e-01f;
  p = p * q - 9.276391570e-02f;
  p = p * q + 1.276978391e+00f;
  const {0} tail = p / (1 + 2 * a) * (1 + fma(-a, a, s)) * e;
  return x < 0 ? 2 - tail : tail;
})";

} // namespace

std::string defineForCpu(LibmOp call) {
  const Type type = call.getType();
  const std::string name = c::typeName(type);
  const StringRef function = call.getFunction();
  if (function == "sqrt" && isa<FloatType>(type))
    return llvm::formatv(cpuRoot, name, type.isF32() ? "f" : "");
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || !vector.getElementType().isF32())
    return "";
  const std::int64_t lanes = vector.getNumElements();
  if (function == "exp")
    return llvm::formatv(vectorExp, lanes, "exp_" + name);
  if (function == "log")
    return llvm::formatv(vectorLog, lanes);
  if (function == "erfc")
    return llvm::formatv(vectorExp, lanes, "erfc_exp_" + name).str() +
           llvm::formatv(vectorErfc, name).str();
  return "";
}

} // namespace tornado::opencl
