#include "server/coordinator/job_input.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "server/coordinator/initial_rows.h"
#include "server/coordinator/offsets.h"
#include "sql/dataflow/key_index.h"

namespace freshet {
namespace {

class ConstantInput final : public JobInput {
 public:
  explicit ConstantInput(std::unique_ptr<InitialRows> unread) : unread_(std::move(unread)) {}

  bool HasChanges() const override { return unread_ != nullptr; }
  bool IsCaughtUp() const override { return unread_ == nullptr; }
  bool CanBeSaved() const override { return unread_ == nullptr; }

  void Read(const Consume& consume) override {
    if (unread_->Read(consume)) unread_.reset();
  }

 private:
  std::unique_ptr<InitialRows> unread_;
};

class StoredInput final : public JobInput {
 public:
  StoredInput(const Plan& leaf, std::shared_ptr<ChangeLog> log, std::unique_ptr<InitialRows> unread,
              std::optional<LogPosition> position, bool with_stamps)
      : scan_(std::get<Scan>(leaf.node)),
        shape_(scan_.layout),
        places_(shape_.PlacesOf(scan_.columns)),
        with_stamps_(with_stamps),
        log_(std::move(log)),
        unread_(std::move(unread)),
        position_(position),
        next_position_(position) {
    for (uint32_t stamp = 0; with_stamps && stamp < shape_.stamps; ++stamp)
      places_.push_back(stamp);
  }

  bool HasChanges() const override { return position_ || log_->ChangedThisEpoch(); }
  bool IsCaughtUp() const override { return !position_; }
  bool IsScanning() const override { return unread_ != nullptr; }
  bool HasUnreadChanges() const override { return next_position_.has_value(); }

  Progress BackfillProgress() const override {
    return unread_ ? unread_->progress() : Progress{scanned_rows_, scanned_rows_};
  }

  void Read(const Consume& consume) override {
    const auto stamp = [&](Batch rows) {
      if (with_stamps_) {
        std::ranges::move(StampsOfScannedRows(scan_.relation, rows.size()),
                          std::back_inserter(rows.columns));
      }
      return consume(std::move(rows));
    };
    if (unread_ && !unread_->Read(stamp)) return;
    if (unread_) scanned_rows_ = unread_->progress().total;
    unread_.reset();
    const LogPosition from = position_.value_or(log_->EpochStart());
    next_position_ = log_->Read(from, shape_.types, places_, consume);
  }

  void Accept() override { position_ = next_position_; }

  void Park() override {
    if (!position_) position_ = log_->EpochStart();
    next_position_ = position_;
  }

  void EndEpoch() override {
    if (position_) log_->Retain(*position_);
  }

  std::string Save() const override { return position_ ? position_->Key() : std::string(); }

 private:
  const Scan& scan_;
  LogShape shape_;
  std::vector<uint32_t> places_;  // In the log.
  bool with_stamps_;
  std::shared_ptr<ChangeLog> log_;
  std::unique_ptr<InitialRows> unread_;
  double scanned_rows_ = 0;
  std::optional<LogPosition> position_;  // Nothing when attached.
  std::optional<LogPosition> next_position_;
};

// Leaves out the rows with a misfit in one of the first `width` columns.
Batch FittingRows(Batch rows, std::span<const Misfit> misfits, size_t width) {
  if (misfits.empty()) return rows;
  std::vector<bool> is_misfit(rows.size());
  for (const Misfit misfit : misfits) {
    if (misfit.column < width && misfit.row < rows.size()) is_misfit[misfit.row] = true;
  }
  std::vector<uint32_t> fitting = AllRows(rows.size());
  std::erase_if(fitting, [&](uint32_t row) { return is_misfit[row]; });
  return rows.Take(fitting);
}

Batch RowsBefore(int64_t offset, const SourceChunk& chunk, Batch rows) {
  const auto count =
      static_cast<size_t>(std::ranges::lower_bound(chunk.offsets, offset) - chunk.offsets.begin());
  return count >= rows.size() ? std::move(rows) : rows.Take(AllRows(count));
}

class SourceInput final : public JobInput {
 public:
  // With no `from` it is attached; otherwise it is parked there.
  SourceInput(const Plan& leaf, std::shared_ptr<SourceFeeds> source, std::optional<Offsets> from,
              Offsets target, std::optional<Offsets> cut, WatermarkTracker* tracker)
      : width_(leaf.types.size()),
        columns_(tracker != nullptr ? tracker->columns() : std::get<Scan>(leaf.node).columns),
        tracker_(tracker),
        source_(std::move(source)),
        target_(std::move(target)),
        cut_(std::move(cut)) {
    for (const auto& [partition, end] : target_) {
      if (tracker != nullptr) tracker->AddPartition(partition);
    }
    if (from) {
      start_ = parked_at_ = std::move(*from);
    } else {
      subscription_.emplace(*source_, columns_, std::nullopt);
    }
  }

  bool HasChanges() const override { return subscription_ && subscription_->HasChanges(); }

  bool IsCaughtUp() const override {
    return !cut_ && IsAttached() && HasReached(subscription_->offsets(), target_);
  }

  bool HasGivenBacklog() const override {
    return subscription_ && HasReached(subscription_->next_offsets(), cut_ ? *cut_ : target_);
  }

  Progress BackfillProgress() const override {
    Progress progress;
    for (const auto& [partition, end] : target_) {
      const int64_t first = OffsetOf(start_, partition);
      const int64_t next =
          OffsetOf(subscription_ ? subscription_->offsets() : parked_at_, partition);
      progress.read += static_cast<double>(std::max<int64_t>(std::min(next, end) - first, 0));
      progress.total += static_cast<double>(std::max<int64_t>(end - first, 0));
    }
    return progress;
  }

  std::string Problem() const override {
    return subscription_ ? subscription_->outage() : std::string();
  }

  void Read(const Consume& consume) override {
    subscription_->Read([&](const SourceChunk& chunk, Batch rows, std::span<const Misfit> misfits) {
      if (cut_) rows = RowsBefore(OffsetOf(*cut_, chunk.partition), chunk, std::move(rows));
      if (rows.empty()) return;
      // Misfits are stamped too, so that a watermark does not depend on which columns a job reads.
      if (tracker_ != nullptr) {
        std::vector<Column> stamps = tracker_->Stamp(rows, {chunk.partition, chunk.offsets});
        rows.columns.resize(width_);
        std::ranges::move(stamps, std::back_inserter(rows.columns));
      }
      consume(FittingRows(std::move(rows), misfits, width_));
    });
  }

  void SettleWatermark() override {
    if (tracker_ == nullptr) return;
    tracker_->ForgetProgress();
    for (const auto& [partition, gauge] : subscription_->progress())
      tracker_->NoteProgress(partition, gauge.progress());
    if (cut_) NoteProgressToCut(*cut_);
    tracker_->Settle(/*is_cut_off=*/!subscription_->outage().empty() ||
                     subscription_->is_restrained());
  }

  void Restrain(const Restraint& restraint) override {
    if (subscription_) subscription_->Restrain(restraint);
  }

  void Park() override {
    if (subscription_) parked_at_ = subscription_->offsets();
    subscription_.reset();
  }

  void Resume() override {
    if (subscription_) return;
    subscription_.emplace(*source_, columns_, parked_at_);
    if (cut_) subscription_->GoUnreported();
  }

  bool IsBeforeCut() const override { return cut_.has_value(); }

  // What its reader gave from the cut on was left out, so that is fetched again.
  void CutOver() override {
    if (!cut_) return;
    subscription_.reset();
    parked_at_ = std::move(*cut_);
    cut_.reset();
    Resume();
  }

  void StartOver(const Offsets& start) override {
    subscription_.reset();
    start_ = parked_at_ = target_ = start;
    if (cut_) cut_ = start;
    if (tracker_ != nullptr) tracker_->ReplacePartitions(start);
  }

  std::string Save() const override {
    std::string saved;
    if (cut_ || !IsAttached())
      AppendOffsets(subscription_ ? subscription_->offsets() : parked_at_, saved);
    if (cut_) AppendOffsets(*cut_, saved);
    return saved;
  }

 private:
  // A partition that has come to the cut has no backlog, and its silence is not idleness.
  void NoteProgressToCut(const Offsets& cut) {
    for (const auto& [partition, watermark] : tracker_->partitions()) {
      const bool has_come =
          OffsetOf(subscription_->next_offsets(), partition) >= OffsetOf(cut, partition);
      tracker_->NoteProgress(partition,
                             has_come ? PartitionProgress::kNearEnd : PartitionProgress::kBacklog);
    }
  }

  bool IsAttached() const { return subscription_ && subscription_->is_shared(); }

  size_t width_;
  const std::vector<uint32_t>& columns_;
  WatermarkTracker* tracker_;
  std::shared_ptr<SourceFeeds> source_;
  Offsets start_;
  Offsets target_;  // What the topic held when the job was asked for.
  std::optional<Offsets> cut_;
  std::optional<SourceFeeds::Subscription> subscription_;
  Offsets parked_at_;  // Without a subscription.
};

}  // namespace

std::unique_ptr<JobInput> StartConstantInput(const Plan& leaf, const JobContext& context) {
  return std::make_unique<ConstantInput>(std::make_unique<InitialRows>(leaf, context));
}

std::unique_ptr<JobInput> RecoverConstantInput() {
  return std::make_unique<ConstantInput>(nullptr);
}

std::unique_ptr<JobInput> StartStoredInput(const Plan& leaf, const JobContext& context,
                                           std::shared_ptr<ChangeLog> log,
                                           const InputTiming& timing) {
  const LogPosition position = log->EpochStart();
  return std::make_unique<StoredInput>(
      leaf, std::move(log), std::make_unique<InitialRows>(leaf, context, timing.in_order), position,
      timing.with_stamps);
}

std::unique_ptr<JobInput> RecoverStoredInput(const Plan& leaf, std::shared_ptr<ChangeLog> log,
                                             std::string_view saved, const InputTiming& timing) {
  std::optional<LogPosition> position;
  if (!saved.empty()) position = LogPosition::FromKey(saved);
  return std::make_unique<StoredInput>(leaf, std::move(log), nullptr, position, timing.with_stamps);
}

std::unique_ptr<JobInput> StartSourceInput(const Plan& leaf, std::shared_ptr<SourceFeeds> source,
                                           const OffsetRange& range, std::optional<Offsets> cut,
                                           const InputTiming& timing) {
  return std::make_unique<SourceInput>(leaf, std::move(source), range.first, range.end,
                                       std::move(cut), timing.tracker);
}

std::unique_ptr<JobInput> RecoverSourceInput(const Plan& leaf, std::shared_ptr<SourceFeeds> source,
                                             std::string_view saved, const InputTiming& timing) {
  std::optional<Offsets> from;
  std::optional<Offsets> cut;
  if (const char* in = saved.data(); !saved.empty()) {
    from = ReadOffsets(in);
    if (in != saved.data() + saved.size()) cut = ReadOffsets(in);
  }
  return std::make_unique<SourceInput>(leaf, std::move(source), std::move(from), Offsets(),
                                       std::move(cut), timing.tracker);
}

}  // namespace freshet
