// <string.h> and <ctype.h>. It follows MathsLibrary.inc.

EXPORT(void *, memcpy)(void *to, const void *from, Size n) {
  return __builtin_memcpy(to, from, n);
}
EXPORT(void *, memmove)(void *to, const void *from, Size n) {
  return __builtin_memmove(to, from, n);
}
EXPORT(void *, memset)(void *to, int byte, Size n) {
  return __builtin_memset(to, byte, n);
}
EXPORT(void *, __memcpy_chk)(void *to, const void *from, Size n, Size) {
  return __builtin_memcpy(to, from, n);
}
EXPORT(void *, __memmove_chk)(void *to, const void *from, Size n, Size) {
  return __builtin_memmove(to, from, n);
}
EXPORT(void *, __memset_chk)(void *to, int byte, Size n, Size) {
  return __builtin_memset(to, byte, n);
}

// <algorithm> calls these for ranges of bytes and integers.
EXPORT(int, memcmp)(const Byte *a, const Byte *b, Size n) {
  for (Size i = 0; i < n; ++i)
    if (a[i] != b[i])
      return a[i] - b[i];
  return 0;
}
EXPORT(const Byte *, memchr)(const Byte *bytes, int wanted, Size n) {
  for (Size i = 0; i < n; ++i)
    if (bytes[i] == Byte(wanted))
      return bytes + i;
  return nullptr;
}
EXPORT(Size, strlen)(const char *text) {
  Size n = 0;
  while (text[n])
    ++n;
  return n;
}

EXPORT(void *, mempcpy)(Byte *to, const void *from, Size n) {
  return __builtin_memcpy(to, from, n), to + n;
}
EXPORT(int, bcmp)(const Byte *a, const Byte *b, Size n) {
  return tornado_lib_memcmp(a, b, n);
}
EXPORT(const Byte *, memrchr)(const Byte *bytes, int wanted, Size n) {
  while (n--)
    if (bytes[n] == Byte(wanted))
      return bytes + n;
  return nullptr;
}
EXPORT(Size, strnlen)(const Byte *text, Size most) {
  Size n = 0;
  while (n < most && text[n])
    ++n;
  return n;
}

static Size lengthOf(const Byte *text) { return tornado_lib_strlen((const char *)text); }

EXPORT(Byte *, stpcpy)(Byte *to, const Byte *from) {
  Size n = 0;
  while ((to[n] = from[n]))
    ++n;
  return to + n;
}
EXPORT(Byte *, strcpy)(Byte *to, const Byte *from) {
  return tornado_lib_stpcpy(to, from), to;
}
EXPORT(Byte *, strncpy)(Byte *to, const Byte *from, Size n) {
  Byte next = 1;
  for (Size i = 0; i < n; ++i)
    to[i] = next = next ? from[i] : 0;
  return to;
}
EXPORT(Byte *, strcat)(Byte *to, const Byte *from) {
  return tornado_lib_stpcpy(to + lengthOf(to), from), to;
}
EXPORT(Byte *, strncat)(Byte *to, const Byte *from, Size most) {
  Size end = lengthOf(to);
  for (Size i = 0; i < most && from[i]; ++i)
    to[end++] = from[i];
  return to[end] = 0, to;
}
EXPORT(Byte *, __strcpy_chk)(Byte *to, const Byte *from, Size) {
  return tornado_lib_strcpy(to, from);
}
EXPORT(Byte *, __strncpy_chk)(Byte *to, const Byte *from, Size n, Size) {
  return tornado_lib_strncpy(to, from, n);
}
EXPORT(Byte *, __strcat_chk)(Byte *to, const Byte *from, Size) {
  return tornado_lib_strcat(to, from);
}
EXPORT(Byte *, __strncat_chk)(Byte *to, const Byte *from, Size n, Size) {
  return tornado_lib_strncat(to, from, n);
}

template <class Fold> int compare(const Byte *a, const Byte *b, Size most, Fold fold) {
  for (Size i = 0; i < most; ++i)
    if (const int p = fold(a[i]), q = fold(b[i]); p != q || !p)
      return p - q;
  return 0;
}

EXPORT(int, strncmp)(const Byte *a, const Byte *b, Size n) {
  return compare(a, b, n, [](int c) { return c; });
}
EXPORT(int, strcmp)(const Byte *a, const Byte *b) {
  return tornado_lib_strncmp(a, b, ~Size());
}
EXPORT(const Byte *, strchrnul)(const Byte *text, int wanted) {
  while (*text && *text != Byte(wanted))
    ++text;
  return text;
}
EXPORT(const Byte *, strchr)(const Byte *text, int wanted) {
  text = tornado_lib_strchrnul(text, wanted);
  return *text == Byte(wanted) ? text : nullptr;
}
EXPORT(const Byte *, strrchr)(const Byte *text, int wanted) {
  return tornado_lib_memrchr(text, wanted, lengthOf(text) + 1);
}
EXPORT(const Byte *, strstr)(const Byte *text, const Byte *wanted) {
  for (const Size n = lengthOf(wanted); tornado_lib_strncmp(text, wanted, n); ++text)
    if (!*text)
      return nullptr;
  return text;
}

static Size spanOf(const Byte *text, const Byte *set, bool isInSet) {
  Size n = 0;
  while (text[n] && (*tornado_lib_strchrnul(set, text[n]) != 0) == isInSet)
    ++n;
  return n;
}

EXPORT(Size, strspn)(const Byte *text, const Byte *set) { return spanOf(text, set, true); }
EXPORT(Size, strcspn)(const Byte *text, const Byte *set) { return spanOf(text, set, false); }
EXPORT(const Byte *, strpbrk)(const Byte *text, const Byte *set) {
  text += spanOf(text, set, false);
  return *text ? text : nullptr;
}

// Under a locale with other letters, the loop stays on the host.
extern "C" void tornado_request_plain_letters();

// The C library's bits, which are also what its functions return.
enum Class {
  upper = 0x100, lower = 0x200, alpha = 0x400, digit = 0x800, xdigit = 0x1000,
  space = 0x2000, print = 0x4000, graph = 0x8000, blank = 1, cntrl = 2, punct = 4,
  alnum = 8
};

static constexpr bool isIn(int c, int first, int last) {
  return unsigned(c - first) <= unsigned(last - first);
}

static constexpr int classesOf(int c) {
  const bool isLetter = isIn(c | 32, 'a', 'z'), isDigit = isIn(c, '0', '9'),
             isSeen = isIn(c, '!', '~');
  return isIn(c, 'A', 'Z') * upper | isIn(c, 'a', 'z') * lower | isLetter * alpha |
         isDigit * digit | (isDigit | isIn(c | 32, 'a', 'f')) * xdigit |
         (c == ' ' | isIn(c, '\t', '\r')) * space | isIn(c, ' ', '~') * print |
         isSeen * graph | (c == ' ' | c == '\t') * blank |
         (isIn(c, 0, 31) | c == 127) * cntrl | (isSeen & !isLetter & !isDigit) * punct |
         (isLetter | isDigit) * alnum;
}

// The C library takes a negative char for its byte.
static constexpr int shifted(int c, int first, int by) {
  return isIn(c, -128, -2) ? c + 256 : c + by * isIn(c, first, first + 25);
}

#define CLASS(name)                                                            \
  EXPORT(int, is##name)(int c) {                                               \
    return tornado_request_plain_letters(), classesOf(c) & name;               \
  }
CLASS(upper) CLASS(lower) CLASS(alpha) CLASS(digit) CLASS(xdigit) CLASS(space)
CLASS(print) CLASS(graph) CLASS(blank) CLASS(cntrl) CLASS(punct) CLASS(alnum)

EXPORT(int, isascii)(int c) { return isIn(c, 0, 127); }
EXPORT(int, tolower)(int c) { return tornado_request_plain_letters(), shifted(c, 'A', 32); }
EXPORT(int, toupper)(int c) { return tornado_request_plain_letters(), shifted(c, 'a', -32); }
EXPORT(int, strncasecmp)(const Byte *a, const Byte *b, Size n) {
  return compare(a, b, n, [](int c) { return tornado_lib_tolower(c); });
}
EXPORT(int, strcasecmp)(const Byte *a, const Byte *b) {
  return tornado_lib_strncasecmp(a, b, ~Size());
}

// In C, those are macros that look into tables.
template <class T> struct Letters {
  constexpr Letters(int (*of)(int)) {
    for (int c = -128; c < 256; ++c)
      values[c + 128] = of(c);
  }
  T values[384];
};

#define TABLE(T, name, of)                                                     \
  EXPORT(const T *const *, __ctype_##name##_loc)() {                           \
    static constexpr Letters<T> letters([](int c) { return of; });             \
    static constexpr const T *zero = letters.values + 128;                     \
    return tornado_request_plain_letters(), &zero;                             \
  }
TABLE(unsigned short, b, classesOf(c))
TABLE(int, tolower, shifted(c, 'A', 32))
TABLE(int, toupper, shifted(c, 'a', -32))

// It saturates, as the C library's does.
EXPORT(long, atol)(const Byte *text) {
  while (classesOf(*text) & space)
    ++text;
  const bool isNegative = *text == '-';
  const Size most = (~Size() >> 1) + isNegative;
  Size value = 0;
  for (text += isNegative || *text == '+'; isIn(*text, '0', '9'); ++text)
    value = value > (most - (*text - '0')) / 10 ? most : 10 * value + (*text - '0');
  return isNegative ? -value : value;
}
EXPORT(long long, atoll)(const Byte *text) { return tornado_lib_atol(text); }
EXPORT(int, atoi)(const Byte *text) { return tornado_lib_atol(text); }
