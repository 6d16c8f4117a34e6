#include "jit/llvm.h"

#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm/Support/ErrorHandling.h>

#include <csetjmp>
#include <cstdio>
#include <iterator>
#include <mutex>
#include <new>

// The process may exit while another thread compiles. So the static objects of the addon, and of the LLVM that is
// linked into it, are never destroyed: they register their destructors here, and not with the C library.
extern "C" __attribute__((visibility("hidden"))) int __cxa_atexit(void (*)(void*), void*, void*) noexcept { return 0; }

namespace abreast {
namespace {

struct Recovery {
  std::jmp_buf* landing = nullptr;
  char reason[1024] = "";
};

thread_local Recovery recovery;

// LLVM exits the process if this returns. It may be built without exception support, hence the jump.
void onFatalError(const char* reason) {
  if (!recovery.landing) {
    std::fprintf(stderr, "abreast: fatal error in LLVM: %s\n", reason);
    return;
  }
  std::snprintf(recovery.reason, sizeof recovery.reason, "%s", reason);
  std::longjmp(*recovery.landing, 1);
}

// Without this, LLVM aborts when `malloc` fails.
void onBadAlloc(void*, const char* reason, bool) { onFatalError(reason); }

#define ABREAST_REGISTER_TARGET(name) \
  LLVMInitialize##name##TargetInfo(); \
  LLVMInitialize##name##Target();     \
  LLVMInitialize##name##TargetMC();   \
  LLVMInitialize##name##AsmPrinter()

void registerTargets() {
#ifdef ABREAST_TARGET_X86
  ABREAST_REGISTER_TARGET(X86);
  const char* const options[] = {
      "abreast",
      // This pass moves integers into mask registers. It is quadratic, and can take four fifths of a large compilation.
      "-disable-x86-domain-reassignment",
      // The terms of a sum are worked out in vectors, and then added one by one.
      "-force-ordered-reductions",
      // LLVM would give a shorter loop a mask in place of a remainder, and LLVM 14 then crashes on such a sum.
      "-vectorizer-min-trip-count=0",
  };
  LLVMParseCommandLineOptions(std::size(options), options, "");
#endif
#ifdef ABREAST_TARGET_AARCH64
  ABREAST_REGISTER_TARGET(AArch64);
#endif
#ifdef ABREAST_TARGET_NVPTX
  ABREAST_REGISTER_TARGET(NVPTX);
#endif
  // For inline assembly in code that is to run here.
  LLVMInitializeNativeAsmParser();
}

}  // namespace

std::string takeMessage(char* message) {
  const Owned<char*, LLVMDisposeMessage> owned(message);
  return message ? message : "";
}

std::string takeMessage(LLVMErrorRef error) {
  return Owned<char*, LLVMDisposeErrorMessage>(LLVMGetErrorMessage(error)).get();
}

void throwIfError(LLVMErrorRef error, const char* doing) {
  if (error) throw std::runtime_error(std::string("LLVM could not ") + doing + ": " + takeMessage(error));
}

void startLlvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInstallFatalErrorHandler(onFatalError);
    llvm::install_bad_alloc_error_handler(onBadAlloc);
    registerTargets();
  });
}

void catchingFatalErrors(const std::function<void()>& call) {
  struct Disarm {
    ~Disarm() { recovery.landing = nullptr; }
  } disarm;
  std::jmp_buf landing;
  recovery.landing = &landing;
  if (setjmp(landing) != 0) throw FatalError(std::string("LLVM gave up: ") + recovery.reason);
  try {
    call();
  } catch (const std::bad_alloc&) {
    throw FatalError("LLVM ran out of memory");
  }
}

}  // namespace abreast
