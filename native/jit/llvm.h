// Ownership and error handling over LLVM's C API.
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace abreast {

template <auto dispose>
struct Disposer {
  template <typename T>
  void operator()(T* object) const {
    dispose(object);
  }
};

template <typename Ref, auto dispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Ref>, Disposer<dispose>>;

using Buffer = Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer>;

// Each of these frees its argument.
std::string takeMessage(char* message);
std::string takeMessage(LLVMErrorRef error);
void throwIfError(LLVMErrorRef error, const char* doing);

// Registers the code generators and the fatal error handler, once.
void startLlvm();

// LLVM gave up half-way. The objects that it was working on must be neither used nor destroyed.
struct FatalError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Runs `call`, and throws FatalError where LLVM would have ended the process. That skips the frames in between, so
// `call` must hold nothing that has a destructor.
void catchingFatalErrors(const std::function<void()>& call);

}  // namespace abreast
