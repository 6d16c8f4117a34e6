#include "jit/runtime_symbols.h"

#include <math.h>
#include <string.h>

// From the compiler's support library, which has no header.
extern "C" {
__int128_t __divti3(__int128_t, __int128_t);
__int128_t __modti3(__int128_t, __int128_t);
__uint128_t __udivti3(__uint128_t, __uint128_t);
__uint128_t __umodti3(__uint128_t, __uint128_t);
double __floattidf(__int128_t);
double __floatuntidf(__uint128_t);
__int128_t __fixdfti(double);
__uint128_t __fixunsdfti(double);
}

namespace abreast {
namespace {

// The type picks the C function from among its C++ overloads.
template <typename Function>
uintptr_t addressOf(Function* function) {
  return reinterpret_cast<uintptr_t>(function);
}

}  // namespace

uintptr_t runtimeSymbol(std::string_view name) {
#define ABREAST_ROUTINE(routine) \
  if (name == #routine) return addressOf(routine)
#define ABREAST_MATH(routine, type)                      \
  if (name == #routine) return addressOf<type>(routine); \
  ABREAST_ROUTINE(routine##f)

  ABREAST_MATH(floor, double(double));
  ABREAST_MATH(ceil, double(double));
  ABREAST_MATH(trunc, double(double));
  ABREAST_MATH(round, double(double));
  ABREAST_MATH(rint, double(double));
  ABREAST_MATH(nearbyint, double(double));
  ABREAST_MATH(fmod, double(double, double));
  ABREAST_MATH(fma, double(double, double, double));
  ABREAST_ROUTINE(memset);
  ABREAST_ROUTINE(memcpy);
  ABREAST_ROUTINE(memmove);
  ABREAST_ROUTINE(__divti3);
  ABREAST_ROUTINE(__modti3);
  ABREAST_ROUTINE(__udivti3);
  ABREAST_ROUTINE(__umodti3);
  ABREAST_ROUTINE(__floattidf);
  ABREAST_ROUTINE(__floatuntidf);
  ABREAST_ROUTINE(__fixdfti);
  ABREAST_ROUTINE(__fixunsdfti);
  return 0;
}

}  // namespace abreast
