#include "server/statement/past.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/coordinator/history.h"
#include "server/statement/statement_environment.h"
#include "sql/binder/bound_timing.h"
#include "sql/parser/spelling.h"
#include "sql/types/numeric.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

// How far a client's clock may be ahead of ours.
constexpr std::chrono::seconds kLongestTimeAhead{10};

Value ReadTimeText(std::string_view text) {
  const bool is_number = std::ranges::all_of(text, absl::ascii_isdigit);
  return ParseText(text, is_number ? TypeId::kNumeric : TypeId::kTimestampTz);
}

// Past kLastTimestamp it is not exact.
int64_t EvaluateTime(const Expr& time, std::string_view clause, bool rounds_up,
                     const StatementContext& context) {
  StatementEnvironment environment(context);
  Value value =
      EvaluateConstant(time, {context.parameters, context.transaction.start_time(), &environment});
  if (value.is_null())
    throw SqlError(SqlState::kNullValueNotAllowed, fmt::format("{} must not be null", clause));
  if (value.type().id == TypeId::kText) value = ReadTimeText(value.Get<std::string_view>());

  double milliseconds = 0;
  if (value.type().id == TypeId::kNumeric) {
    milliseconds = NumericToDouble(value.Get<Numeric>());
  } else {
    const Int128 micros = Int128{value.Get<TimestampTz>().micros} - kUnixEpochMicros;
    milliseconds = static_cast<double>(micros) / 1000;
  }
  if (std::isnan(milliseconds) || milliseconds < 0) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("{} must be a time from 1970 on", clause));
  }
  milliseconds = rounds_up ? std::ceil(milliseconds) : std::floor(milliseconds);
  return static_cast<int64_t>(std::min(milliseconds, static_cast<double>(kLastTimestamp)));
}

SqlError NoHistory(const Relation& relation) {
  return SqlError(SqlState::kObjectNotInPrerequisiteState,
                  fmt::format("{} \"{}\" keeps no history", KindName(relation.kind), relation.name))
      .WithHint(fmt::format("Start one with ALTER {} ... SET (retain_history = '1 hour').",
                            FoldToUpper(KindName(relation.kind))));
}

class PastQuery final : public BatchStream {
 public:
  PastQuery(const BoundQuery& query, StatementContext context)
      : undoer_(context.services.budget, context.services.scratch, context.cancel) {
    const int64_t asked = EvaluateAsOf(query.timing->as_of.value(), context);
    context.view.snapshot = AwaitTimestamp(asked, context);
    const Snapshot& snapshot = *context.view.snapshot;
    const std::set<RelationId> relations = RelationsRead(query.plan);
    const int64_t timestamp =
        RequireHistory(relations, asked, query.timing->at_least, snapshot, *context.view.catalog);
    rows_ = OpenRowsOver(RowsAsOf(relations, timestamp, snapshot, undoer_), query.plan, context);
  }

  std::optional<Batch> Next() override { return rows_->Next(); }

 private:
  ChangeUndoer undoer_;
  std::unique_ptr<BatchStream> rows_;
};

}  // namespace

int64_t EvaluateAsOf(const Expr& time, const StatementContext& context) {
  return EvaluateTime(time, "AS OF", /*rounds_up=*/false, context);
}

int64_t EvaluateUpTo(const Expr& time, const StatementContext& context) {
  return EvaluateTime(time, "UP TO", /*rounds_up=*/true, context);
}

std::string DescribeTimestamp(int64_t timestamp) {
  return fmt::format("{} ({})", timestamp,
                     absl::FormatTime("%Y-%m-%d %H:%M:%E3S+00", absl::FromUnixMillis(timestamp),
                                      absl::UTCTimeZone()));
}

SnapshotPtr CommitNothing(const StatementContext& context) {
  PendingRequest commit;
  context.services.coordinator.Submit(CommitRequest(), commit.completion());
  while (!commit.WaitBriefly()) context.cancel.ThrowIfCancelled();
  return context.services.coordinator.Current();
}

// Only a commit keeps a later one from taking the timestamp, should the clock be set back.
SnapshotPtr AwaitTimestamp(int64_t timestamp, const StatementContext& context) {
  using std::chrono::milliseconds;
  SnapshotPtr snapshot = context.services.coordinator.Current();
  while (TimestampOf(snapshot->epoch) < timestamp) {
    const auto now = context.services.clock.Wall().time_since_epoch();
    const milliseconds ahead = milliseconds(timestamp) - std::chrono::floor<milliseconds>(now);
    if (ahead > kLongestTimeAhead) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     fmt::format("timestamp {} is in the future", DescribeTimestamp(timestamp)))
          .WithHint("A number after AS OF counts milliseconds since 1970.");
    }
    context.cancel.ThrowIfCancelled();
    if (ahead.count() > 0) {
      std::this_thread::sleep_for(std::min(ahead, kCancelCheckInterval));
    } else {
      snapshot = CommitNothing(context);
    }
  }
  return snapshot;
}

int64_t RequireHistory(const std::set<RelationId>& relations, int64_t timestamp, bool at_least,
                       const Snapshot& snapshot, const Catalog& catalog) {
  int64_t oldest = timestamp;
  RelationPtr shortest;
  for (const RelationId id : relations) {
    const std::optional<History> history = ReadHistory(*snapshot.version, id);
    const bool has_present = snapshot.catalog->Find(id) != nullptr && HasRows(snapshot, id);
    if (!has_present || (!history && !at_least)) throw NoHistory(*catalog.Find(id));
    const int64_t since = TimestampOf(history ? history->since : snapshot.epoch);
    if (since <= oldest) continue;
    oldest = since;
    shortest = catalog.Find(id);
  }
  if (shortest == nullptr || at_least) return oldest;
  throw SqlError(SqlState::kSnapshotTooOld,
                 fmt::format("cannot read \"{}\" as of {}: its oldest timestamp is {}",
                             shortest->name, timestamp, DescribeTimestamp(oldest)))
      .WithHint("AS OF AT LEAST takes the oldest instead. retain_history sets how much is kept.");
}

StoredRows RowsAsOf(const std::set<RelationId>& relations, int64_t timestamp,
                    const Snapshot& snapshot, ChangeUndoer& undoer) {
  StoredRows rows;
  for (const RelationId id : relations) {
    rows.emplace(id, undoer.RowsAsOf(*snapshot.catalog->Find(id), LastEpochAt(timestamp),
                                     *snapshot.version));
  }
  return rows;
}

std::unique_ptr<BatchStream> OpenPastRows(const BoundQuery& query,
                                          const StatementContext& context) {
  return std::make_unique<PastQuery>(query, context);
}

}  // namespace freshet
