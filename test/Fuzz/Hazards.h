// What the calls of a hazard need. Clang builds the caller and the sequential
// twin, so the unit with the annotated twin sees only the declarations.

namespace fuzz {

/// Observes a result that lives in the twin itself.
void note(const char *name, u64 value);
void noteReal(const char *name, f64 value);

#ifdef PLAIN_UNIT

inline const char *callLabel;

inline const char *labelled(const char *name) {
  static char labels[1024][96];
  static u64 used;
  char *label = labels[used++ % 1024];
  snprintf(label, sizeof *labels, "(%s) %s", callLabel, name);
  return label;
}

void note(const char *name, u64 value) { observe(labelled(name), value); }

/// The sign of a zero depends on the order of a sum or a product.
void noteReal(const char *name, f64 value) {
  observe(labelled(name), value + 0.0);
}

/// Returns false for a call with more work than an interpreter should get.
inline bool beginCall(const char *label, i64 work, bool mayFallBack,
                      bool isAnnotated) {
  const char *limit = getenv("FUZZ_MAX_WORK");
  if (limit && work > atol(limit))
    return false;
  callLabel = label;
  hasIterations = true;
  if (isAnnotated)
    fprintf(stderr, "call (%s) %s\n", label,
            mayFallBack ? "may fall back" : "must run on the device");
  return true;
}

/// With repeats the keys are below `few`. Without, they are a permutation.
template <class T>
T *keys(i64 count, i64 few, bool hasRepeats) {
  return hasRepeats ? arrayBetween<T>(count, 0, few - 1)
                    : permutation<T>(count);
}

/// Numbers from -3 to 3, but no zero.
inline i32 *steps(i64 count) {
  i32 *data = arrayBetween<i32>(count, -3, 2);
  for (i64 index = 0; index < count; ++index)
    data[index] += data[index] >= 0;
  return data;
}

#endif

} // namespace fuzz
