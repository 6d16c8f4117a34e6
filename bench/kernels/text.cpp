#include <algorithm>
#include <cstdint>
#include <vector>

#include "../runners/openmp.h"

void editDistance(int n, int length, const uint8_t* __restrict query, const int32_t* __restrict starts,
                  const uint8_t* __restrict bytes, int32_t* __restrict distances) {
#pragma omp parallel
  {
    std::vector<int> row(length + 1);
#pragma omp for schedule(static)
    for (int i = 0; i < n; i++) {
      for (int q = 0; q <= length; q++) row[q] = q;
      for (int w = starts[i]; w < starts[i + 1]; w++) {
        int diagonal = row[0], left = row[0] = diagonal + 1;
        for (int q = 1; q <= length; q++) {
          const int above = row[q];
          row[q] = left = std::min(std::min(above + 1, diagonal + (bytes[w] != query[q - 1])), left + 1);
          diagonal = above;
        }
      }
      distances[i] = row[length];
    }
  }
}
KERNEL(editDistance);

// Looking back a byte, in place of carrying a flag, lets the loop use vectors. No line is empty.
void wordCount(int lines, const int32_t* __restrict starts, const uint8_t* __restrict bytes,
               int32_t* __restrict counts) {
#pragma omp parallel for schedule(static)
  for (int line = 0; line < lines; line++) {
    int count = bytes[starts[line]] > 32;
    for (int k = starts[line] + 1; k < starts[line + 1]; k++) count += (bytes[k] > 32) & (bytes[k - 1] <= 32);
    counts[line] = count;
  }
}
KERNEL(wordCount);
