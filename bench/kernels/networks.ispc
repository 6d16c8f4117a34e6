#include "../runners/twin.isph"

export void breadthFirstStep(PART, Int n, Int depth, IN(int32) starts, IN(int32) neighbours, IN(int32) levels,
                             OUT(int32) next) {
  foreach (node = SHARE(n)) {
    const int end = starts[node + 1];
    int level = levels[node];
    for (int edge = starts[node]; and(level == -1, edge < end); edge++) {
      if (levels[neighbours[edge]] == depth) level = depth + 1;
    }
    next[node] = level;
  }
}

export void randomWalks(PART, Int n, Int length, IN(int32) starts, IN(int32) neighbours, IN(uint32) seeds,
                        OUT(int32) walks) {
  foreach (origin = SHARE(n)) {
    uint32 state = seeds[origin];
    int node = origin;
    for (uniform int step = 0; step < length; step++) {
      state = state * 1664525u + 1013904223u;
      const int start = starts[node];
      const uint32 degree = starts[node + 1] - start;
      node = neighbours[start + (int)((uint64)state * degree >> 32)];
      walks[origin * length + step] = node;
    }
  }
}

// Lanes run along a row of the product, and keep its sums in registers.
export void sparseTimesDense(PART, Int rows, Int width, IN(int32) starts, IN(int32) columns, IN(double) entries,
                             IN(double) dense, OUT(double) product) {
  FOR_SHARE(row, rows) {
    foreach (k = 0 ... width) {
      double sum = 0;
      for (uniform int at = starts[row]; at < starts[row + 1]; at++)
        sum += entries[at] * dense[columns[at] * width + k];
      product[row * width + k] = sum;
    }
  }
}

// Lanes run along a row. The tolerance covers the other order of the sum.
export void tfIdf(PART, Int documents, IN(int32) starts, IN(int32) terms, IN(int32) counts, IN(double) rarities,
                  OUT(double) weights) {
  FOR_SHARE(row, documents) {
    double squares = 0;
    foreach (at = starts[row] ... starts[row + 1]) {
      const double weight = (1 + log((double)counts[at])) * rarities[terms[at]];
      weights[at] = weight;
      squares += weight * weight;
    }
    Real norm = sqrt(reduce_add(squares));
    foreach (at = starts[row] ... starts[row + 1]) weights[at] /= norm;
  }
}
