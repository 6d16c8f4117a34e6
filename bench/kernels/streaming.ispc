#include "../runners/twin.isph"

export void saxpy(PART, Int n, Real a, IN(float) x, IN(float) y, OUT(float) out) {
  foreach (i = SHARE(n)) out[i] = (float)(a * x[i] + y[i]);
}

export void stencil(PART, Int width, Int height, Real rate, IN(double) heat, OUT(double) next) {
  FOR_SHARE(row, height - 2) {
    foreach (i = (row + 1) * width + 1 ... (row + 2) * width - 1)
      next[i] = heat[i] + rate * (heat[i - 1] + heat[i + 1] + heat[i - width] + heat[i + width] - 4 * heat[i]);
  }
}

static inline uint32 scramble(uint32 h) {
  h = (h ^ (h >> 16)) * 0x85ebca6bu;
  h = (h ^ (h >> 13)) * 0xc2b2ae35u;
  return h ^ (h >> 16);
}

export void hash(PART, Int n, IN(uint32) keys, OUT(uint32) hashes) {
  foreach (i = SHARE(n)) {
    uint32 h = keys[i];
    for (uniform uint32 pass = 0; pass < 4; pass++) h = scramble(h + pass);
    hashes[i] = h;
  }
}

// No vector instruction divides integers, so lanes would only add moves.
export void remainder64(PART, Int n, IN(int64) a, IN(int64) b, OUT(int64) out) {
  FOR_SHARE(i, n) out[i] = a[i] % b[i];
}
