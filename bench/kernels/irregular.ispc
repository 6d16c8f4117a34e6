#include "../runners/twin.isph"

export void gather(PART, Int n, IN(float) table, IN(int32) indices, OUT(float) out) {
  foreach (i = SHARE(n)) out[i] = table[indices[i]];
}

export void binarySearch(PART, Int n, Int length, IN(int32) sorted, IN(int32) keys, OUT(int32) positions) {
  foreach (i = SHARE(n)) {
    const int key = keys[i];
    int low = 0, high = length;
    while (low < high) {
      const int middle = (low + high) >> 1;
      const bool below = sorted[middle] < key;
      low = select(below, middle + 1, low);
      high = select(below, high, middle);
    }
    positions[i] = low;
  }
}

// Without lanes, since a gang would wait for its longest row.
export void sparseProduct(PART, Int n, IN(int32) rowStart, IN(int32) columns, IN(double) values, IN(double) x,
                          OUT(double) y) {
  FOR_SHARE(row, n) {
    uniform double sum = 0;
    for (uniform int k = rowStart[row]; k < rowStart[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
}
