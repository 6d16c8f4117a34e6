#include "../runners/twin.isph"

// ISPC has no 128-bit integers, so modularPower has no twin.

export void splitmix64(PART, Int n, IN(uint64) states, OUT(uint64) out) {
  foreach (i = SHARE(n)) {
    uint64 z = states[i] + 0x9e3779b97f4a7c15ull;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
    out[i] = z ^ (z >> 31);
  }
}

// Gathers whole words while it can, since no instruction gathers bytes.
export void fnv1a64(PART, Int n, Int keyLength, IN(uint8) bytes, OUT(uint64) hashes) {
  foreach (i = SHARE(n)) {
    uint64 state = 0xcbf29ce484222325ull;
    uniform int k = 0;
    for (; k + 8 <= keyLength; k += 8) {
      const uint64 word = *((const uniform uint64*)(bytes + (i * keyLength + k)));
      for (uniform int shift = 0; shift < 64; shift += 8) state = (state ^ ((word >> shift) & 255)) * 0x100000001b3ull;
    }
    for (; k < keyLength; k++) state = (state ^ bytes[i * keyLength + k]) * 0x100000001b3ull;
    hashes[i] = state;
  }
}
