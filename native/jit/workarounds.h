// The last changes to optimised IR and to assembly, which keep them clear of faults in LLVM.
#pragma once

#include <llvm-c/Core.h>

#include <string>

#include "jit/jit.h"

namespace abreast {

// A call of `opaque.<type>` gives its operand. The passes do not know that, and the code generator need not.
void revealOpaqueValues(LLVMModuleRef module, const MachineTarget& target);

// Rewrites the instructions that LLVM 14 or the GPU's driver translates wrongly, or not at all.
void avoidCodeGeneratorFaults(LLVMModuleRef module, const MachineTarget& target);

// LLVM 14's GPU target turns a mask of a signed 64-bit shift into a field that runs past the top bit, and has no sign.
std::string mendAssembly(std::string text, const MachineTarget& target);

}  // namespace abreast
