// Target machines. One is costly to warm up and serves one thread at a time, so they are lent from a small cache.
#pragma once

#include <llvm-c/TargetMachine.h>

#include "jit/jit.h"
#include "jit/llvm.h"

namespace abreast {

using Machine = Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;

Machine createMachine(const MachineTarget& target);
Machine borrowMachine(const MachineTarget& target);
void returnMachine(const MachineTarget& target, Machine machine);

bool hasHostArchitecture(const MachineTarget& target);

}  // namespace abreast
