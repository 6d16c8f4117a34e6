// What a distribution's LLVM takes from the system and the JIT has no use for. With these, a prebuilt addon needs no
// terminfo library, and no glibc as new as 2.36.
#ifdef __linux__

#include <sys/random.h>

#include <cstdint>

extern "C" {

// LLVM asks whether the terminal has colours, and takes a failure for no.
int setupterm(char*, int, int*) { return -1; }
int tigetnum(char*) { return -1; }
void* set_curterm(void*) { return nullptr; }
int del_curterm(void*) { return -1; }

// LLVM names temporary files with it.
uint32_t arc4random() noexcept {
  uint32_t value = 0;
  return getrandom(&value, sizeof value, 0) == sizeof value ? value : 0;
}
}

#endif
