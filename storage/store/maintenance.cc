#include "storage/store/maintenance.h"

#include <algorithm>
#include <utility>

#include "storage/store/run_layer.h"

namespace freshet::storage {
namespace {

using Duration = std::chrono::steady_clock::duration;
using TimePoint = std::chrono::steady_clock::time_point;

// These two bound what a restart has to replay.
constexpr Duration kMaxUnfoldedAge = std::chrono::seconds(60);
constexpr size_t kMaxLogBytes = size_t{512} << 20;

// Where ranges are deleted, a log of this size is folded once it is so many times what is left of
// it. That writes little, and keeps the memory and disk of windows in step with their open state.
constexpr size_t kLeastLogBytesToShed = size_t{32} << 20;
constexpr size_t kLoggedPerLiveByte = 3;

// A commit waits for merges up to this size. Larger ones are left to RunDueWork.
constexpr size_t kMaxMergeInCommitBytes = size_t{512} << 10;

// How often to see whether the Versions that still read deleted data have gone.
constexpr Duration kReclaimInterval = std::chrono::seconds(1);

constexpr TimePoint kNever = TimePoint::max();

// Runs past 1/128 of the share are few enough as they are, and would be copied for little gain.
MergeLimits LimitsFor(size_t share_bytes) {
  return {.run_bytes = std::clamp(share_bytes / 128, size_t{64} << 10, size_t{4} << 20),
          .total_bytes = std::max(share_bytes / 8, kMaxMergeInCommitBytes)};
}

// Roughly what the runs hold in ranges that later ones delete. Nothing if none deletes any.
std::optional<size_t> CountDeletedBytes(const Version::Contents& contents) {
  std::optional<size_t> bytes;
  for (const Stack& stack : contents.stacks) {
    RangeSet deleted;
    for (size_t i = stack.layers->size(); i-- > 0;) {
      const Layer& layer = *(*stack.layers)[i];
      for (const KeyRange& range : layer.in_memory() ? deleted.ranges() : std::span<KeyRange>())
        bytes = bytes.value_or(0) + layer.BytesBefore(range.end) - layer.BytesBefore(range.first);
      deleted.Add(layer.deleted());
    }
    if (!bytes && !deleted.ranges().empty()) bytes = 0;
  }
  return bytes;
}

bool IsMostlyDeleted(const Version::Contents& contents, size_t log_bytes) {
  if (log_bytes < kLeastLogBytesToShed) return false;
  const std::optional<size_t> deleted = CountDeletedBytes(contents);
  return deleted && contents.memory_bytes <= *deleted + log_bytes / kLoggedPerLiveByte;
}

}  // namespace

Maintenance::Maintenance(LayerStacks& stacks, CommitLog& log, KeyedLayout& keyed,
                         BulkFiles& bulk_files, MemoryBudget& budget, const Clock& clock)
    : stacks_(stacks),
      log_(log),
      keyed_(keyed),
      bulk_files_(bulk_files),
      budget_(budget),
      clock_(clock),
      share_bytes_(budget.Share(MemoryUse::kRuns)),
      merge_limits_(LimitsFor(share_bytes_)),
      unfolded_since_(kNever) {}

void Maintenance::AfterStage(KeyspaceId keyspace) {
  if (budget_.IsOver(MemoryUse::kRuns)) RelievePressure();
  MergeStaged(keyspace);
}

bool Maintenance::Publish() {
  std::vector<KeyspaceId> changed;
  const VersionPtr version = stacks_.PublishNext(
      {.run_bytes = merge_limits_.run_bytes, .total_bytes = kMaxMergeInCommitBytes}, changed);

  TimePoint never = kNever;
  const bool starts_ageing = unfolded_since_.compare_exchange_strong(never, clock_.Steady());
  const auto wants_merge = [&](KeyspaceId keyspace) {
    return !ChooseMerge(*version->contents().Find(keyspace), merge_limits_).empty();
  };
  return starts_ageing || TimeUntilOld() == Duration::zero() || IsLarge() ||
         std::ranges::any_of(changed, wants_merge);
}

std::optional<Duration> Maintenance::RunDueWork() {
  for (bool merged = true; merged;) {
    const std::lock_guard lock(published_mutex_);
    if (IsLarge() || TimeUntilOld() == Duration::zero()) FoldLocked();
    merged = MergePublished();
  }
  DeleteDeadData();
  return keyed_.HasRangesToReclaim() ? kReclaimInterval : TimeUntilOld();
}

void Maintenance::Fold() {
  {
    const std::lock_guard lock(published_mutex_);
    FoldLocked();
  }
  DeleteDeadData();
}

void Maintenance::FoldIfLarge() {
  const std::lock_guard lock(published_mutex_);
  if (IsLarge()) FoldLocked();
}

void Maintenance::OnFold(std::function<void()> callback) {
  const std::lock_guard lock(callback_mutex_);
  on_fold_ = std::move(callback);
}

// At half the share, so that writers have the other half to fill while the fold runs.
bool Maintenance::IsLarge() const {
  const VersionPtr version = stacks_.Current();
  const size_t memory_bytes = version->contents().memory_bytes;
  return memory_bytes >= share_bytes_ / 2 || log_.bytes() >= kMaxLogBytes ||
         (memory_bytes >= share_bytes_ / 4 && budget_.IsOver(MemoryUse::kRuns)) ||
         IsMostlyDeleted(version->contents(), log_.bytes());
}

std::optional<Duration> Maintenance::TimeUntilOld() const {
  const TimePoint since = unfolded_since_;
  if (since == kNever) return std::nullopt;
  return std::max(since + kMaxUnfoldedAge - clock_.Steady(), Duration::zero());
}

void Maintenance::FoldLocked() {
  const TimePoint since = unfolded_since_.exchange(kNever);
  VersionPtr version = stacks_.ClaimAll();
  const uint64_t number = version->number();
  if (number == version->contents().base->version) {
    stacks_.AbandonClaim();
    return;
  }
  try {
    stacks_.FinishFold(keyed_.Fold(version->contents()));
  } catch (...) {
    stacks_.AbandonClaim();
    unfolded_since_ = std::min(since, clock_.Steady());
    throw;
  }
  version.reset();
  NotifyFolded();
  log_.Trim(number);
}

bool Maintenance::MergePublished() {
  const std::optional<LayerGroup> group = stacks_.ClaimMerge(merge_limits_);
  if (!group) return false;
  try {
    stacks_.FinishMerge(*group, MergeLayers(group->layers));
  } catch (...) {
    stacks_.AbandonClaim();
    throw;
  }
  NotifyFolded();
  return true;
}

void Maintenance::MergeStaged(KeyspaceId keyspace) {
  // Rather than wait for another worker, leave the merge to a later Stage or to the commit.
  const std::unique_lock lock(staged_mutex_, std::try_to_lock);
  if (!lock) return;
  if (const auto group = stacks_.ChooseStagedMerge(keyspace, merge_limits_)) {
    stacks_.ReplaceStaged(*group, MergeLayers(group->layers));
  }
}

// It waits only for work that is already under way, never for a commit or a reader, so it cannot
// deadlock. The floors keep it from writing tiny files when the memory is pinned by old Versions.
void Maintenance::RelievePressure() {
  const auto published_is_worth_folding = [&] {
    return budget_.IsOver(MemoryUse::kRuns) &&
           stacks_.Current()->contents().memory_bytes > share_bytes_ / 8;
  };
  if (published_is_worth_folding()) {
    const std::lock_guard lock(published_mutex_);
    if (published_is_worth_folding()) FoldLocked();
  }

  const std::lock_guard lock(staged_mutex_);
  if (!budget_.IsOver(MemoryUse::kRuns)) return;
  // Runs that only delete ranges stay in memory, so a spill may gain nothing.
  size_t before = SIZE_MAX;
  for (size_t bytes = stacks_.staged_memory_bytes(); bytes > share_bytes_ / 4 && bytes < before;
       before = std::exchange(bytes, stacks_.staged_memory_bytes())) {
    if (const auto group = stacks_.ChooseSpill()) {
      stacks_.ReplaceStaged(*group, bulk_files_.Spill(group->layers));
    }
  }
}

void Maintenance::DeleteDeadData() {
  const std::lock_guard lock(reclaim_mutex_);
  bulk_files_.DeleteGarbage();
  keyed_.Reclaim();
}

void Maintenance::NotifyFolded() {
  const std::lock_guard lock(callback_mutex_);
  if (on_fold_) on_fold_();
}

}  // namespace freshet::storage
