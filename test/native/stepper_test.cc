// What only the pool uses of the stepper. test/stepper.test.ts has the rest.
#include "check.h"
#include "pool/launch.h"
#include "pool/task_stepper.h"

namespace {

using abreast::TaskStepper;

void wakeUpTreeReachesEachSeatOnce() {
  for (int seats = 1; seats <= abreast::kMaxThreads; seats++) {
    int64_t reached = 1;
    for (int seat = 0; seat < seats; seat++) {
      CHECK(seat < reached);
      const TaskStepper::Tokens children = TaskStepper(seats).tokensOf(seat, seats);
      CHECK(children.first == reached);
      reached += children.count;
    }
    CHECK(reached == seats);
  }
}

void stepsInSixtyFourBits() {
  const int64_t chunk = int64_t{1} << 50;
  const int64_t length = 8 * chunk + 3;
  const TaskStepper stepper(1024);
  std::atomic<int64_t> cursor;
  int64_t tokens = stepper.start(length, cursor, chunk).ncreate;
  for (int64_t claim = 0; claim < tokens; claim++) {
    const TaskStepper::Step step = stepper.next(length, cursor, chunk);
    CHECK(step.index == 3 + claim * chunk);
    tokens += step.ncreate;
  }
  CHECK(tokens == 8);
  CHECK(cursor == length);
}

}  // namespace

void testStepper() {
  wakeUpTreeReachesEachSeatOnce();
  stepsInSixtyFourBits();
}
