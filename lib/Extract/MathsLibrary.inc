// The maths functions that devices lack, written in terms of those they have.
// Definitions.cpp says how this text is used.

using Size = __SIZE_TYPE__;
using Byte = unsigned char;

#define OVERLOAD(name)                                                         \
  static float name(float x) { return __builtin_##name##f(x); }                \
  static double name(double x) { return __builtin_##name(x); }
#define OVERLOAD2(name)                                                        \
  static float name(float x, float y) { return __builtin_##name##f(x, y); }    \
  static double name(double x, double y) { return __builtin_##name(x, y); }

namespace real {
OVERLOAD(acos) OVERLOAD(asin) OVERLOAD(asinh) OVERLOAD(cos) OVERLOAD(cosh)
OVERLOAD(exp) OVERLOAD(fabs) OVERLOAD(log) OVERLOAD(log1p) OVERLOAD(sin)
OVERLOAD(sinh) OVERLOAD(sqrt) OVERLOAD(tanh)
OVERLOAD2(atan2) OVERLOAD2(copysign) OVERLOAD2(fmax) OVERLOAD2(fmin)
OVERLOAD2(fmod) OVERLOAD2(hypot) OVERLOAD2(remainder)

#define isnan __builtin_isnan
#define isinf __builtin_isinf
#define isfinite __builtin_isfinite

template <class T> struct Complex {
  T re, im;
};

template <class T> constexpr T infinity = __builtin_inf();

template <class T> T unitIfInfinite(T x) { return copysign(T(isinf(x)), x); }
template <class T> T zeroIfNan(T x) { return isnan(x) ? T(0) : x; }

// An infinite operand gives an infinite product, as C's annex G asks.
template <class T> Complex<T> multiply(T a, T b, T c, T d) {
  Complex<T> z{a * c - b * d, a * d + b * c};
  const bool first = isinf(a) || isinf(b), second = isinf(c) || isinf(d);
  const bool overflow =
      isinf(a * c) || isinf(b * d) || isinf(a * d) || isinf(b * c);
  if (!isnan(z.re) || !isnan(z.im) || !(first || second || overflow))
    return z;
  a = first ? unitIfInfinite(a) : zeroIfNan(a);
  b = first ? unitIfInfinite(b) : zeroIfNan(b);
  c = second ? unitIfInfinite(c) : zeroIfNan(c);
  d = second ? unitIfInfinite(d) : zeroIfNan(d);
  return {infinity<T> * (a * c - b * d), infinity<T> * (a * d + b * c)};
}

// Smith's method, which does not overflow on the way to a finite quotient.
template <class T> Complex<T> divide(T a, T b, T c, T d) {
  const bool swap = fabs(c) < fabs(d);
  const T ratio = swap ? c / d : d / c;
  const T scale = swap ? c * ratio + d : d * ratio + c;
  Complex<T> z{(swap ? a * ratio + b : b * ratio + a) / scale,
               (swap ? b * ratio - a : b - a * ratio) / scale};
  if (!isnan(z.re) || !isnan(z.im))
    return z;
  if (c == 0 && d == 0)
    return {copysign(infinity<T>, c) * a, copysign(infinity<T>, c) * b};
  T factor = 0;
  if ((isinf(a) || isinf(b)) && isfinite(c) && isfinite(d))
    factor = infinity<T>, a = unitIfInfinite(a), b = unitIfInfinite(b);
  else if ((isinf(c) || isinf(d)) && isfinite(a) && isfinite(b))
    c = unitIfInfinite(c), d = unitIfInfinite(d);
  else
    return z;
  return {factor * (a * c + b * d), factor * (b * c - a * d)};
}

template <class T> Complex<T> overI(Complex<T> z) { return {z.im, -z.re}; }

template <class T> Complex<T> cexp(T x, T y) {
  return {exp(x) * cos(y), y == 0 ? y : exp(x) * sin(y)};
}

template <class T> Complex<T> clog(T x, T y) {
  const T big = fmax(fabs(x), fabs(y)), small = fmin(fabs(x), fabs(y));
  const bool nearOne = big > T(0.5) && big < 2 && !isnan(x + y);
  return {nearOne ? log1p((big - 1) * (big + 1) + small * small) / 2
                  : log(hypot(x, y)),
          atan2(y, x)};
}

template <class T> Complex<T> csqrt(T x, T y) {
  if (isinf(y))
    return {infinity<T>, y};
  if (x == 0 && y == 0)
    return {0, y};
  const T big = sqrt(fabs(x) / 2 + hypot(x / 2, y / 2));
  const T small = fabs(y) / (2 * big);
  return {x < 0 ? small : big, copysign(x < 0 ? big : small, y)};
}

template <class T> Complex<T> csinh(T x, T y) {
  return {sinh(x) * cos(y), y == 0 ? y : cosh(x) * sin(y)};
}

template <class T> Complex<T> ccosh(T x, T y) {
  return {cosh(x) * cos(y), y == 0 ? y * copysign(T(1), x) : sinh(x) * sin(y)};
}

template <class T> Complex<T> ctanh(T x, T y) {
  if (fabs(x) > 20)
    return {tanh(x), 4 * sin(y) * cos(y) * exp(-2 * fabs(x))};
  const T scale = sinh(x) * sinh(x) + cos(y) * cos(y);
  return {sinh(x) * cosh(x) / scale, sin(y) * cos(y) / scale};
}

template <class T> Complex<T> csin(T x, T y) { return overI(csinh(-y, x)); }
template <class T> Complex<T> ccos(T x, T y) { return ccosh(-y, x); }
template <class T> Complex<T> ctan(T x, T y) { return overI(ctanh(-y, x)); }

// The inverse functions use Kahan's forms, which respect the branch cuts.
template <class T> Complex<T> casin(T x, T y) {
  const Complex<T> p = csqrt(1 - x, -y), q = csqrt(1 + x, y);
  return {atan2(x, p.re * q.re - p.im * q.im), asinh(p.re * q.im - p.im * q.re)};
}

template <class T> Complex<T> cacos(T x, T y) {
  const Complex<T> p = csqrt(1 - x, -y), q = csqrt(1 + x, y);
  return {2 * atan2(p.re, q.re), asinh(q.re * p.im - q.im * p.re)};
}

template <class T> Complex<T> cacosh(T x, T y) {
  const Complex<T> p = csqrt(x - 1, y), q = csqrt(x + 1, y);
  return {asinh(p.re * q.re + p.im * q.im), 2 * atan2(p.im, q.re)};
}

template <class T> Complex<T> catanh(T x, T y) {
  const T distance = (1 - fabs(x)) * (1 - fabs(x)) + y * y;
  return {copysign(log1p(4 * fabs(x) / distance) / 4, x),
          atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

template <class T> Complex<T> casinh(T x, T y) { return overI(casin(-y, x)); }
template <class T> Complex<T> catan(T x, T y) { return overI(catanh(-y, x)); }

template <class T> Complex<T> cproj(T x, T y) {
  if (isinf(x) || isinf(y))
    return {infinity<T>, copysign(T(0), y)};
  return {x, y};
}

template <class T> Complex<T> cpow(T x, T y, T u, T v) {
  const Complex<T> l = clog(x, y), e = multiply(u, v, l.re, l.im);
  return isinf(e.re) && e.re < 0 ? Complex<T>{0, 0} : cexp(e.re, e.im);
}

template <class T> T remquo(T x, T y, int *quotient) {
  const T rest = remainder(x, y), low = fmod(x, 8 * y);
  const T steps = fabs((low - rest) / y) + T(0.5);
  const int count = isfinite(steps) ? int(steps) : 0;
  *quotient = (x < 0) != (y < 0) ? -count : count;
  return rest;
}

struct Bessel {
  double j0, j1, y0, y1;
};

// Hankel's series for the order 0 or 1, whose terms fall below 1e-17 from 25 on.
static Complex<double> hankel(int order, double x) {
  double p = 1, q = 0, term = 1;
  for (int k = 1; k < 24; ++k) {
    term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
    (k & 1 ? q : p) += k & 2 ? -term : term;
  }
  const double plus = sin(x) + cos(x), minus = sin(x) - cos(x);
  const double c = order ? minus : plus, s = order ? -plus : minus;
  const double scale = 0.5641895835477563 / sqrt(x);
  return {scale * (p * c - q * s), scale * (p * s + q * c)};
}

// For x >= 0. Below 25, Miller's recurrence runs down from an order that is far
// above x, and Neumann's series give Y from the same terms.
static Bessel bessel(double x) {
  constexpr double twoOverPi = 0.6366197723675814, gamma = 0.5772156649015329;
  if (isinf(x))
    return {};
  if (!(x < 25)) {
    const Complex<double> zeroth = hankel(0, x), first = hankel(1, x);
    return {zeroth.re, first.re, zeroth.im, first.im};
  }
  const double logarithm = log(x) - 0.6931471805599453 + gamma;
  if (x < 1e-9)
    return {1, x / 2, twoOverPi * logarithm, -twoOverPi / x};
  double even = 1e-150, odd = 0, norm = 0, evens = 0, odds = 0;
  for (int k = int(x + 4 * sqrt(x)) / 2 + 12; k > 0; --k) {
    const double weight = (k & 1 ? -1.0 : 1.0) / k;
    const double lower = 4 * k / x * even - odd;
    norm += 2 * even, evens += weight * even, odds += weight * (lower - odd);
    odd = lower;
    even = (4 * k - 2) / x * odd - even;
  }
  norm += even;
  return {even / norm, odd / norm,
          twoOverPi * (logarithm * (even / norm) - 2 * evens / norm),
          twoOverPi * (logarithm * (odd / norm) - even / norm / x + odds / norm)};
}

static double upward(int order, double x, double zeroth, double first) {
  for (int k = 1; k < order && !isinf(first); ++k) {
    const double next = 2 * k / x * first - zeroth;
    zeroth = first, first = next;
  }
  return order ? first : zeroth;
}

// Above x the upward recurrence is unstable, but that of the ratios is not.
static double jn(int signedOrder, double signedX) {
  const int order = signedOrder < 0 ? -signedOrder : signedOrder;
  const double x = fabs(signedX);
  const int stable = x < order ? int(x) : order;
  const Bessel base = bessel(x);
  double value = upward(stable, x, base.j0, base.j1), ratio = 0;
  for (int k = order + 20 + int(8 * sqrt(double(order))); k > stable && stable < order; --k) {
    ratio = x / (2 * k - x * ratio);
    value *= k <= order ? ratio : 1;
  }
  return order & 1 && (signedOrder < 0) != __builtin_signbit(signedX) ? -value : value;
}

static double yn(int order, double x) {
  const Bessel base = bessel(x);
  const double value = x < 0 ? __builtin_nan("")
                             : upward(order < 0 ? -order : order, x, base.y0, base.y1);
  return order < 0 && order & 1 ? -value : value;
}
} // namespace real

#define EXPORT(result, name) extern "C" result tornado_lib_##name
#define RETURN(call)                                                           \
  {                                                                            \
    const auto w = real::call;                                                 \
    return __builtin_complex(w.re, w.im);                                      \
  }
#define UNARY(T, f, name)                                                      \
  EXPORT(_Complex T, name##f)(_Complex T z) RETURN(name(__real__ z, __imag__ z))
#define ROUND(T, f, name, how)                                                 \
  EXPORT(long, l##name##f)(T x) { return long(__builtin_##how##f(x)); }        \
  EXPORT(long long, ll##name##f)(T x) { return long(__builtin_##how##f(x)); }

#define FOR_TYPE(T, f, mode)                                                   \
  UNARY(T, f, cacos) UNARY(T, f, cacosh) UNARY(T, f, casin)                    \
  UNARY(T, f, casinh) UNARY(T, f, catan) UNARY(T, f, catanh)                   \
  UNARY(T, f, ccos) UNARY(T, f, ccosh) UNARY(T, f, cexp) UNARY(T, f, clog)     \
  UNARY(T, f, cproj) UNARY(T, f, csin) UNARY(T, f, csinh) UNARY(T, f, csqrt)   \
  UNARY(T, f, ctan) UNARY(T, f, ctanh)                                         \
  ROUND(T, f, round, round) ROUND(T, f, rint, rint)                            \
  EXPORT(_Complex T, __mul##mode)(T a, T b, T c, T d)                          \
      RETURN(multiply(a, b, c, d))                                             \
  EXPORT(_Complex T, __div##mode)(T a, T b, T c, T d)                          \
      RETURN(divide(a, b, c, d))                                               \
  EXPORT(_Complex T, cpow##f)(_Complex T z, _Complex T p)                      \
      RETURN(cpow(__real__ z, __imag__ z, __real__ p, __imag__ p))             \
  EXPORT(T, cabs##f)(_Complex T z) {                                           \
    return real::hypot(__real__ z, __imag__ z);                                \
  }                                                                            \
  EXPORT(T, carg##f)(_Complex T z) {                                           \
    return real::atan2(__imag__ z, __real__ z);                                \
  }                                                                            \
  EXPORT(T, fmin##f)(T x, T y) { return real::fmin(x, y); }                    \
  EXPORT(T, fmax##f)(T x, T y) { return real::fmax(x, y); }                    \
  EXPORT(T, frexp##f)(T x, int *e) { return __builtin_frexp##f(x, e); }        \
  EXPORT(T, modf##f)(T x, T *whole) { return __builtin_modf##f(x, whole); }    \
  EXPORT(T, remquo##f)(T x, T y, int *q) { return real::remquo(x, y, q); }     \
  EXPORT(T, scalbln##f)(T x, long e) {                                         \
    return __builtin_ldexp##f(x, e > 9999 ? 9999 : e < -9999 ? -9999 : e);     \
  }                                                                            \
  EXPORT(T, j0##f)(T x) { return real::jn(0, x); }                             \
  EXPORT(T, j1##f)(T x) { return real::jn(1, x); }                             \
  EXPORT(T, jn##f)(int n, T x) { return real::jn(n, x); }                      \
  EXPORT(T, y0##f)(T x) { return real::yn(0, x); }                             \
  EXPORT(T, y1##f)(T x) { return real::yn(1, x); }                             \
  EXPORT(T, yn##f)(int n, T x) { return real::yn(n, x); }                      \
  EXPORT(T, nan##f)(const char *) { return __builtin_nan##f(""); }             \
  EXPORT(T, drem##f)(T x, T y) { return real::remainder(x, y); }               \
  EXPORT(T, gamma##f)(T x) { return __builtin_lgamma##f(x); }                  \
  EXPORT(T, lgamma##f##_r)(T x, int *sign) {                                   \
    const T rest = real::fmod(x, T(2));                                        \
    *sign = (rest < 0 && rest > -1) || (x == 0 && __builtin_signbit(x)) ? -1 : 1; \
    return __builtin_lgamma##f(x);                                             \
  }                                                                            \
  EXPORT(T, significand##f)(T x) {                                             \
    int exponent;                                                              \
    return 2 * __builtin_frexp##f(x, &exponent);                               \
  }                                                                            \
  EXPORT(int, finite##f)(T x) { return isfinite(x); }                          \
  EXPORT(void, sincos##f)(T x, T *s, T *c) {                                   \
    *s = real::sin(x), *c = real::cos(x);                                      \
  }

FOR_TYPE(float, f, sc3)
FOR_TYPE(double, , dc3)

template <class T> struct Division {
  T quot, rem;
};

EXPORT(int, abs)(int x) { return x < 0 ? -x : x; }
EXPORT(long, labs)(long x) { return x < 0 ? -x : x; }
EXPORT(long long, llabs)(long long x) { return x < 0 ? -x : x; }
EXPORT(Division<int>, div)(int a, int b) { return {a / b, a % b}; }
EXPORT(Division<long>, ldiv)(long a, long b) { return {a / b, a % b}; }
EXPORT(Division<long>, lldiv)(long a, long b) { return {a / b, a % b}; }

extern "C" void tornado_request_plain_random();

// The 48 bits of POSIX's generator after one more step, at the top of a word.
static long stepRandom(unsigned short *state) {
  tornado_request_plain_random();
  const Size bits =
      (state[0] | Size(state[1]) << 16 | Size(state[2]) << 32) * 0x5deece66d + 11;
  state[0] = bits, state[1] = bits >> 16, state[2] = bits >> 32;
  return bits << 16;
}

EXPORT(double, erand48)(unsigned short *state) {
  return long(Size(stepRandom(state)) >> 16) * 0x1p-48;
}
EXPORT(long, nrand48)(unsigned short *state) { return Size(stepRandom(state)) >> 33; }
EXPORT(long, jrand48)(unsigned short *state) { return stepRandom(state) >> 32; }

// The C library's takes 11, 10 and 10 bits from three steps.
EXPORT(int, rand_r)(unsigned *seed) {
  auto draw = [&](unsigned bits) {
    *seed = *seed * 1103515245 + 12345;
    return *seed >> 16 & (1 << bits) - 1;
  };
  const unsigned high = draw(11), middle = draw(10);
  return high << 20 | middle << 10 | draw(10);
}
