// The least that the C++ tests need from a framework.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#define CHECK(condition)                                                           \
  do {                                                                             \
    if (!(condition)) {                                                            \
      std::fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      std::_Exit(1);                                                               \
    }                                                                              \
  } while (false)

template <typename Body>
void onThreads(int count, Body body) {
  std::vector<std::thread> threads;
  for (int i = 0; i < count; i++) threads.emplace_back(body, i);
  for (std::thread& thread : threads) thread.join();
}

inline void awaitCount(const std::atomic<int>& counter, int count) {
  while (counter.load(std::memory_order_relaxed) < count) std::this_thread::yield();
}

void testStepper();
void testPool();
void testCores();
void testSafepoints();
void testPgas();
void testReplay(const char* library, const char* recording);
