// Loads an object file into executable memory.
#pragma once

#include "jit/jit.h"
#include "jit/llvm.h"

namespace abreast {

// The object may refer to the routines of runtime_symbols.h, and to nothing else in the process.
Code link(Buffer object, const char* entry);

}  // namespace abreast
