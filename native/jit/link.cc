// Each object gets a JIT of its own. Names then cannot clash, a failed link leaves nothing behind, and disposing of
// the JIT frees all that the object ever used.
#include "jit/link.h"

#include <llvm-c/LLJIT.h>
#include <llvm/Config/llvm-config.h>

#include <cstdint>
#include <vector>

#include "jit/machine.h"
#include "jit/runtime_symbols.h"

namespace abreast {
namespace {

void disposeJit(LLVMOrcLLJITRef jit) { LLVMConsumeError(LLVMOrcDisposeLLJIT(jit)); }

struct Linker {
  std::string errors;
  Owned<LLVMOrcLLJITRef, disposeJit> jit;
};

// The cause of a failed link arrives here. The lookup itself says only that it failed.
void onError(void* linker, LLVMErrorRef error) { static_cast<Linker*>(linker)->errors += takeMessage(error) + "\n"; }

// Failing, rather than passing, on an unknown name keeps newer versions of LLVM from searching the whole process.
LLVMErrorRef defineRuntimeSymbols(LLVMOrcDefinitionGeneratorRef, void* linker, LLVMOrcLookupStateRef*,
                                  LLVMOrcLookupKind, LLVMOrcJITDylibRef library, LLVMOrcJITDylibLookupFlags,
                                  LLVMOrcCLookupSet wanted, size_t count) {
  const char prefix = LLVMOrcLLJITGetGlobalPrefix(static_cast<Linker*>(linker)->jit.get());
  std::vector<std::remove_pointer_t<LLVMOrcCSymbolMapPairs>> symbols;
  for (size_t i = 0; i < count; i++) {
    const char* name = LLVMOrcSymbolStringPoolEntryStr(wanted[i].Name);
    if (prefix != '\0' && *name == prefix) name++;
    const uintptr_t address = runtimeSymbol(name);
    if (address == 0) return LLVMCreateStringError((std::string("unresolved symbol '") + name + "'").c_str());
    const uint8_t flags = LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable;
    symbols.push_back({wanted[i].Name, {address, {flags, 0}}});
  }
  // The definitions take over one reference to each name.
  for (const auto& symbol : symbols) LLVMOrcRetainSymbolStringPoolEntry(symbol.Name);
  LLVMOrcMaterializationUnitRef definitions = LLVMOrcAbsoluteSymbols(symbols.data(), symbols.size());
  LLVMErrorRef error = LLVMOrcJITDylibDefine(library, definitions);
  if (error) LLVMOrcDisposeMaterializationUnit(definitions);
  return error;
}

LLVMOrcDefinitionGeneratorRef createGenerator(Linker* linker) {
#if LLVM_VERSION_MAJOR < 15
  return LLVMOrcCreateCustomCAPIDefinitionGenerator(defineRuntimeSymbols, linker);
#else
  return LLVMOrcCreateCustomCAPIDefinitionGenerator(defineRuntimeSymbols, linker, nullptr);
#endif
}

LLVMOrcLLJITRef createJit() {
  // This JIT only links, so the bare triple will do. Left to itself, it would probe the CPU each time.
  Machine machine = createMachine({hostTarget().triple, "", ""});
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
      builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine.release()));
  LLVMOrcLLJITRef jit = nullptr;
  throwIfError(LLVMOrcCreateLLJIT(&jit, builder), "start its linker");
  return jit;
}

}  // namespace

Code link(Buffer object, const char* entry) {
  auto linker = std::make_unique<Linker>();
  linker->jit.reset(createJit());
  LLVMOrcLLJITRef jit = linker->jit.get();
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), onError, linker.get());
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit);
  LLVMOrcJITDylibAddGenerator(library, createGenerator(linker.get()));
  throwIfError(LLVMOrcLLJITAddObjectFile(jit, library, object.release()), "load the code");

  LLVMOrcExecutorAddress address = 0;
  LLVMErrorRef error = nullptr;
  try {
    catchingFatalErrors([&] { error = LLVMOrcLLJITLookup(jit, &address, entry); });
  } catch (const FatalError&) {
    static_cast<void>(linker.release());
    throw;
  }
  if (error) throw std::runtime_error("LLVM could not link the code: " + linker->errors + takeMessage(error));
  return Code(std::shared_ptr<Linker>(std::move(linker)), reinterpret_cast<void*>(address));
}

}  // namespace abreast
