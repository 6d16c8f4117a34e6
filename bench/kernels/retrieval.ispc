#include "../runners/twin.isph"

export void hashLookup(PART, Int n, Int bits, IN(int32) keys, IN(int32) values, IN(int32) queries, OUT(int32) found) {
  // On the targets with narrow masks, a bare 1 has too few bits.
  Int mask = ((uniform int)1 << bits) - 1;
  foreach (i = SHARE(n)) {
    const int key = queries[i];
    int slot = (uint32)key * 0x9e3779b1u >> (32 - bits);
    int held = keys[slot];
    while (and(held != 0, held != key)) {
      slot = (slot + 1) & mask;
      held = keys[slot];
    }
    int value = -1;
    if (held == key) value = values[slot];
    found[i] = value;
  }
}

// Without lanes, since ISPC counts bits a lane at a time.
export void hammingSearch(PART, Int n, Int candidates, IN(int64) queries, IN(int64) known, OUT(int32) matches,
                          OUT(int32) distances) {
  FOR_SHARE(i, n) {
    uniform int best = -1, fewest = 0x7fffffff;
    for (uniform int c = 0; c < candidates; c++) {
      uniform int distance = 0;
      for (uniform int w = 0; w < 4; w++) distance += popcnt(queries[4 * i + w] ^ known[4 * c + w]);
      if (distance < fewest) {
        fewest = distance;
        best = c;
      }
    }
    matches[i] = best;
    distances[i] = fewest;
  }
}

// Only words can be gathered at once. The last group's word starts early, so that it ends inside the array.
export void base64(PART, Int groups, IN(uint8) alphabet, IN(uint8) bytes, OUT(int32) letters) {
  uniform int wide[64];
  for (uniform int k = 0; k < 64; k++) wide[k] = alphabet[k];
  foreach (i = SHARE(groups)) {
    const int at = min(3 * i, 3 * groups - 4);
    const int loaded = *((const uniform int32*)(bytes + at));
    const int word = select(at == 3 * i, loaded, loaded >> 8);
    const int group = (word & 255) << 16 | (word & 0xff00) | ((word >> 16) & 255);
    letters[i] =
        wide[group >> 18] | wide[(group >> 12) & 63] << 8 | wide[(group >> 6) & 63] << 16 | wide[group & 63] << 24;
  }
}

export void parseDecimals(PART, Int n, IN(int32) starts, IN(uint8) bytes, OUT(double) numbers) {
  Int minus = 45, point = 46, zero = 48;
  foreach (i = SHARE(n)) {
    const int start = starts[i], end = starts[i + 1] - 1;
    const bool negative = (int)bytes[start] == minus;
    double digits = 0, scale = 1, growth = 1;
    for (int at = select(negative, start + 1, start); at < end; at++) {
      const int letter = bytes[at];
      scale *= growth;
      if (letter == point) growth = 10;
      else digits = digits * 10 + (letter - zero);
    }
    numbers[i] = digits / select(negative, -scale, scale);
  }
}
