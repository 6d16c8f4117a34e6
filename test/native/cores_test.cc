#include "pool/cores.h"

#include <sched.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "check.h"

namespace {

namespace fs = std::filesystem;
using Files = std::map<std::string, std::string>;

// 0 for no quota.
int quotaWith(const std::string& mounts, const std::string& cgroups, Files files) {
  std::string root = fs::temp_directory_path() / "abreast-cgroup-XXXXXX";
  CHECK(mkdtemp(root.data()));
  files["/proc/self/mountinfo"] = "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts;
  files["/proc/self/cgroup"] = cgroups;
  for (const auto& [path, text] : files) {
    fs::create_directories(fs::path(root + path).parent_path());
    std::ofstream(root + path) << text << "\n";
  }
  const int quota = abreast::cgroupQuota(root).value_or(0);
  fs::remove_all(root);
  return quota;
}

void readsV2() {
  const std::string mount = "30 21 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw";
  CHECK(quotaWith(mount, "0::/", {}) == 0);
  CHECK(quotaWith(mount, "0::/", {{"/cg/cpu.max", "max 100000"}}) == 0);
  CHECK(quotaWith(mount, "0::/", {{"/cg/cpu.max", "250000 100000"}}) == 3);
  CHECK(quotaWith(mount, "0::/", {{"/cg/cpu.max", "1000 100000"}}) == 1);
  CHECK(quotaWith(mount, "0::/a/b", {{"/cg/a/cpu.max", "200 100"}, {"/cg/a/b/cpu.max", "800 100"}}) == 2);
  CHECK(quotaWith(mount, "0::/a/b", {{"/cg/a/cpu.max", "800 100"}, {"/cg/a/b/cpu.max", "400 100"}}) == 4);
  CHECK(quotaWith(mount, "0::/a", {{"/cg/other/cpu.max", "100 100"}}) == 0);
}

void readsV1() {
  const std::string cgroups = "5:cpuset:/elsewhere\n4:cpu,cpuacct:/pod/app\n0::/";
  const auto quotaAt = [](const std::string& directory, const std::string& quota) {
    return Files{{directory + "/cpu.cfs_quota_us", quota}, {directory + "/cpu.cfs_period_us", "100"}};
  };
  const std::string whole = "31 21 0:27 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct";
  CHECK(quotaWith(whole, cgroups, quotaAt("/cg/cpu/pod/app", "-1")) == 0);
  CHECK(quotaWith(whole, cgroups, quotaAt("/cg/cpu/pod", "300")) == 3);
  // As in a container, which mounts only its own subtree.
  const std::string subtree = "31 21 0:27 /pod /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct";
  CHECK(quotaWith(subtree, cgroups, quotaAt("/cg/cpu", "500")) == 5);
  CHECK(quotaWith(subtree, cgroups, quotaAt("/cg/cpu/app", "200")) == 2);
  CHECK(quotaWith("32 21 0:28 / /cg/cpu rw - cgroup cgroup rw,cpuset", cgroups, quotaAt("/cg/cpu", "100")) == 0);
}

void honoursAffinity() {
#ifdef __linux__
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(abreast::usableCores() == 1);
  }).join();
#endif
}

}  // namespace

void testCores() {
  readsV2();
  readsV1();
  CHECK(quotaWith("nonsense - cgroup2", "nonsense", {}) == 0);
  honoursAffinity();
}
