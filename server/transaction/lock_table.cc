#include "server/transaction/lock_table.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "server/transaction/interrupter.h"
#include "server/transaction/session_activity.h"

namespace freshet {
namespace {

// A large transaction lets others at the table between slices of this many locks.
constexpr size_t kReleaseSlice = 4096;

constexpr uint8_t Bit(LockMode mode) { return static_cast<uint8_t>(1U << static_cast<int>(mode)); }

// By mode, the modes that conflict with it. The lowest bit is kAccessShare.
constexpr std::array<uint8_t, 8> kConflicts = {0b1000'0000, 0b1100'0000, 0b1111'0000, 0b1111'1000,
                                               0b1110'1100, 0b1111'1100, 0b1111'1110, 0b1111'1111};

uint8_t ConflictsOf(LockMode mode) { return kConflicts[static_cast<size_t>(mode)]; }

}  // namespace

LockId RowLock(RelationId table, uint64_t key_hash) {
  constexpr uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  return LockId{key_hash + static_cast<uint32_t>(table) * kOddMultiplier};
}

LockId TableLock(RelationId table) { return RowLock(table, 0); }

LockId AdvisoryKey::lock() const { return LockId{absl::HashOf(database, is_pair, number)}; }

size_t LockTable::held() const {
  const std::lock_guard guard(mutex_);
  return sole_.size() + crowds_.size();
}

size_t LockTable::waiting() const {
  const std::lock_guard guard(mutex_);
  size_t count = 0;
  for (const auto& [lock, crowd] : crowds_) count += crowd.queue.size();
  return count;
}

std::vector<LockReport> LockTable::Report(std::span<const LockId> others) const {
  std::vector<LockReport> reports;
  const std::lock_guard guard(mutex_);
  for (const LockId lock : others) ReportHolders(lock, reports);
  for (const auto& [lock, key] : advisory_keys_) ReportHolders(lock, reports);
  for (const auto& [lock, crowd] : crowds_) {
    for (const Request* request : crowd.queue)
      reports.push_back({lock, request->owner->party_.process_id_, request->mode});
  }
  for (LockReport& report : reports) {
    if (const auto key = advisory_keys_.find(report.lock); key != advisory_keys_.end())
      report.advisory = key->second;
  }
  return reports;
}

void LockTable::ReportHolders(LockId lock, std::vector<LockReport>& reports) const {
  std::map<int32_t, Modes> holders;  // A session and its transaction are one.
  const auto add = [&holders](const Grant& grant) {
    holders[grant.owner->party_.process_id_] |= grant.modes;
  };
  if (const auto sole = sole_.find(lock); sole != sole_.end()) add(sole->second);
  if (const auto crowd = crowds_.find(lock); crowd != crowds_.end())
    std::ranges::for_each(crowd->second.grants, add);
  for (const auto& [process_id, modes] : holders) {
    for (size_t index = 0; index < kConflicts.size(); ++index) {
      const auto mode = static_cast<LockMode>(index);
      if ((modes & Bit(mode)) != 0) reports.push_back({lock, process_id, mode, /*granted=*/true});
    }
  }
}

std::vector<int32_t> LockTable::BlockersOf(int32_t process_id) const {
  std::set<int32_t> process_ids;
  const std::lock_guard guard(mutex_);
  for (const auto& [lock, crowd] : crowds_) {
    for (const Request* request : crowd.queue) {
      if (request->owner->party_.process_id_ != process_id) continue;
      for (const LockSet* blocker : Blockers(*request, /*counts_queue=*/true))
        process_ids.insert(blocker->process_id_);
    }
  }
  return {process_ids.begin(), process_ids.end()};
}

// With kBusy, the lock is left in `crowds_`.
LockTable::Outcome LockTable::TryGrant(Request& request) {
  const Modes wanted = Bit(request.mode);
  const auto add_to = [wanted](Grant& grant) {
    const bool held_before = (grant.modes & wanted) != 0;
    grant.modes |= wanted;
    return held_before ? Outcome::kHeldBefore : Outcome::kGranted;
  };

  auto crowd = crowds_.find(request.lock);
  if (crowd == crowds_.end()) {
    const auto sole = sole_.try_emplace(request.lock, Grant{request.owner, 0}).first;
    if (sole->second.owner == request.owner) return add_to(sole->second);
    crowd = crowds_.emplace(request.lock, Crowd{{sole->second}}).first;
    sole_.erase(sole);
  }

  std::vector<Grant>& grants = crowd->second.grants;
  const auto own = std::ranges::find(grants, request.owner, &Grant::owner);
  if (own != grants.end() && (own->modes & wanted) != 0) return Outcome::kHeldBefore;
  request.skips_queue |= std::ranges::any_of(
      grants, [&](const Grant& grant) { return &grant.owner->party_ == &request.owner->party_; });
  if (!Blockers(request, /*counts_queue=*/true).empty()) return Outcome::kBusy;
  if (own != grants.end()) return add_to(*own);
  grants.push_back({request.owner, wanted});
  return Outcome::kGranted;
}

void LockTable::Wait(Request& request, std::unique_lock<std::mutex>& guard,
                     const CancelToken& cancel) {
  using std::chrono::steady_clock;
  LockSet& party = request.owner->party_;
  const steady_clock::time_point deadline = party.timeout_.count() > 0
                                                ? steady_clock::now() + party.timeout_
                                                : steady_clock::time_point::max();
  const WaitScope wait({"Lock", request.wait_event});
  Crowd& crowd = crowds_.at(request.lock);
  // So that whoever hands the lock on, perhaps in a destructor, need not allocate.
  crowd.grants.reserve(crowd.grants.size() + crowd.queue.size() + 1);
  crowd.queue.push_back(&request);
  party.awaited_ = &request;
  try {
    ResolveDeadlock(request);
    while (party.awaited_ != nullptr) {
      if (cancel.cancelled())
        throw SqlError(SqlState::kQueryCanceled, "canceling statement due to user request");
      const steady_clock::time_point now = steady_clock::now();
      if (now >= deadline)
        throw SqlError(SqlState::kLockNotAvailable, "canceling statement due to lock timeout");
      party.granted_.wait_until(guard, std::min(deadline, now + kCancelCheckInterval));
    }
  } catch (...) {
    if (party.awaited_ == nullptr) return;  // It has the lock, which must be recorded.
    LeaveQueue(request);
    throw;
  }
}

// The parties that hold the lock in a mode that conflicts, or else are ahead in the queue for one.
std::vector<const LockSet*> LockTable::Blockers(const Request& request, bool counts_queue) const {
  const Crowd& crowd = crowds_.at(request.lock);
  std::vector<const LockSet*> blockers;
  for (const Grant& grant : crowd.grants) {
    const LockSet* holder = &grant.owner->party_;
    if ((grant.modes & request.excluded) != 0 && holder != &request.owner->party_)
      blockers.push_back(holder);
  }
  if (!counts_queue || request.skips_queue) return blockers;
  // The nearest of those that conflict with all modes waits for the rest, so it stands for them.
  auto earlier = std::find(crowd.queue.rbegin(), crowd.queue.rend(), &request);
  earlier = earlier == crowd.queue.rend() ? crowd.queue.rbegin() : std::next(earlier);
  for (; earlier != crowd.queue.rend(); ++earlier) {
    const Request& other = **earlier;
    if ((Bit(other.mode) & request.excluded) == 0) continue;
    blockers.push_back(&other.owner->party_);
    if (other.excluded == kConflicts.back() && !other.skips_queue) break;
  }
  return blockers;
}

// The requests along a chain of waits that leads from `request` back to it. Empty if there is none.
std::vector<LockTable::Request*> LockTable::FindCycle(const Request& request,
                                                      bool counts_queue) const {
  const LockSet* start = &request.owner->party_;
  std::map<const LockSet*, const LockSet*> reached_from;
  std::vector<const LockSet*> unvisited = {start};
  while (!unvisited.empty() && !reached_from.contains(start)) {
    const LockSet* waiter = unvisited.back();
    unvisited.pop_back();
    if (waiter->awaited_ == nullptr) continue;
    for (const LockSet* blocker : Blockers(*waiter->awaited_, counts_queue)) {
      if (reached_from.emplace(blocker, waiter).second) unvisited.push_back(blocker);
    }
  }
  std::vector<Request*> cycle;
  if (!reached_from.contains(start)) return cycle;
  const LockSet* waiter = start;
  do {
    waiter = reached_from.at(waiter);
    cycle.push_back(waiter->awaited_);
  } while (waiter != start);
  return cycle;
}

// Only a new wait can close a cycle, since whoever is handed a lock has just stopped waiting. One
// that is due to the order of a queue is broken by giving up that order.
void LockTable::ResolveDeadlock(Request& request) {
  while (request.owner->party_.awaited_ != nullptr) {
    const std::vector<Request*> cycle = FindCycle(request, /*counts_queue=*/true);
    if (cycle.empty()) return;
    if (!FindCycle(request, /*counts_queue=*/false).empty()) {
      throw SqlError(SqlState::kDeadlockDetected, "deadlock detected")
          .WithDetail("This transaction needs a lock whose holder is waiting for it in turn.")
          .WithHint("Run the transaction again.");
    }
    for (Request* waiting : cycle) waiting->skips_queue = true;
    for (const Request* waiting : cycle) HandOn(waiting->lock);
  }
}

void LockTable::LeaveQueue(Request& request) {
  std::erase(crowds_.at(request.lock).queue, &request);
  request.owner->party_.awaited_ = nullptr;
  HandOn(request.lock);
}

// Grants what can now be granted of a lock in `crowds_`.
void LockTable::HandOn(LockId lock) {
  const auto crowd = crowds_.find(lock);
  auto& [grants, queue] = crowd->second;
  Modes awaited_earlier = 0;
  std::erase_if(queue, [&grants = grants, &awaited_earlier](const Request* request) {
    LockSet& party = request->owner->party_;
    const auto blocks = [&](const Grant& grant) {
      return (grant.modes & request->excluded) != 0 && &grant.owner->party_ != &party;
    };
    const bool is_behind = !request->skips_queue && (awaited_earlier & request->excluded) != 0;
    if (is_behind || std::ranges::any_of(grants, blocks)) {
      awaited_earlier |= Bit(request->mode);
      return false;
    }
    auto own = std::ranges::find(grants, request->owner, &Grant::owner);
    if (own == grants.end()) own = grants.insert(own, {request->owner, 0});
    own->modes |= Bit(request->mode);
    party.awaited_ = nullptr;
    party.granted_.notify_one();
    return true;
  });
  if (!grants.empty()) return;
  crowds_.erase(crowd);
  advisory_keys_.erase(lock);
}

void LockTable::Release(const LockSet& owner, LockId lock, LockMode mode) {
  const auto others = static_cast<Modes>(~Bit(mode));
  if (const auto sole = sole_.find(lock); sole != sole_.end()) {
    sole->second.modes &= others;
    if (sole->second.modes != 0) return;
    sole_.erase(sole);
    if (!advisory_keys_.empty()) advisory_keys_.erase(lock);
    return;
  }
  std::vector<Grant>& grants = crowds_.at(lock).grants;
  const auto own = std::ranges::find(grants, &owner, &Grant::owner);
  own->modes &= others;
  if (own->modes == 0) grants.erase(own);
  HandOn(lock);
}

LockSet::~LockSet() { ReleaseAllBut(0); }

// Comes first, so that no lock is taken that the set then fails to record.
void LockSet::MakeRoom(size_t more) {
  const size_t needed = held_.size() + more;
  if (needed <= held_.capacity()) return;
  held_modes_.reserve(needed + needed / 2);
  held_.reserve(needed + needed / 2);
}

bool LockSet::Take(LockTable::Request request, std::unique_lock<std::mutex>& guard,
                   const CancelToken& cancel) {
  const LockTable::Outcome outcome = table_.TryGrant(request);
  if (outcome == LockTable::Outcome::kHeldBefore) return false;
  if (outcome == LockTable::Outcome::kBusy && impatient_) throw WouldWait();
  if (outcome == LockTable::Outcome::kBusy) table_.Wait(request, guard, cancel);
  held_.push_back(request.lock);
  held_modes_.push_back(request.mode);
  return true;
}

void LockSet::Acquire(std::span<const LockId> locks, const CancelToken& cancel, LockMode mode) {
  MakeRoom(locks.size());
  std::unique_lock guard(table_.mutex_);
  for (const LockId lock : locks) Take({this, lock, mode, ConflictsOf(mode)}, guard, cancel);
}

bool LockSet::TryAcquire(LockId lock, LockMode mode) {
  MakeRoom(1);
  const std::lock_guard guard(table_.mutex_);
  return TryTake(lock, mode);
}

// The key is forgotten with the lock, which after this is held by someone, whatever the outcome.
void LockSet::Acquire(const AdvisoryKey& key, const CancelToken& cancel, LockMode mode) {
  MakeRoom(1);
  std::unique_lock guard(table_.mutex_);
  table_.advisory_keys_.emplace(key.lock(), key);
  Take({this, key.lock(), mode, ConflictsOf(mode), "advisory"}, guard, cancel);
}

bool LockSet::TryAcquire(const AdvisoryKey& key, LockMode mode) {
  MakeRoom(1);
  const std::lock_guard guard(table_.mutex_);
  table_.advisory_keys_.emplace(key.lock(), key);
  return TryTake(key.lock(), mode);
}

// The caller has made room, and holds the table's mutex.
bool LockSet::TryTake(LockId lock, LockMode mode) {
  LockTable::Request request{this, lock, mode, ConflictsOf(mode)};
  const LockTable::Outcome outcome = table_.TryGrant(request);
  if (outcome == LockTable::Outcome::kGranted) {
    held_.push_back(lock);
    held_modes_.push_back(mode);
  }
  return outcome != LockTable::Outcome::kBusy;
}

bool LockSet::LockWholeTable(RelationId table, LockMode mode, const CancelToken& cancel) {
  if (OwnsTable(table)) return false;
  MakeRoom(1);
  std::unique_lock guard(table_.mutex_);
  return Take({this, TableLock(table), mode, ConflictsOf(mode), "relation"}, guard, cancel);
}

bool LockSet::TryLockWholeTable(RelationId table, LockMode mode) {
  return TryAcquire(TableLock(table), mode);
}

bool LockSet::ShareTable(RelationId table, const CancelToken& cancel) {
  return LockWholeTable(table, LockMode::kRowExclusive, cancel);
}

bool LockSet::OwnTable(RelationId table, const CancelToken& cancel) {
  if (OwnsTable(table)) return false;
  // After CloseTable the first is held already, and has not waited for the writers.
  if (!LockWholeTable(table, LockMode::kAccessExclusive, cancel))
    LockWholeTable(table, LockMode::kExclusive, cancel);
  owned_tables_.push_back({table, size()});
  return true;
}

void LockSet::CloseTable(RelationId table, const CancelToken& cancel) {
  constexpr auto kAllButWriters = static_cast<uint8_t>(~Bit(LockMode::kRowExclusive));
  MakeRoom(1);
  std::unique_lock guard(table_.mutex_);
  Take({this, TableLock(table), LockMode::kAccessExclusive, kAllButWriters, "relation"}, guard,
       cancel);
}

bool LockSet::OwnsTable(RelationId table) const {
  return std::ranges::find(owned_tables_, table, &OwnedTable::id) != owned_tables_.end();
}

void LockSet::ReleaseAllBut(size_t first_count) {
  while (!owned_tables_.empty() && owned_tables_.back().held_count > first_count)
    owned_tables_.pop_back();
  // Newest first, so that a table stays locked until its rows are free.
  while (size() > first_count) {
    const size_t kept = size() - std::min(size() - first_count, kReleaseSlice);
    const std::lock_guard guard(table_.mutex_);
    for (; size() > kept; held_.pop_back(), held_modes_.pop_back())
      table_.Release(*this, held_.back(), held_modes_.back());
    const auto shrink = [](auto& locks) {
      if (locks.capacity() > 16 * std::max(locks.size(), kReleaseSlice)) locks.rehash(0);
    };
    shrink(table_.sole_);
    shrink(table_.crowds_);
    shrink(table_.advisory_keys_);
  }
}

void LockSet::Release(LockId lock, LockMode mode) {
  size_t index = size() - 1;
  while (held_[index] != lock || held_modes_[index] != mode) --index;
  held_.erase(held_.begin() + static_cast<ptrdiff_t>(index));
  held_modes_.erase(held_modes_.begin() + static_cast<ptrdiff_t>(index));
  const std::lock_guard guard(table_.mutex_);
  table_.Release(*this, lock, mode);
}

size_t LockSet::bytes() const {
  constexpr size_t kTableBytesPerLock = 44;  // A slot of 25 bytes, in a table over half full.
  return held_.capacity() * (sizeof(LockId) + sizeof(LockMode)) + size() * kTableBytesPerLock;
}

}  // namespace freshet
