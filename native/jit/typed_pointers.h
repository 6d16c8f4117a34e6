// Respells IR for LLVM 14, whose opaque pointers are unfinished: its loop access analysis, which `default<O2>` runs,
// faults on a loop as plain as `b[i] = a[i]`.
#pragma once

#include <string>

namespace abreast {

// Every `ptr` becomes `i8*`, with a bitcast wherever an instruction needs another pointee. Line numbers are kept.
//
// `ir` has one instruction to a line, and no getelementptr constant expression.
// Anything else comes out ill-typed, for LLVM's parser to reject.
std::string withTypedPointers(const std::string& ir);

}  // namespace abreast
