#include "jit/workarounds.h"

#include <cstdint>
#include <regex>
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

// Whether LLVM's GPU target would merge an integer operation with the one before it, and go wrong:
// - It narrows a product of which only the low bit is used, and then has no instruction for it.
// - It turns a shift into a widening product whose factor overflows.
bool mergesWrongly(LLVMValueRef instruction) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind) return false;
  const unsigned bits = LLVMGetIntTypeWidth(type);
  const auto isBy = [&](unsigned count) { return LLVMGetOperand(instruction, 1) == LLVMConstInt(type, count, false); };
  switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMTrunc:
      return bits == 1;
    case LLVMAnd:
      return isBy(1);
    case LLVMShl:
      return bits > 16 && (isBy(15) || isBy(31));
    default:
      return false;
  }
}

class GpuMender {
 public:
  explicit GpuMender(LLVMModuleRef module)
      : module_(module), context_(LLVMGetModuleContext(module)), builder_(LLVMCreateBuilderInContext(context_)) {}

  void mend(LLVMValueRef instruction) {
    if (mergesWrongly(instruction)) {
      LLVMPositionBuilderBefore(builder_.get(), instruction);
      LLVMSetOperand(instruction, 0, hidden(LLVMGetOperand(instruction, 0)));
    }
    // The driver's assembler turns a choice between the floats 1 and -0 into one between 1 and 0.
    LLVMValueRef minusZero = LLVMConstReal(LLVMFloatTypeInContext(context_), -0.0);
    for (int k = 0; k < LLVMGetNumOperands(instruction); k++) {
      if (LLVMGetOperand(instruction, k) != minusZero) continue;
      LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
      LLVMPositionBuilderBefore(builder_.get(), LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
      LLVMSetOperand(instruction, k, unforeseenMinusZero());
    }
  }

 private:
  LLVMValueRef call(const std::string& name, LLVMTypeRef type, LLVMValueRef operand = nullptr) {
    const unsigned count = operand ? 1 : 0;
    LLVMTypeRef signature = LLVMFunctionType(type, &type, count, false);
    LLVMValueRef callee = LLVMGetNamedFunction(module_, name.c_str());
    if (!callee) callee = LLVMAddFunction(module_, name.c_str(), signature);
    return LLVMBuildCall2(builder_.get(), signature, callee, &operand, count, "");
  }

  // A word at a time.
  LLVMValueRef hidden(LLVMValueRef value) {
    LLVMBuilderRef builder = builder_.get();
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeRef word = LLVMInt64TypeInContext(context_);
    const unsigned bits = LLVMGetIntTypeWidth(type);
    if (bits == 16 || bits == 32) return call(moveOf("i" + std::to_string(bits)), type, value);
    LLVMValueRef whole = LLVMConstNull(type);
    for (unsigned at = 0; at < bits; at += 64) {
      LLVMValueRef by = LLVMConstInt(type, at, false);
      LLVMValueRef part = LLVMBuildIntCast2(builder, LLVMBuildLShr(builder, value, by, ""), word, false, "");
      part = LLVMBuildIntCast2(builder, call(moveOf("i64"), word, part), type, false, "");
      whole = LLVMBuildOr(builder, whole, LLVMBuildShl(builder, part, by, ""), "");
    }
    return whole;
  }

  // The assembler sees through a move. It cannot know that every grid has a depth of one.
  LLVMValueRef unforeseenMinusZero() {
    LLVMTypeRef type = LLVMInt32TypeInContext(context_);
    LLVMValueRef depth = call("llvm.nvvm.read.ptx.sreg.nctaid.z", type);
    LLVMValueRef sign = LLVMBuildShl(builder_.get(), depth, LLVMConstInt(type, 31, false), "");
    return LLVMBuildBitCast(builder_.get(), sign, LLVMFloatTypeInContext(context_), "");
  }

  LLVMModuleRef module_;
  LLVMContextRef context_;
  Owned<LLVMBuilderRef, LLVMDisposeBuilder> builder_;
};

}  // namespace

void revealOpaqueValues(LLVMModuleRef module, const MachineTarget& target) {
  if (LLVMValueRef vectorForms = LLVMGetNamedGlobal(module, "llvm.compiler.used")) LLVMDeleteGlobal(vectorForms);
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
    for (LLVMUseRef use = LLVMGetFirstUse(f); use;) {
      LLVMValueRef call = LLVMGetUser(use);
      use = LLVMGetNextUse(use);
      if (!LLVMIsACallInst(call)) continue;
      LLVMReplaceAllUsesWith(call, LLVMGetOperand(call, 0));
      LLVMInstructionEraseFromParent(call);
    }
  }
}

void avoidCodeGeneratorFaults(LLVMModuleRef module, const MachineTarget& target) {
  GpuMender mender(module);
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(f); block; block = LLVMGetNextBasicBlock(block)) {
      for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each)) {
        if (LLVMGetInstructionOpcode(each) == LLVMFCmp) moveConstantRight(each);
        if (isGpu(target)) mender.mend(each);
      }
    }
  }
}

// The fault is in selecting instructions, from patterns that need not be in the IR. A mask of a shift with no sign
// never gives such a field, as that mask is dropped.
std::string mendAssembly(std::string text, const MachineTarget& target) {
  if (!isGpu(target) || text.find("bfe.u64") == std::string::npos) return text;
  static const std::regex field(R"(bfe\.u64\s+(%\w+), (%\w+), (\d+), (\d+);)");
  std::string mended;
  auto rest = text.cbegin();
  for (std::smatch match; std::regex_search(rest, text.cend(), match, field); rest = match[0].second) {
    const int first = std::stoi(match[3]), length = std::stoi(match[4]);
    const std::string mask = std::to_string(UINT64_MAX >> (64 - length));
    mended += match.prefix();
    mended += first + length <= 64 ? match.str() : match.format("shr.s64 $1, $2, $3; and.b64 $1, $1, " + mask + ";");
  }
  return mended.append(rest, text.cend());
}

}  // namespace abreast
