#include "jit/workarounds.h"

#include <string>
#include <string_view>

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

bool isGpu(const MachineTarget& target) { return target.triple.rfind("nvptx", 0) == 0; }

// The GPU's code generator simplifies IR too. It cannot see through this intrinsic, and turns it into a move.
std::string moveOf(std::string_view type) { return "llvm.nvvm.move." + std::string(type); }

bool takesLowBit(LLVMValueRef instruction, LLVMOpcode opcode) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind) return false;
  if (opcode == LLVMTrunc) return LLVMGetIntTypeWidth(type) == 1;
  return opcode == LLVMAnd && LLVMGetOperand(instruction, 1) == LLVMConstInt(type, 1, false);
}

// Where only its low bit is used, the GPU target narrows a product to one bit, and then has no instruction for it.
void hideOperand(LLVMModuleRef module, LLVMValueRef instruction) {
  LLVMValueRef operand = LLVMGetOperand(instruction, 0);
  LLVMTypeRef type = LLVMTypeOf(operand);
  const unsigned bits = LLVMGetIntTypeWidth(type);
  if (bits != 16 && bits != 32 && bits != 64) return;
  const std::string name = moveOf("i" + std::to_string(bits));
  LLVMTypeRef signature = LLVMFunctionType(type, &type, 1, false);
  LLVMValueRef move = LLVMGetNamedFunction(module, name.c_str());
  if (!move) move = LLVMAddFunction(module, name.c_str(), signature);
  const Owned<LLVMBuilderRef, LLVMDisposeBuilder> builder(LLVMCreateBuilderInContext(LLVMGetModuleContext(module)));
  LLVMPositionBuilderBefore(builder.get(), instruction);
  LLVMSetOperand(instruction, 0, LLVMBuildCall2(builder.get(), signature, move, &operand, 1, ""));
}

}  // namespace

void revealOpaqueValues(LLVMModuleRef module, const MachineTarget& target) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
    size_t length = 0;
    const char* name = LLVMGetValueName2(f, &length);
    const std::string_view prefix = "opaque.";
    if (std::string_view(name, length).rfind(prefix, 0) != 0) continue;
    if (isGpu(target)) {
      const std::string move = moveOf(std::string_view(name, length).substr(prefix.size()));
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

void avoidCodeGeneratorFaults(LLVMModuleRef module, const MachineTarget& target) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(f); block; block = LLVMGetNextBasicBlock(block)) {
      for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each)) {
        const LLVMOpcode opcode = LLVMGetInstructionOpcode(each);
        if (opcode == LLVMFCmp) moveConstantRight(each);
        if (isGpu(target) && takesLowBit(each, opcode)) hideOperand(module, each);
      }
    }
  }
}

}  // namespace abreast
