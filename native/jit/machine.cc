#include "jit/machine.h"

#include <llvm/Config/llvm-config.h>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace abreast {
namespace {

constexpr size_t kMaxIdleMachines = 8;

struct Cache {
  std::mutex mutex;
  std::vector<std::pair<MachineTarget, Machine>> idle;  // oldest first
};

Cache& cache() {
  static Cache instance;
  return instance;
}

LLVMTargetRef findTarget(const std::string& triple) {
  startLlvm();
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(triple.c_str(), &target, &message)) {
    throw std::runtime_error("LLVM has no target for '" + triple + "': " + takeMessage(message));
  }
  return target;
}

}  // namespace

const MachineTarget& hostTarget() {
  static const MachineTarget host{
      takeMessage(LLVMGetDefaultTargetTriple()),
      takeMessage(LLVMGetHostCPUName()),
      takeMessage(LLVMGetHostCPUFeatures()),
  };
  return host;
}

const char* llvmVersion() { return LLVM_VERSION_STRING; }

bool hasHostArchitecture(const MachineTarget& target) {
  return findTarget(target.triple) == findTarget(hostTarget().triple);
}

Machine createMachine(const MachineTarget& target) {
  // On Linux, LLVM's linker may map code and constants separately, with gigabytes of the user's arrays in between.
  // Only absolute 64-bit addresses are sure to reach.
  const bool far = target.triple.find("linux") != std::string::npos;
  Machine machine(LLVMCreateTargetMachine(
      findTarget(target.triple), target.triple.c_str(), target.cpu.c_str(), target.features.c_str(),
      LLVMCodeGenLevelAggressive, far ? LLVMRelocStatic : LLVMRelocPIC, far ? LLVMCodeModelLarge : LLVMCodeModelSmall));
  if (!machine) throw std::runtime_error("LLVM cannot generate code for '" + target.triple + "'");
  return machine;
}

Machine borrowMachine(const MachineTarget& target) {
  {
    const std::lock_guard lock(cache().mutex);
    auto& idle = cache().idle;
    const auto found = std::find_if(idle.begin(), idle.end(), [&](const auto& entry) { return entry.first == target; });
    if (found != idle.end()) {
      Machine machine = std::move(found->second);
      idle.erase(found);
      return machine;
    }
  }
  return createMachine(target);
}

void returnMachine(const MachineTarget& target, Machine machine) {
  const std::lock_guard lock(cache().mutex);
  auto& idle = cache().idle;
  if (idle.size() == kMaxIdleMachines) idle.erase(idle.begin());
  idle.emplace_back(target, std::move(machine));
}

}  // namespace abreast
