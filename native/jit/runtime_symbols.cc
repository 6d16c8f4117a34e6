#include "jit/runtime_symbols.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

#include <string>

#include "pool/safepoint.h"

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
float __floattisf(__int128_t);
float __floatuntisf(__uint128_t);
__int128_t __fixsfti(float);
__uint128_t __fixunssfti(float);
}

namespace abreast {
namespace {

// The type picks the C function from among its C++ overloads.
template <typename Function>
uintptr_t addressOf(Function* function) {
  return reinterpret_cast<uintptr_t>(function);
}

}  // namespace

uintptr_t mathRoutine(std::string_view name) {
  if (name != "pow" && name.rfind("_ZN2v84base7ieee754", 0) != 0) return 0;
  // The process's own `pow` is the one that V8 calls, whichever version this addon was linked against.
  return reinterpret_cast<uintptr_t>(dlsym(RTLD_DEFAULT, std::string(name).c_str()));
}

uintptr_t runtimeSymbol(std::string_view name) {
#define ABREAST_ROUTINE(routine) \
  if (name == #routine) return addressOf(routine)
#define ABREAST_MATH(routine, type)                      \
  if (name == #routine) return addressOf<type>(routine); \
  ABREAST_ROUTINE(routine##f)

  if (name == "safepoint") return addressOf(poll);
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
  ABREAST_ROUTINE(__floattisf);
  ABREAST_ROUTINE(__floatuntisf);
  ABREAST_ROUTINE(__fixsfti);
  ABREAST_ROUTINE(__fixunssfti);
  return mathRoutine(name);
}

}  // namespace abreast
