#include "../runners/twin.isph"

// Each function does one thread's part. runners/ispc.cpp puts the parts together.

export uniform double sum(PART, Int n, IN(double) x) {
  double total = 0;
  foreach (i = SHARE(n)) total += x[i];
  return reduce_add(total);
}

export uniform double dotProduct(PART, Int n, IN(double) x, IN(double) y) {
  double total = 0;
  foreach (i = SHARE(n)) total += x[i] * y[i];
  return reduce_add(total);
}

export void scan(PART, Int n, uniform double prefix, IN(double) x, OUT(double) prefixes) {
  FOR_SHARE(i, n) prefixes[i] = prefix += x[i];
}

export uniform double countAbove(PART, Int n, Real threshold, IN(double) x) {
  int count = 0;
  foreach (i = SHARE(n)) if (x[i] > threshold) count++;
  return reduce_add(count);
}

export void filter(PART, Int n, Real threshold, IN(double) x, OUT(double) kept) {
  uniform int64* uniform next = (uniform int64* uniform)kept;
  foreach (i = SHARE(n)) {
    const double value = x[i];
    if (value > threshold) next += packed_store_active(next, (int64)intbits(value));
  }
}

// Without lanes, which could meet at one counter.
export void histogram(PART, Int n, IN(uint8) bytes, OUT(uint32) counts) {
  uniform uint32 own[256];
  foreach (value = 0 ... 256) own[value] = 0;
  FOR_SHARE(i, n) own[bytes[i]]++;
  for (uniform int value = 0; value < 256; value++) atomic_add_global(counts + value, own[value]);
}
