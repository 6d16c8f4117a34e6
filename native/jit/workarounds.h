// The last changes to optimised IR, which keep it clear of faults in LLVM.
#pragma once

#include <llvm-c/Core.h>

#include "jit/jit.h"

namespace abreast {

// A call of `opaque.<type>` gives its operand. The passes do not know that, and the code generator need not.
void revealOpaqueValues(LLVMModuleRef module, const MachineTarget& target);

// Rewrites the instructions that LLVM 14 or the GPU's driver translates wrongly, or not at all.
void avoidCodeGeneratorFaults(LLVMModuleRef module, const MachineTarget& target);

}  // namespace abreast
