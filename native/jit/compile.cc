// The way from IR text to an object file or assembly. Each compilation has a context of its own, so that nothing
// accumulates and threads share nothing.
#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <utility>

#include "jit/jit.h"
#include "jit/link.h"
#include "jit/llvm.h"
#include "jit/machine.h"
#include "jit/workarounds.h"

namespace abreast {
namespace {

class Compilation {
 public:
  explicit Compilation(const MachineTarget& target)
      : target_(target), machine_(borrowMachine(target)), context_(LLVMContextCreate()) {
    LLVMContextSetDiagnosticHandler(context_.get(), onDiagnostic, &diagnostics_);
  }

  Buffer run(const std::string& ir, const std::string& passes, LLVMCodeGenFileType fileType) {
    try {
      parse(ir);
      verify();
      retarget();
      if (!passes.empty()) optimise(passes);
      revealOpaqueValues(module_.get(), target_);
      avoidCodeGeneratorFaults(module_.get(), target_);
      Buffer output = emit(fileType);
      returnMachine(target_, std::move(machine_));
      return output;
    } catch (const FatalError&) {
      // Leaked, because LLVM may have left them half-changed.
      static_cast<void>(module_.release());
      static_cast<void>(context_.release());
      static_cast<void>(machine_.release());
      throw;
    }
  }

 private:
  static void onDiagnostic(LLVMDiagnosticInfoRef info, void* diagnostics) {
    const LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(info);
    if (severity != LLVMDSError && severity != LLVMDSWarning) return;
    const std::string text = takeMessage(LLVMGetDiagInfoDescription(info));
    // A hint that LLVM cannot follow costs only speed.
    if (text.find("loop not unrolled") == std::string::npos) *static_cast<std::string*>(diagnostics) += text + "\n";
  }

  // `message` is freed whether or not the step failed.
  void check(bool failed, char* message, const char* doing) const {
    const std::string text = diagnostics_ + takeMessage(message);
    if (!failed && diagnostics_.empty()) return;
    throw std::runtime_error(std::string("LLVM could not ") + doing + ": " + text);
  }

  void parse(const std::string& ir) {
    // The parser takes the buffer over.
    LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRange(ir.c_str(), ir.size(), "kernel", true);
    LLVMModuleRef module = nullptr;
    char* message = nullptr;
    bool failed = false;
    catchingFatalErrors([&] { failed = LLVMParseIRInContext(context_.get(), text, &module, &message); });
    module_.reset(module);
    check(failed, message, "parse the IR");
  }

  void verify() const {
    char* message = nullptr;
    const bool failed = LLVMVerifyModule(module_.get(), LLVMReturnStatusAction, &message);
    check(failed, message, "verify the IR");
  }

  void retarget() const {
    LLVMSetTarget(module_.get(), target_.triple.c_str());
    const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(LLVMCreateTargetDataLayout(machine_.get()));
    LLVMSetModuleDataLayout(module_.get(), layout.get());

    // Kernels never unwind. Their unwind tables would go into a process-wide list that slows every C++ exception.
    const std::string name = "nounwind";
    LLVMAttributeRef noUnwind =
        LLVMCreateEnumAttribute(context_.get(), LLVMGetEnumAttributeKindForName(name.c_str(), name.size()), 0);
    for (LLVMValueRef f = LLVMGetFirstFunction(module_.get()); f; f = LLVMGetNextFunction(f)) {
      LLVMAddAttributeAtIndex(f, LLVMAttributeFunctionIndex, noUnwind);
    }
  }

  void optimise(const std::string& passes) const {
    const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(LLVMCreatePassBuilderOptions());
    LLVMPassBuilderOptionsSetLoopVectorization(options.get(), true);
    LLVMPassBuilderOptionsSetLoopInterleaving(options.get(), true);
    LLVMPassBuilderOptionsSetLoopUnrolling(options.get(), true);
    LLVMPassBuilderOptionsSetSLPVectorization(options.get(), false);
    LLVMErrorRef error = nullptr;
    catchingFatalErrors([&] { error = LLVMRunPasses(module_.get(), passes.c_str(), machine_.get(), options.get()); });
    throwIfError(error, "run the passes");
    check(false, nullptr, "run the passes");
  }

  Buffer emit(LLVMCodeGenFileType fileType) const {
    LLVMMemoryBufferRef output = nullptr;
    char* message = nullptr;
    bool failed = false;
    catchingFatalErrors([&] {
      failed = LLVMTargetMachineEmitToMemoryBuffer(machine_.get(), module_.get(), fileType, &message, &output);
    });
    Buffer buffer(output);
    check(failed, message, "generate code");
    return buffer;
  }

  const MachineTarget& target_;
  std::string diagnostics_;
  Machine machine_;
  Owned<LLVMContextRef, LLVMContextDispose> context_;
  Owned<LLVMModuleRef, LLVMDisposeModule> module_;
};

}  // namespace

Code compile(const std::string& ir, const MachineTarget& target, const std::string& passes) {
  if (!hasHostArchitecture(target)) throw std::runtime_error("Code for '" + target.triple + "' cannot run here");
  return link(Compilation(target).run(ir, passes, LLVMObjectFile), "kernel");
}

std::string assemble(const std::string& ir, const MachineTarget& target, const std::string& passes) {
  const Buffer text = Compilation(target).run(ir, passes, LLVMAssemblyFile);
  return mendAssembly({LLVMGetBufferStart(text.get()), LLVMGetBufferSize(text.get())}, target);
}

}  // namespace abreast
