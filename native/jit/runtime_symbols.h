// The only routines that compiled code may call: those that LLVM falls back on where the CPU has no instruction.
// Each has one exact result, so a kernel's bits do not depend on the C library.
#pragma once

#include <cstdint>
#include <string_view>

namespace abreast {

// The routine's address, or 0 if it is not one of them.
uintptr_t runtimeSymbol(std::string_view name);

// The same, for the routines behind V8's `Math`. Node exports them outside Node-API, so any may be missing.
uintptr_t mathRoutine(std::string_view name);

}  // namespace abreast
