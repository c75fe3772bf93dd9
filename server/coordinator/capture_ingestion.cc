// The tables that copy one captured database. Its reader runs even while there are none, so that
// the upstream can let go of its log.
//
// Stored form: a SourcePosition, and in kCapturesKeyspace the generation that it belongs to.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "server/coordinator/captured_table.h"
#include "server/coordinator/ingestion.h"
#include "server/coordinator/offsets.h"
#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/references.h"

namespace freshet {
namespace {

// A place that has moved with no change to our tables is worth a commit only so often.
constexpr std::chrono::seconds kIdleCommitInterval{1};

class CaptureIngestion final : public Ingestion {
 public:
  CaptureIngestion(const Relation& source, const IngestionContext& context)
      : context_(context), store_(context.machinery.store) {
    const auto position = ReadRecord(store_, kPositionsKeyspace, source.id);
    const auto generation = ReadRecord(store_, kCapturesKeyspace, source.id);
    if (!position || !generation) return;
    position_ = SourcePosition::Decode(*position);
    const char* in = generation->data();
    generation_ = static_cast<uint32_t>(ReadVarint(in));
    stored_place_ = place();
  }

  void Define(RelationPtr upstream, std::span<const RelationPtr> tables) override {
    if (source_ && !ConnectsAlike(*source_, *upstream)) {
      reader_.reset();
      failure_.clear();
    }
    source_ = std::move(upstream);
    if (generation_ != source_->feed.generation) {
      generation_ = source_->feed.generation;
      position_.offsets = source_->start;
      stored_place_ = 0;
      audited_ = 0;
    }

    std::map<RelationId, CapturedTable> before = std::exchange(tables_, {});
    for (const RelationPtr& table : tables) {
      const bool is_new = !tables_.insert(before.extract(table->id)).inserted;
      CapturedTable& captured = tables_.try_emplace(table->id, table, context_).first->second;
      captured.Define(table, source_->feed.generation);
      if (is_new && reader_) reader_->Follow(captured.followed());
    }
    for (const auto& [id, dropped] : before) {
      if (reader_) reader_->Unfollow(id);
    }
  }

  void Gather(size_t limit_bytes, Intake& intake) override {
    while (failure_.empty() && taken_bytes_ < limit_bytes) {
      const std::optional<ChangeSet> set = Take();
      if (!set) break;
      backlog_ = set->backlog;
      Apply(*set);
    }
    intake.backlog = intake.backlog || (taken_bytes_ > 0 && backlog_ && failure_.empty());
    intake.full = intake.full || taken_bytes_ >= limit_bytes;
  }

  bool Stage() override {
    const auto now = context_.machinery.clock.Steady();
    const bool has_changes = std::exchange(taken_bytes_, 0) > 0;
    if (!has_changes && (place() == stored_place_ || now < next_idle_commit_)) return false;
    for (auto& [id, table] : tables_) table.Flush();
    std::string generation;
    AppendVarint(source_->feed.generation, generation);
    StageRecord(store_, kCapturesKeyspace, source_->id, generation);
    StageRecord(store_, kPositionsKeyspace, source_->id, position_.Encode());
    stored_place_ = place();
    next_idle_commit_ = now + kIdleCommitInterval;
    return true;
  }

  void Describe(std::map<RelationId, JobStatus>& tables) const override {
    for (const auto& [id, table] : tables_) {
      JobStatus& status = tables[id] = table.Status();
      if (table.is_halted()) continue;
      if (!failure_.empty()) status.state = JobState::kHalted;
      if (!failure_.empty() || !outage_.empty())
        status.problem = failure_.empty() ? outage_ : failure_;
    }
  }

  void Measure(SourceMeter& meter) const override {
    const LogExtent extent = reader_ ? reader_->Extent() : LogExtent();
    meter.is_read = true;
    meter.failure = failure_;
    meter.outage = outage_;
    meter.ends.clear();
    if (extent.end) meter.ends[0] = *extent.end;
    meter.retained_bytes = extent.retained_bytes;
    meter.NoteBehind(backlog_ || !outage_.empty() || IsCopying(), context_.machinery.clock);
  }

  bool HasReached(const Offsets& target) const override {
    if (!failure_.empty()) return true;
    if (reader_) reader_->RequestAudit(OffsetOf(target, 0));
    return !IsCopying() && audited_ >= OffsetOf(target, 0);
  }

  void ReportDurable() override {
    if (reader_) reader_->ReportDurable(stored_place_);
  }

 private:
  LogPlace place() const { return OffsetOf(position_.offsets, 0); }

  bool IsCopying() const {
    return std::ranges::any_of(tables_, [](const auto& entry) {
      return entry.second.needs_copy() && !entry.second.is_halted();
    });
  }

  void OpenReader() {
    std::vector<FollowedTable> followed;
    for (const auto& [id, table] : tables_) {
      if (!table.is_halted()) followed.push_back(table.followed());
    }
    reader_ = context_.machinery.connector.OpenChanges(source_, place(), std::move(followed),
                                                       context_.wake);
  }

  std::optional<ChangeSet> Take() {
    try {
      if (!reader_) OpenReader();
      outage_ = reader_->Outage();
      return reader_->TryTake();
    } catch (const std::exception&) {
      failure_ = ToSqlError(std::current_exception()).message();
      spdlog::error("source \"{}\" is halted: {}", source_->name, failure_);
      reader_.reset();
      return std::nullopt;
    }
  }

  void Apply(const ChangeSet& set) {
    if (set.reached) position_.offsets[0] = *set.reached;
    if (set.audited) {
      audited_ = *set.audited;
      next_idle_commit_ = {};  // A FLUSH may wait for this, and its place is then durable too.
    }
    position_.totals[0].rows += set.rows;
    position_.totals[0].bytes += set.value_bytes;
    if (!set.changes) return;
    taken_bytes_ += std::max<size_t>(set.bytes(), set.value_bytes);
    while (const std::optional<TableChange> change = set.changes->Next()) {
      const auto table = tables_.find(change->table);
      if (table == tables_.end() || table->second.is_halted()) continue;
      table->second.Apply(*change);
      if (table->second.is_halted()) reader_->Unfollow(change->table);
    }
  }

  const IngestionContext& context_;
  storage::Store& store_;
  RelationPtr source_;
  std::map<RelationId, CapturedTable> tables_;
  std::unique_ptr<ChangeReader> reader_;

  std::optional<uint32_t> generation_;  // Of position_.
  SourcePosition position_;
  LogPlace stored_place_ = 0;
  LogPlace audited_ = 0;  // Never past the position.
  std::chrono::steady_clock::time_point next_idle_commit_;
  size_t taken_bytes_ = 0;  // In this epoch.

  bool backlog_ = false;
  std::string outage_;
  std::string failure_;
};

}  // namespace

std::unique_ptr<Ingestion> MakeCaptureIngestion(const Relation& source,
                                                const IngestionContext& context) {
  return std::make_unique<CaptureIngestion>(source, context);
}

}  // namespace freshet
