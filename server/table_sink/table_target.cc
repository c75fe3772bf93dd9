#include "server/table_sink/table_target.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/session/session.h"
#include "server/statement/start_over.h"
#include "server/table_sink/table_changes.h"
#include "sql/dataflow/key_index.h"

namespace freshet {
namespace {

// It then gives up its own locks and shows why it waits.
constexpr std::string_view kLockTimeout = "5s";

// For its locks and its entries in the transaction's runs.
constexpr size_t kHeldBytesPerRow = 128;

// Of the rows that wait for others of their version. Past either limit the rest are refused.
constexpr size_t kMaxWaitingRows = 100'000;
constexpr int kMaxRetryPasses = 8;

// Whether the same row would fail again, and others need not.
bool IsFaultOfRow(const SqlError& error) {
  const std::string code = SqlStateCode(error.state());
  if (error.state() == SqlState::kSequenceGeneratorLimitExceeded) return false;
  return code.starts_with("22") || code.starts_with("23") || code.starts_with("54");
}

// Another row of the same version may yet free the value, or bring the parent.
bool MayBeCured(const SqlError& error) {
  return error.state() == SqlState::kUniqueViolation ||
         error.state() == SqlState::kForeignKeyViolation;
}

// A session of the sink's owner.
class TableSinkWriter final : public SinkWriter {
 public:
  TableSinkWriter(RelationPtr sink, const Services& services, const CancelToken& cancel)
      : sink_(std::move(sink)),
        services_(services),
        cancel_(cancel),
        session_(services, link_, cancel),
        changes_(sink_->id) {
    session_.state().database = sink_->database;
    session_.state().login_role = sink_->owner;
    session_.settings().SetInitial("lock_timeout", kLockTimeout);
  }

  std::optional<Epoch> StoredPosition() override { return std::nullopt; }

  // Deletes come first, since they may free a value of a unique index.
  void Write(const SinkBatch& batch, Refusals& refusals) override {
    std::vector<uint32_t> deleted;
    std::vector<uint32_t> written;
    for (uint32_t row = 0; row < batch.changes.size(); ++row) {
      if (batch.changes[row] == RowChange::kDelete) deleted.push_back(row);
      if (batch.rows.weights[row] > 0) written.push_back(row);
    }
    const bool is_new_version = std::exchange(version_, batch.version) != batch.version;
    if (is_new_version || waiting_.size() > kMaxWaitingRows || IsTooLarge()) Finish(refusals);
    if (IsTooLarge()) CommitTransaction();
    Apply(&TableChanges::Remove, batch.rows, deleted, refusals);
    Apply(&TableChanges::Put, batch.rows, written, refusals);
    bytes_ += batch.rows.bytes();
    held_bytes_ += batch.rows.bytes() + kHeldBytesPerRow * batch.rows.size();
  }

  // The passes run in both directions, since each row of a chain waits for a neighbour.
  void Finish(Refusals& refusals) override {
    size_t before = SIZE_MAX;
    for (int pass = 0; pass < kMaxRetryPasses && waiting_.size() < before; ++pass) {
      before = waiting_.size();
      std::ranges::reverse(waiting_);
      for (const Waiting& one : std::exchange(waiting_, {}))
        Apply(one.statement, one.row, AllRows(1), refusals);
    }
    for (const Waiting& one : std::exchange(waiting_, {})) refusals.Add(one.row, 0, one.cause);
  }

  uint64_t Commit(Epoch /*position*/) override { return std::exchange(bytes_, 0); }

  bool CommitWith(const DeliveryReport& report) override {
    session_.NewContext({}).transaction.NoteDelivered(report);
    CommitTransaction();
    return true;
  }

 private:
  using Statement = void (TableChanges::*)(const Batch&, const StatementContext&);

  struct Waiting {
    Statement statement;
    Batch row;
    std::string cause;
  };

  // Writes by key can be made again after a crash, so they may commit ahead of their position.
  bool IsTooLarge() const {
    return !sink_->feed.key.empty() &&
           held_bytes_ > services_.budget.Share(MemoryUse::kQueries) / 4;
  }

  void CommitTransaction() {
    session_.FinishImplicit();
    session_.output().writer().Clear();
    held_bytes_ = 0;
  }

  // Halves what fails, until the rows at fault stand alone.
  void Apply(Statement statement, const Batch& rows, std::span<const uint32_t> chosen,
             Refusals& refusals) {
    if (chosen.empty()) return;
    try {
      return Run(statement, rows.Take(chosen));
    } catch (const SqlError& error) {
      if (!IsFaultOfRow(error)) throw;
      // Its detail may quote rows of the table, which the sink's readers need not be allowed.
      if (chosen.size() == 1 && MayBeCured(error))
        return waiting_.push_back({statement, rows.Take(chosen), error.message()});
      if (chosen.size() == 1) return refusals.Add(rows, chosen.front(), error.message());
    }
    Apply(statement, rows, chosen.first(chosen.size() / 2), refusals);
    Apply(statement, rows, chosen.subspan(chosen.size() / 2), refusals);
  }

  void Run(Statement statement, const Batch& rows) {
    while (true) {
      cancel_.ThrowIfCancelled();
      FollowOwner();
      const StatementContext context = session_.NewContext({});
      context.transaction.deferred().all = false;  // At the commit, no row could be blamed.
      try {
        return session_.Attempt([&] { (changes_.*statement)(rows, context); });
      } catch (const StaleStatement&) {
        continue;
      }
    }
  }

  void FollowOwner() {
    if (const RelationPtr sink = services_.coordinator.Current()->catalog->Find(sink_->id))
      session_.state().login_role = sink->owner;
  }

  RelationPtr sink_;
  const Services& services_;
  const CancelToken& cancel_;
  NoClient link_;
  Session session_;
  TableChanges changes_;
  Epoch version_ = 0;
  std::vector<Waiting> waiting_;
  uint64_t bytes_ = 0;     // Since the last Commit.
  size_t held_bytes_ = 0;  // Roughly, by the open transaction.
};

class TableTarget final : public SinkTarget {
 public:
  TableTarget(RelationPtr sink, const Services& services)
      : sink_(std::move(sink)), services_(services) {}

  // Versions are not merged: a row that was committed ahead must meet its own delete.
  SinkHabits habits() const override {
    return {.transaction_bytes = std::min(SinkHabits().transaction_bytes / 4,
                                          services_.budget.Share(MemoryUse::kQueries) / 64)};
  }

  void Prepare(Relation& /*sink*/, const CancelToken& /*cancel*/) override {}

  std::unique_ptr<SinkWriter> Open(const CancelToken& cancel) override {
    return std::make_unique<TableSinkWriter>(sink_, services_, cancel);
  }

 private:
  RelationPtr sink_;
  const Services& services_;
};

}  // namespace

std::unique_ptr<SinkTarget> MakeTableTarget(RelationPtr sink, const Services& services) {
  return std::make_unique<TableTarget>(std::move(sink), services);
}

}  // namespace freshet
