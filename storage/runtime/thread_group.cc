#include "storage/runtime/thread_group.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

namespace freshet {
namespace {

std::array<std::atomic<int>, CPU_SETSIZE> groups_on_core;

// Among equals it prefers the present core, which the scheduler found free.
int ChooseCore(const cpu_set_t& allowed) {
  int best = std::max(sched_getcpu(), 0);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed) && groups_on_core[core] < groups_on_core[best]) best = core;
  }
  return best;
}

}  // namespace

ThreadGroup::ThreadGroup() { sched_getaffinity(0, sizeof allowed_, &allowed_); }

void ThreadGroup::Join() {
  const std::lock_guard lock(mutex_);
  threads_.push_back(gettid());
  if (core_) Place(threads_.back());
}

void ThreadGroup::Leave() {
  const std::lock_guard lock(mutex_);
  std::erase(threads_, gettid());
}

void ThreadGroup::Gather() {
  const std::lock_guard lock(mutex_);
  if (core_) return;
  core_ = ChooseCore(allowed_);
  ++groups_on_core[*core_];
  for (const pid_t thread : threads_) Place(thread);
}

void ThreadGroup::Spread() {
  const std::lock_guard lock(mutex_);
  if (!core_) return;
  --groups_on_core[*core_];
  core_.reset();
  for (const pid_t thread : threads_) Place(thread);
}

void ThreadGroup::Place(pid_t thread) const {
  cpu_set_t cores = allowed_;
  if (core_) {
    CPU_ZERO(&cores);
    CPU_SET(*core_, &cores);
  }
  sched_setaffinity(thread, sizeof cores, &cores);
}

}  // namespace freshet
