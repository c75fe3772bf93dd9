#include "server/coordinator/watches.h"

#include <algorithm>
#include <utility>

namespace freshet {

Watch::Watch(Watches& watches, RelationId relation, std::function<void()> changed)
    : watches_(watches), changed_(std::move(changed)) {
  const std::scoped_lock lock(watches_.notify_mutex_, watches_.collect_mutex_);
  entry_ = watches_.watches_.emplace(relation, this);
}

Watch::~Watch() {
  const std::scoped_lock lock(watches_.notify_mutex_, watches_.collect_mutex_);
  watches_.watches_.erase(entry_);
}

Watches::Demands Watches::Collect() const {
  const std::lock_guard lock(collect_mutex_);
  Demands demands;
  for (const auto& [relation, watch] : watches_) {
    if (relation == kWholeCatalog) continue;
    const Epoch kept_after = watch->kept_after_;
    Epoch& least = demands.kept_after.try_emplace(relation, kept_after).first->second;
    least = std::min(least, kept_after);
    demands.ticks = demands.ticks || watch->wants_ticks_;
  }
  return demands;
}

void Watches::Notify(std::span<const RelationId> changed) const {
  const std::lock_guard lock(notify_mutex_);
  for (const RelationId relation : changed) {
    const auto [first, end] = watches_.equal_range(relation);
    for (auto entry = first; entry != end; ++entry) entry->second->changed_();
  }
}

void Watches::NotifyTicking() const {
  const std::lock_guard lock(notify_mutex_);
  for (const auto& [relation, watch] : watches_) {
    if (watch->wants_ticks_) watch->changed_();
  }
}

void Watches::NotifyAll() const {
  const std::lock_guard lock(notify_mutex_);
  for (const auto& [relation, watch] : watches_) watch->changed_();
}

}  // namespace freshet
