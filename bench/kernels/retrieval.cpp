#include <climits>
#include <cstdint>

#include "../runners/openmp.h"

void hashLookup(int n, int bits, const int32_t* __restrict keys, const int32_t* __restrict values,
                const int32_t* __restrict queries, int32_t* __restrict found) {
  const uint32_t mask = (1u << bits) - 1;
#pragma omp parallel for schedule(static) firstprivate(bits)
  for (int i = 0; i < n; i++) {
    const int32_t key = queries[i];
    uint32_t slot = key * 0x9e3779b1u >> (32 - bits);
    while (keys[slot] != 0 && keys[slot] != key) slot = (slot + 1) & mask;
    found[i] = keys[slot] == key ? values[slot] : -1;
  }
}
KERNEL(hashLookup);

void hammingSearch(int n, int candidates, const uint64_t* __restrict queries, const uint64_t* __restrict known,
                   int32_t* __restrict matches, int32_t* __restrict distances) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    int best = -1, fewest = INT_MAX;
    for (int c = 0; c < candidates; c++) {
      int distance = 0;
      for (int w = 0; w < 4; w++) distance += __builtin_popcountll(queries[4 * i + w] ^ known[4 * c + w]);
      if (distance < fewest) {
        fewest = distance;
        best = c;
      }
    }
    matches[i] = best;
    distances[i] = fewest;
  }
}
KERNEL(hammingSearch);

void base64(int groups, const uint8_t* __restrict alphabet, const uint8_t* __restrict bytes,
            uint32_t* __restrict letters) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < groups; i++) {
    const uint32_t group = bytes[3 * i] << 16 | bytes[3 * i + 1] << 8 | bytes[3 * i + 2];
    letters[i] = alphabet[group >> 18] | alphabet[group >> 12 & 63] << 8 | alphabet[group >> 6 & 63] << 16 |
                 alphabet[group & 63] << 24;
  }
}
KERNEL(base64);

void parseDecimals(int n, const int32_t* __restrict starts, const uint8_t* __restrict bytes,
                   double* __restrict numbers) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    const bool negative = bytes[starts[i]] == '-';
    int64_t digits = 0, scale = 1, growth = 1;
    for (int at = starts[i] + negative; at < starts[i + 1] - 1; at++) {
      const bool isPoint = bytes[at] == '.';
      digits = isPoint ? digits : digits * 10 + (bytes[at] - '0');
      scale *= growth;
      growth = isPoint ? 10 : growth;
    }
    numbers[i] = static_cast<double>(digits) / (negative ? -scale : scale);
  }
}
KERNEL(parseDecimals);
