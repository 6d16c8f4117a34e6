#include <cstdint>

#include "../runners/openmp.h"

void splitmix64(int n, const uint64_t* __restrict states, uint64_t* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    uint64_t z = states[i] + 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    out[i] = z ^ (z >> 31);
  }
}
KERNEL(splitmix64);

void fnv1a64(int n, int keyLength, const uint8_t* __restrict bytes, uint64_t* __restrict hashes) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    uint64_t hash = 0xcbf29ce484222325;
    for (int k = 0; k < keyLength; k++) hash = (hash ^ bytes[i * keyLength + k]) * 0x100000001b3;
    hashes[i] = hash;
  }
}
KERNEL(fnv1a64);

void modularPower(int n, const uint64_t* __restrict bases, const uint64_t* __restrict exponents,
                  const uint64_t* __restrict moduli, uint64_t* __restrict powers) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    const uint64_t modulus = moduli[i];
    uint64_t base = bases[i] % modulus, power = 1;
    for (uint64_t exponent = exponents[i]; exponent > 0; exponent >>= 1) {
      if (exponent & 1) power = static_cast<unsigned __int128>(power) * base % modulus;
      base = static_cast<unsigned __int128>(base) * base % modulus;
    }
    powers[i] = power;
  }
}
KERNEL(modularPower);
