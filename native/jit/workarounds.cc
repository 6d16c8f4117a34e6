#include "jit/workarounds.h"

#include <string>
#include <string_view>
#include <utility>

#include "jit/llvm.h"

namespace abreast {
namespace {

// With NaN on the left, the x86 target takes a true result for 255. The passes leave no constant there, but an opaque
// value can turn out to be one.
void moveConstantRight(LLVMValueRef comparison) {
  const LLVMRealPredicate predicate = LLVMGetFCmpPredicate(comparison);
  LLVMValueRef left = LLVMGetOperand(comparison, 0);
  if ((predicate != LLVMRealOEQ && predicate != LLVMRealUNE) || !LLVMIsConstant(left)) return;
  LLVMSetOperand(comparison, 0, LLVMGetOperand(comparison, 1));
  LLVMSetOperand(comparison, 1, left);
}

// The GPU target has no product of two bits.
void replaceProductOfBits(LLVMValueRef product, LLVMContextRef context) {
  if (LLVMTypeOf(product) != LLVMInt1TypeInContext(context)) return;
  const Owned<LLVMBuilderRef, LLVMDisposeBuilder> builder(LLVMCreateBuilderInContext(context));
  LLVMPositionBuilderBefore(builder.get(), product);
  LLVMReplaceAllUsesWith(product,
                         LLVMBuildAnd(builder.get(), LLVMGetOperand(product, 0), LLVMGetOperand(product, 1), ""));
  LLVMInstructionEraseFromParent(product);
}

}  // namespace

void revealOpaqueValues(LLVMModuleRef module, const MachineTarget& target) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
    size_t length = 0;
    const char* name = LLVMGetValueName2(f, &length);
    const std::string_view prefix = "opaque.";
    if (std::string_view(name, length).rfind(prefix, 0) != 0) continue;
    // This code generator simplifies IR too, so it gets an intrinsic that it turns into a move.
    if (target.triple.rfind("nvptx", 0) == 0) {
      const std::string move = "llvm.nvvm.move." + std::string(name + prefix.size(), length - prefix.size());
      LLVMSetValueName2(f, move.c_str(), move.size());
      continue;
    }
    while (LLVMUseRef use = LLVMGetFirstUse(f)) {
      LLVMValueRef call = LLVMGetUser(use);
      LLVMReplaceAllUsesWith(call, LLVMGetOperand(call, 0));
      LLVMInstructionEraseFromParent(call);
    }
  }
}

void avoidCodeGeneratorFaults(LLVMModuleRef module) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(f); block; block = LLVMGetNextBasicBlock(block)) {
      for (LLVMValueRef next = LLVMGetFirstInstruction(block); next;) {
        LLVMValueRef each = std::exchange(next, LLVMGetNextInstruction(next));
        const LLVMOpcode opcode = LLVMGetInstructionOpcode(each);
        if (opcode == LLVMFCmp) moveConstantRight(each);
        if (opcode == LLVMMul) replaceProductOfBits(each, LLVMGetModuleContext(module));
      }
    }
  }
}

}  // namespace abreast
