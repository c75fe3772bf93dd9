#include "server/subscription/push_subscription.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/coordinator/history.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/privileges.h"
#include "sql/dataflow/key_index.h"
#include "sql/types/encoding.h"

namespace freshet {

PushSubscription::PushSubscription(Query query, const StatementContext& context)
    : query_(std::move(query)),
      services_(context.services),
      cancel_(context.cancel),
      viewpoint_(context.view.catalog->viewpoint()),
      shape_{.types = query_.job->layout.types, .key = query_.key} {
  watch_.emplace(services_.coordinator.watches(), query_.job->id,
                 [this, &link = context.output.link()] {
                   has_news_ = true;
                   link.Wake();
                 });
}

void PushSubscription::Begin() { present_ = services_.coordinator.Current()->epoch; }

void PushSubscription::End() {
  if (!watch_) return;
  watch_.reset();
  log_.reset();
  version_.reset();
  services_.coordinator.Abandon(query_.job->id);
}

int64_t PushSubscription::Refresh() {
  has_news_ = true;
  return TimestampOf(services_.coordinator.Current()->epoch);
}

Subscription::State PushSubscription::Advance(bool may_wait, int64_t enough) {
  ThrowIfSpoiled();
  if (query_.limit == 0) {
    End();
    return State::kEnded;
  }
  while (next_row_ == rows_.size()) {
    cancel_.ThrowIfCancelled();
    const bool is_between_versions = !version_ && next_key_.empty();
    if (is_between_versions && ((!log_ && !has_news_) || TimestampOf(taken_) > enough))
      return State::kCaughtUp;
    if (!may_wait) return State::kNeedsThread;
    if (!version_) {
      ReadLog();
    } else if (const std::optional<Batch> changes = version_->Next()) {
      Show(UpsertsOf(*changes));
    } else {
      version_.reset();
    }
  }
  return State::kHasRows;
}

Cursor::Rows PushSubscription::Take(size_t limit) {
  const size_t begin = next_row_;
  next_row_ += std::min<uint64_t>({limit, rows_.size() - begin, query_.limit});
  query_.limit -= next_row_ - begin;
  return {&rows_, begin, next_row_};
}

void PushSubscription::Pause() {
  if (log_) has_news_ = true;
  log_.reset();
}

void PushSubscription::Check(const Snapshot& snapshot) {
  const auto status = snapshot.jobs->find(query_.job->id);
  if (status == snapshot.jobs->end()) {
    throw SqlError(SqlState::kUndefinedTable,
                   "a stream or table that the push query reads was dropped");
  }
  if (status->second.state == JobState::kHalted) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   fmt::format("the push query has stopped: {}", status->second.problem));
  }
  if (std::exchange(checked_catalog_, snapshot.catalog) == snapshot.catalog) return;
  const Catalog seen = snapshot.catalog->From(viewpoint_);
  for (const RelationId id : query_.named) {
    if (const RelationPtr named = seen.Find(id)) RequirePrivilege(seen, *named, privilege::kSelect);
  }
}

void PushSubscription::OpenLog() {
  has_news_ = false;
  const SnapshotPtr snapshot = services_.coordinator.Current();
  Check(*snapshot);
  const storage::KeyspaceView log = snapshot->version->Keyspace(ChangeLogKeyspace(query_.job->id));
  log_.emplace(next_key_.empty() ? LoggedChanges(log, taken_) : LoggedChanges::At(log, next_key_));
}

// Takes one batch of a stream, or one version of a table.
void PushSubscription::ReadLog() {
  if (!log_) OpenLog();
  LoggedChanges& log = log_.value();
  if (log.at_end()) return log_.reset();
  const Layout& layout = query_.job->layout;
  const Epoch epoch = query_.is_table ? std::max(log.epoch(), present_) : log.epoch();
  const auto is_within = [&] { return !log.at_end() && log.epoch() <= epoch; };
  if (query_.is_table) {
    version_ = std::make_unique<NetChanges>(shape_, services_.budget, services_.scratch);
    for (; is_within(); log.Next()) {
      cancel_.ThrowIfCancelled();
      bytes_since_wake_ += log.stored_bytes();
      version_->Add(log.Read(layout, AllRows(layout.types.size())));
    }
  } else {
    bytes_since_wake_ += log.stored_bytes();
    Show(log.Read(layout, AllRows(query_.width)));
    log.Next();
  }
  next_key_ = is_within() ? log.key() : "";
  if (next_key_.empty()) NoteTaken(epoch);
}

// A job that stands still for this reader would otherwise go on only at the loop's next tick.
void PushSubscription::NoteTaken(Epoch epoch) {
  taken_ = epoch;
  watch_.value().KeepAfter(epoch);
  if (bytes_since_wake_ < kFollowedBacklogBytes / 8) return;
  bytes_since_wake_ = 0;
  services_.coordinator.Submit(CommitRequest{}, [](const std::exception_ptr& /*failure*/) {});
}

// A key's old row comes just before its new one, if it has one.
Batch PushSubscription::UpsertsOf(const Batch& changes) const {
  const ByteRows keys = EncodeKeys(changes.Select(query_.key).columns, changes.size());
  std::vector<uint32_t> last_of_keys;
  for (uint32_t row = 0; row < changes.size(); ++row) {
    if (row + 1 == changes.size() || keys[row] != keys[row + 1]) last_of_keys.push_back(row);
  }
  Batch rows = changes.Select(AllRows(query_.width)).Take(last_of_keys);
  if (std::ranges::all_of(rows.weights, [](int64_t weight) { return weight > 0; })) return rows;
  for (uint32_t column = 0; column < query_.width; ++column) {
    if (std::ranges::count(query_.key, column) > 0) continue;
    ColumnBuilder builder(rows.columns[column].type(), rows.size());
    builder.AppendCopies(changes.columns[column], last_of_keys);
    for (size_t row = 0; row < rows.size(); ++row) {
      if (rows.weights[row] < 0) builder.SetNull(row);
    }
    rows.columns[column] = builder.Finish();
  }
  return rows;
}

void PushSubscription::Show(Batch rows) {
  rows_ = std::move(rows);
  next_row_ = 0;
}

}  // namespace freshet
