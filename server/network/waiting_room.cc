#include "server/network/waiting_room.h"

#include <algorithm>
#include <utility>

namespace freshet {

bool WaitingRoom::MakeRoom(const std::string& address, TimePoint now) {
  const std::lock_guard guard(mutex_);
  if (size_ < capacity_) return true;
  const auto& [crowd_address, crowd] = *std::ranges::max_element(
      guests_, {}, [](const auto& of_address) { return of_address.second.size(); });
  const auto& [number, oldest] = *crowd.begin();
  if (crowd_address == address && now - oldest.since < kGrace) return false;
  oldest.evict();
  Remove({crowd_address, number});
  return true;
}

WaitingRoom::Ticket WaitingRoom::Enter(const std::string& address, TimePoint now,
                                       std::function<void()> evict) {
  const std::lock_guard guard(mutex_);
  guests_[address].emplace(++last_number_, Guest{now, std::move(evict)});
  ++size_;
  return {address, last_number_};
}

void WaitingRoom::Leave(const Ticket& ticket) {
  const std::lock_guard guard(mutex_);
  Remove(ticket);
}

void WaitingRoom::Remove(const Ticket& ticket) {
  const auto found = guests_.find(ticket.address);
  if (found == guests_.end()) return;
  size_ -= found->second.erase(ticket.number);
  if (found->second.empty()) guests_.erase(found);
}

}  // namespace freshet
