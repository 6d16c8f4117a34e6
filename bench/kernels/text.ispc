#include "../runners/twin.isph"

export void editDistance(PART, Int n, Int length, IN(uint8) query, IN(int32) starts, IN(uint8) bytes,
                         OUT(int32) distances) {
  int row[64];
  assert(length < 64);
  foreach (i = SHARE(n)) {
    for (uniform int q = 0; q <= length; q++) row[q] = q;
    const int end = starts[i + 1];
    for (int w = starts[i]; w < end; w++) {
      const int letter = bytes[w];
      int diagonal = row[0];
      int left = diagonal + 1;
      row[0] = left;
      for (uniform int q = 1; q <= length; q++) {
        const int above = row[q];
        row[q] = left = min(min(above + 1, select(letter == query[q - 1], diagonal, diagonal + 1)), left + 1);
        diagonal = above;
      }
    }
    distances[i] = row[length];
  }
}

// Lanes run along a line, and look back a byte.
export void wordCount(PART, Int lines, IN(int32) starts, IN(uint8) bytes, OUT(int32) counts) {
  FOR_SHARE(line, lines) {
    uniform int count = bytes[starts[line]] > 32 ? 1 : 0;
    foreach (k = starts[line] + 1 ... starts[line + 1]) count += popcnt(and(bytes[k] > 32, bytes[k - 1] <= 32));
    counts[line] = count;
  }
}
