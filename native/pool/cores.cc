#include "pool/cores.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <sstream>
#include <vector>

namespace abreast {
namespace {

constexpr int kUnlimited = INT_MAX;

int affinityCores() {
#ifdef __linux__
  // One cpu_set_t holds 1,024 CPUs, and the call fails if the kernel's mask is wider than ours.
  cpu_set_t sets[8];
  if (sched_getaffinity(0, sizeof sets, sets) == 0) return CPU_COUNT_S(sizeof sets, sets);
#endif
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> fields;
  std::istringstream stream(text);
  for (std::string field; std::getline(stream, field, separator);) fields.push_back(field);
  return fields;
}

bool listsCpu(const std::string& controllers) { return ("," + controllers + ",").find(",cpu,") != std::string::npos; }

// The process's cgroup in the v2 hierarchy, or in the v1 hierarchy of the cpu controller.
std::optional<std::string> ownCgroup(const std::string& root, bool v2) {
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    if (v2 ? controllers.empty() : listsCpu(controllers)) return path;
  }
  return std::nullopt;
}

// No quota is "max" in v2, which fails to parse, and -1 in v1.
int quotaOf(const std::string& directory, bool v2) {
  long long quota = 0;
  long long period = 0;
  if (v2) {
    std::ifstream(directory + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(directory + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(directory + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return kUnlimited;
  return static_cast<int>(std::min<long long>((quota - 1) / period + 1, kUnlimited));
}

// A mount shows the subtree at `mounted`, which in a container is often the container's own cgroup. The result is
// where `cgroup` lies within that, as "" or "/a/b"; "" also if it lies outside.
std::string pathWithin(const std::string& cgroup, const std::string& mounted) {
  const std::string prefix = mounted == "/" ? "" : mounted;
  if (cgroup == "/" || cgroup.rfind(prefix + "/", 0) != 0 || cgroup.rfind("/..", 0) == 0) return "";
  return cgroup.substr(prefix.size());
}

// A line of mountinfo reads: id parent device subtree mount-point options [tags...] - type source super-options
int quotaUnderMount(const std::string& root, const std::string& line) {
  const std::vector<std::string> fields = split(line, ' ');
  const auto dash = std::find(fields.begin(), fields.end(), "-");
  if (dash - fields.begin() < 6 || fields.end() - dash < 4) return kUnlimited;
  const bool v2 = dash[1] == "cgroup2";
  if (!v2 && !(dash[1] == "cgroup" && listsCpu(dash[3]))) return kUnlimited;
  const std::optional<std::string> cgroup = ownCgroup(root, v2);
  if (!cgroup) return kUnlimited;

  int tightest = kUnlimited;
  for (std::string path = pathWithin(*cgroup, fields[3]);; path.erase(path.rfind('/'))) {
    tightest = std::min(tightest, quotaOf(root + fields[4] + path, v2));
    if (path.empty()) return tightest;
  }
}

}  // namespace

std::optional<int> cgroupQuota(const std::string& root) {
  int tightest = kUnlimited;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) tightest = std::min(tightest, quotaUnderMount(root, line));
  return tightest == kUnlimited ? std::nullopt : std::optional(tightest);
}

int usableCores() noexcept {
  const int cores = std::max(affinityCores(), 1);
  try {
    return std::min(cores, cgroupQuota("").value_or(cores));
  } catch (const std::bad_alloc&) {
    return cores;
  }
}

}  // namespace abreast
