// How many threads this process can keep running at once.
#pragma once

#include <optional>
#include <string>

namespace abreast {

// The cores in the calling thread's affinity mask, capped by the cgroup quota. At least 1, and read afresh each time.
int usableCores() noexcept;

// The tightest CPU quota, in cores rounded up, on the process's cgroups (v1 or v2) and their visible ancestors.
// `root` goes before every path that is read, so that tests can supply a file tree of their own.
std::optional<int> cgroupQuota(const std::string& root);

}  // namespace abreast
