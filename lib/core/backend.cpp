#include "core/backend.h"

#include "core/message.h"

namespace costvol {

int task_count(std::int64_t tasks) {
  constexpr std::int64_t kMostTasks = INT32_MAX - Context::kMaxThreads;
  if (tasks > kMostTasks) {
    fail("the work has ", tasks, " pieces; it must have at most ", kMostTasks,
         ", so split the batch");
  }
  return static_cast<int>(tasks);
}

}  // namespace costvol
