// Tests native/pool without Node or LLVM, so that the sanitizers see all of it. scripts/check-native.mjs runs this.
#include "check.h"

int main() {
  testStepper();
  testCores();
  testPool();
  std::puts("ok");
}
