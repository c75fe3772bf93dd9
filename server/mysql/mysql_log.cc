#include "server/mysql/mysql_log.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <thread>
#include <utility>

#include "server/mysql/server_checks.h"
#include "server/mysql/table_follower.h"
#include "wire/mysql/prepared_transactions.h"

namespace freshet::mysql {
namespace {

class BinlogFollower final : public UpstreamLog {
 public:
  BinlogFollower(const SourceSettings& settings, BinlogPosition from, DefinitionHistory& history,
                 const CancelToken& cancel)
      : settings_(settings),
        history_(history),
        cancel_(cancel),
        control_(settings.endpoint, cancel) {
    CheckResumable(control_, settings, from, cancel);
    cursor_.emplace(settings.endpoint, cancel, settings.origin.stem, from,
                    settings.replica_id.value_or(settings.origin.replica_id));
  }

  void Recall(RelationId table, std::string_view note) override { history_.Recover(table, note); }

  void Follow(std::span<const RelationPtr> tables) override {
    followed_.clear();
    for (const RelationPtr& table : tables) {
      TableFollower follower(table, settings_, history_);
      followed_.emplace(settings_.UpstreamOf(*table), Followed{std::move(follower)});
    }
  }

  void Read(TransactionCollector& collector, std::chrono::milliseconds timeout) override {
    // Until then it is not known how to read that table's rows.
    if (collector.AwaitsSnapshot()) return std::this_thread::sleep_for(timeout);
    collector_ = &collector;
    try {
      if (cursor_->Await(timeout)) ReadEvents();
    } catch (const SqlError& error) {
      if (error.state() != SqlState::kUndefinedFile) throw;
      throw NeedsResnapshot(fmt::format("could not go on in the binlog: {}", error.message()));
    }
  }

  // The server keeps its log for a time, whoever reads it.
  void Confirm(LogPlace /*place*/) override {}

  // Places leap from one file to the next, so the end is given as ours plus the bytes after it.
  LogExtent Extent() override {
    const BinlogPosition read = cursor_->end();
    const BinlogPosition end = ReadBinlogStatus(control_).end;
    if (end < read) throw NeedsResnapshot("the upstream's binlog was reset");
    if (end.file == read.file) return {.end = end.Pack()};
    LogPlace level = BinlogPosition{read.file, 0}.Pack();
    for (const BinlogPosition& file_end : ListBinlogs(control_)) {
      if (file_end.file >= read.file) level += static_cast<int64_t>(file_end.offset);
    }
    return {.end = level};
  }

 private:
  struct Followed {
    TableFollower follower;
    uint64_t last_change = 0;  // As changes_ counts.
  };

  void ReadEvents() {
    must_return_ = false;
    while (!must_return_) {
      const std::optional<Event> event = cursor_->Next();
      if (event && !prepared_.Keep(*event)) Apply(*event);
      collector_->Advance(cursor_->end().Pack());
      if (!event) return;
    }
  }

  void Apply(const Event& event) {
    if (RowChangeOf(event.type) != RowChange::kNone) return ApplyRows(event);
    if (IsQuery(event.type)) return ApplyQuery(ParseQuery(event, scratch_));
    switch (event.type) {
      case EventType::kGtid:
        return Begin(ParseGroupStart(event));
      case EventType::kTableMap:
        return MapTable(event);
      case EventType::kXid:
        return Commit();
      case EventType::kXaPrepare:
        if (CommitsInOnePhase(event)) ApplyPrepared("");
        return Commit();
      case EventType::kFormatDescription:
        // Only a crash of the server leaves a transaction open at the end of a file.
        if (collector_->in_transaction()) Undo(first_change_);
        return Commit();
      case EventType::kIncident:
        throw NeedsResnapshot("the upstream's binlog says that it lacks some changes");
      default:
        if (IsHarmless(event)) return;
        throw NeedsResnapshot(fmt::format("the binlog has an event of the unknown type {}",
                                          static_cast<int>(event.type)));
    }
  }

  void Begin(GroupStart start) {
    if (collector_->in_transaction()) return;
    group_ = start;
    place_ = cursor_->start().Pack();
    first_change_ = changes_ + 1;
    collector_->Begin(place_);
  }

  void Commit() {
    if (!collector_->in_transaction()) return;
    mapped_.clear();
    savepoints_.clear();
    must_return_ = collector_->Commit(cursor_->end().Pack());
  }

  void MapTable(const Event& event) {
    if (!collector_->in_transaction()) ThrowDamaged("it is outside any transaction");
    const uint64_t id = TableIdOf(event);
    const MappedTable table = ParseTableMap(event);
    std::erase_if(mapped_, [id](const auto& entry) { return entry.first == id; });
    name_.database = table.database;
    name_.name = table.name;
    for (auto [each, end] = FollowersOf(name_); each != end; ++each) {
      if (each->second.follower.Map(table.description, place_, *collector_))
        mapped_.emplace_back(id, &each->second);
    }
  }

  using FollowedByName = std::multimap<TableName, Followed>;
  std::pair<FollowedByName::iterator, FollowedByName::iterator> FollowersOf(const TableName& name) {
    if (settings_.origin.server.folds_names) return followed_.equal_range(name.Lowered());
    return followed_.equal_range(name);
  }

  void ApplyRows(const Event& event) {
    const uint64_t id = TableIdOf(event);
    for (const auto& [mapped_id, followed] : mapped_) {
      if (mapped_id != id) continue;
      followed->last_change = ++changes_;
      followed->follower.ApplyRows(ParseRows(event, scratch_), *collector_);
    }
  }

  void ApplyQuery(const QueryEvent& query) {
    using enum Control::Kind;
    const Control control = ParseControl(query.text);
    Begin({.is_standalone = control.kind != kBegin && control.kind != kXaStart});
    const bool ends = group_.is_standalone || control.kind == kCommit ||
                      control.kind == kRollback || control.kind == kXaRollback;
    if (control.kind == kNone && !group_.is_tentative) ApplyStatement(query);
    if (control.kind == kSavepoint) savepoints_[SavepointKey(control)] = changes_ + 1;
    if (control.kind == kRollbackTo)
      Undo(std::max(savepoints_[SavepointKey(control)], first_change_));
    if (control.kind == kRollback) Undo(first_change_);
    if (control.kind == kXaCommit) ApplyPrepared(std::string(control.name));
    if (control.kind == kXaRollback) prepared_.Take(control.name);
    if (ends) Commit();
  }

  static std::string SavepointKey(const Control& control) {
    return absl::AsciiStrToLower(std::string(control.name));
  }

  void ApplyStatement(const QueryEvent& query) {
    const LoggedStatement statement(query, settings_.origin.server);
    for (auto& [name, followed] : followed_)
      followed.follower.ApplyStatement(statement, place_, *collector_);
  }

  // The server logs rows that it rolls back only if it cannot roll back all that they came with.
  void Undo(uint64_t first_change) {
    for (auto& [name, followed] : followed_) {
      if (followed.last_change < first_change) continue;
      Halt(followed,
           "the binlog has rows that were then rolled back, as when a transaction also writes to a "
           "table that is temporary or not in InnoDB");
    }
  }

  void Halt(Followed& followed, std::string cause) {
    followed.follower.Halt(NeedsResnapshot(std::move(cause)), place_, *collector_);
  }

  void ApplyPrepared(const std::string& name) {
    std::optional<PreparedTransaction> transaction = prepared_.Take(name);
    if (!transaction && !followed_.empty()) {
      FindEarlierPrepared();
      transaction = prepared_.Take(name);
    }
    if (!transaction) {
      for (auto& [table, followed] : followed_)
        Halt(followed, "an XA transaction committed that was prepared too far back in the binlog");
      return;
    }
    group_ = {};
    for (const std::string& event : transaction->events) Apply(Event::Parse(event));
    if (!transaction->is_too_large) return;
    for (const TableName& table : transaction->tables) {
      for (auto [each, end] = FollowersOf(table); each != end; ++each) {
        Halt(each->second, fmt::format("prepared XA transactions had more than {} MB of rows",
                                       kMaxPreparedBytes >> 20));
      }
    }
  }

  // For those that were prepared before this connection's first event. Once is enough.
  void FindEarlierPrepared() {
    if (std::exchange(has_looked_back_, true)) return;
    const BinlogPosition until = BinlogPosition::Unpack(place_);
    const uint32_t file = std::max(ListBinlogs(control_).front().file, until.file - 1);
    BinlogCursor earlier(settings_.endpoint, cancel_, settings_.origin.stem, {file}, 0);
    PreparedTransactions found;
    std::string scratch;
    while (earlier.end() < until) {
      const std::optional<Event> event = earlier.Next();
      if (!event) {
        earlier.Await(std::chrono::seconds(1));
      } else if (!found.Keep(*event) && IsQuery(event->type)) {
        const Control control = ParseControl(ParseQuery(*event, scratch).text);
        if (control.kind == Control::Kind::kXaCommit || control.kind == Control::Kind::kXaRollback)
          found.Take(control.name);
      }
    }
    prepared_.Adopt(std::move(found));
  }

  const SourceSettings& settings_;
  DefinitionHistory& history_;
  const CancelToken& cancel_;
  Connection control_;
  std::optional<BinlogCursor> cursor_;
  FollowedByName followed_;
  PreparedTransactions prepared_;
  bool has_looked_back_ = false;

  // Of the present call to Read.
  TransactionCollector* collector_ = nullptr;
  bool must_return_ = false;

  uint64_t changes_ = 0;  // The events so far that had rows for a followed table.

  // Of the present transaction.
  GroupStart group_;
  LogPlace place_ = 0;
  uint64_t first_change_ = 0;
  std::map<std::string, uint64_t> savepoints_;          // The first change after each.
  std::vector<std::pair<uint64_t, Followed*>> mapped_;  // By the server's id of the table.

  TableName name_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<UpstreamLog> FollowBinlog(const SourceSettings& settings, LogPlace from,
                                          DefinitionHistory& history, const CancelToken& cancel) {
  return std::make_unique<BinlogFollower>(settings, BinlogPosition::Unpack(from), history, cancel);
}

}  // namespace freshet::mysql
