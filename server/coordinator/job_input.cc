#include "server/coordinator/job_input.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "server/coordinator/initial_rows.h"
#include "server/coordinator/offsets.h"

namespace freshet {
namespace {

class ConstantInput final : public JobInput {
 public:
  explicit ConstantInput(std::unique_ptr<InitialRows> unread) : unread_(std::move(unread)) {}

  bool HasChanges() const override { return unread_ != nullptr; }
  bool IsCaughtUp() const override { return unread_ == nullptr; }

  void Read(const Consume& consume) override {
    if (unread_->Read(consume)) unread_.reset();
  }

 private:
  std::unique_ptr<InitialRows> unread_;
};

class StoredInput final : public JobInput {
 public:
  StoredInput(const Plan& leaf, std::shared_ptr<ChangeLog> log, std::unique_ptr<InitialRows> unread,
              std::optional<LogPosition> position)
      : scan_(std::get<Scan>(leaf.node)),
        log_(std::move(log)),
        unread_(std::move(unread)),
        position_(position),
        next_position_(position) {}

  bool HasChanges() const override { return position_ || log_->ChangedThisEpoch(); }
  bool IsCaughtUp() const override { return !position_; }
  bool IsScanning() const override { return unread_ != nullptr; }

  Progress BackfillProgress() const override {
    return unread_ ? unread_->progress() : Progress{scanned_rows_, scanned_rows_};
  }

  void Read(const Consume& consume) override {
    if (unread_ && !unread_->Read(consume)) return;
    if (unread_) scanned_rows_ = unread_->progress().total;
    unread_.reset();
    const LogPosition from = position_.value_or(log_->EpochStart());
    next_position_ = log_->Read(from, scan_.layout.types, scan_.columns, consume);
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
  std::shared_ptr<ChangeLog> log_;
  std::unique_ptr<InitialRows> unread_;
  double scanned_rows_ = 0;
  std::optional<LogPosition> position_;  // Nothing when attached.
  std::optional<LogPosition> next_position_;
};

class SourceInput final : public JobInput {
 public:
  // With no `from` it is attached; otherwise it is parked there.
  SourceInput(const Plan& leaf, std::shared_ptr<SourceFeeds> source, std::optional<Offsets> from,
              Offsets target)
      : columns_(std::get<Scan>(leaf.node).columns),
        source_(std::move(source)),
        target_(std::move(target)) {
    if (from) {
      start_ = parked_at_ = std::move(*from);
    } else {
      subscription_.emplace(*source_, columns_, std::nullopt);
    }
  }

  bool HasChanges() const override { return subscription_ && subscription_->HasChanges(); }

  bool IsCaughtUp() const override {
    return IsAttached() && HasReached(subscription_->offsets(), target_);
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

  void Read(const Consume& consume) override { subscription_->Read(consume); }

  void Park() override {
    if (subscription_) parked_at_ = subscription_->offsets();
    subscription_.reset();
  }

  void Resume() override {
    if (!subscription_) subscription_.emplace(*source_, columns_, parked_at_);
  }

  std::string Save() const override {
    std::string saved;
    if (!IsAttached()) AppendOffsets(subscription_ ? subscription_->offsets() : parked_at_, saved);
    return saved;
  }

 private:
  bool IsAttached() const { return subscription_ && subscription_->is_shared(); }

  const std::vector<uint32_t>& columns_;
  std::shared_ptr<SourceFeeds> source_;
  Offsets start_;
  Offsets target_;  // What the topic held when the job was asked for.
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
                                           std::shared_ptr<ChangeLog> log) {
  const LogPosition position = log->EpochStart();
  return std::make_unique<StoredInput>(leaf, std::move(log),
                                       std::make_unique<InitialRows>(leaf, context), position);
}

std::unique_ptr<JobInput> RecoverStoredInput(const Plan& leaf, std::shared_ptr<ChangeLog> log,
                                             std::string_view saved) {
  std::optional<LogPosition> position;
  if (!saved.empty()) position = LogPosition::FromKey(saved);
  return std::make_unique<StoredInput>(leaf, std::move(log), nullptr, position);
}

std::unique_ptr<JobInput> StartSourceInput(const Plan& leaf, std::shared_ptr<SourceFeeds> source,
                                           const OffsetRange& range) {
  return std::make_unique<SourceInput>(leaf, std::move(source), range.first, range.end);
}

std::unique_ptr<JobInput> RecoverSourceInput(const Plan& leaf, std::shared_ptr<SourceFeeds> source,
                                             std::string_view saved) {
  std::optional<Offsets> from;
  if (const char* in = saved.data(); !saved.empty()) from = ReadOffsets(in);
  return std::make_unique<SourceInput>(leaf, std::move(source), std::move(from), Offsets());
}

}  // namespace freshet
