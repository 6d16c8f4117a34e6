// LLVM IR text in, machine code or assembly out. Any thread may call these, and several at once.
// Every failure, LLVM's fatal errors included, is a std::exception.
#pragma once

#include <memory>
#include <string>

namespace abreast {

struct MachineTarget {
  std::string triple;
  std::string cpu;
  std::string features;  // "+avx2,-avx512f"

  bool operator==(const MachineTarget& other) const {
    return triple == other.triple && cpu == other.cpu && features == other.features;
  }
};

// Does not start LLVM's code generators.
const MachineTarget& hostTarget();
const char* llvmVersion();

// The address of the function `kernel`. Its machine code is freed with the last copy of this pointer.
using Code = std::shared_ptr<void>;

// `passes` is a pipeline in the syntax of `opt -passes`.
Code compile(const std::string& ir, const MachineTarget& target, const std::string& passes);
std::string assemble(const std::string& ir, const MachineTarget& target, const std::string& passes);

}  // namespace abreast
