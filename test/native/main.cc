// Tests native/pool and native/pgas without Node or LLVM, so that the sanitizers see all of it.
// scripts/check-native.mjs runs this. The arguments are pairs: a library that holds a generated kernel, and a launch of
// it to replay.
#include "check.h"

int main(int count, char** arguments) {
  for (int k = 1; k + 1 < count; k += 2) testReplay(arguments[k], arguments[k + 1]);
  testStepper();
  testCores();
  testPool();
  testSafepoints();
  testPgas();
  std::puts("ok");
}
