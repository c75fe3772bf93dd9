#include "server/capture/postgres_log.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "server/capture/postgres_audit.h"
#include "server/capture/postgres_table.h"
#include "server/capture/transaction_collector.h"

namespace freshet {
namespace {

constexpr std::chrono::seconds kStatusInterval{5};

// A server that is busy decoding answers within half of its wal_sender_timeout.
constexpr std::chrono::seconds kLongestSilence{60};

// A server sends each change as it decodes it. While those are old anyway, or part of a large
// transaction, letting some gather saves most system calls, and the coordinator most of its epochs.
constexpr size_t kBacklogRows = 1000;
constexpr std::chrono::milliseconds kBacklogAge{200};
constexpr std::chrono::microseconds kBacklogPause{500};
constexpr size_t kAmpleReadBytes = size_t{64} << 10;  // After as many, more are waiting already.
constexpr std::chrono::milliseconds kLongestRead{50};

SqlError SlotFailure(std::string message) {
  return PostgresRefusal(std::move(message),
                         "Run ALTER SOURCE ... RESNAPSHOT to read the upstream again.");
}

// A captured table, and how the rows that the log now sends for it are laid out.
struct SlotFollower {
  explicit SlotFollower(RelationPtr given) : table(std::move(given)), binding(*table) {}

  void Describe(const pg::RelationMessage& logged) {
    fault.reset();
    width = logged.columns.size();
    try {
      places = binding.Check(logged);
    } catch (const SqlError& error) {
      fault = error;
    }
  }

  RelationPtr table;
  PostgresBinding binding;
  std::vector<uint32_t> places;
  size_t width = 0;
  std::optional<SqlError> fault;
  std::set<uint32_t> logged_parts;  // Since the last audit.
};

bool IsKeyChanged(const SlotFollower& follower, const pg::RowMessage& row) {
  return std::ranges::any_of(follower.table->layout.key, [&](uint32_t column) {
    const pg::LoggedValue& after = row.after[follower.places[column]];
    return after.kind == pg::LoggedValue::Kind::kText &&
           after.text != row.before[follower.places[column]].text;
  });
}

void WriteLoggedDelete(const SlotFollower& follower, const pg::RowMessage& row, TableRows& rows) {
  for (const uint32_t column : follower.table->layout.key) {
    const pg::LoggedValue& value = row.before[follower.places[column]];
    if (value.kind != pg::LoggedValue::Kind::kText)
      throw SlotFailure("the upstream logged a change without the key of its row");
    follower.binding.Append(column, value.text, rows.column(column));
  }
  rows.EndDelete();
}

void WriteLoggedRow(const SlotFollower& follower, const pg::RowMessage& row, TableRows& rows) {
  using Kind = pg::LoggedValue::Kind;
  const bool deletes = !row.before.empty() && (row.after.empty() || IsKeyChanged(follower, row));
  if (deletes) WriteLoggedDelete(follower, row, rows);
  if (row.after.empty()) return;
  for (uint32_t column = 0; column < follower.places.size(); ++column) {
    const uint32_t place = follower.places[column];
    const pg::LoggedValue& value = row.after[place];
    if (value.kind == Kind::kText) {
      follower.binding.Append(column, value.text, rows.column(column));
    } else if (value.kind == Kind::kNull) {
      follower.binding.CheckNullable(column);
    } else if (!row.before.empty() && row.before[place].kind == Kind::kText) {
      follower.binding.Append(column, row.before[place].text, rows.column(column));
    } else if (deletes) {
      rows.KeepFromDeleted(column);
    } else {
      rows.Keep(column);
    }
  }
  rows.EndUpsert();
}

class PostgresLog final : public UpstreamLog {
 public:
  PostgresLog(PostgresSource source, LogPlace from, const CancelToken& cancel)
      : source_(std::move(source)),
        queries_(source_.Connect(PostgresSource::Session::kQueries, cancel)),
        stream_(source_.Connect(PostgresSource::Session::kReplication, cancel)),
        received_(from) {
    CheckSlot(from);
    stream_->StartCopy(fmt::format(
        "START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names {})",
        pg::QuoteName(source_.slot), pg::LsnText(from),
        pg::QuoteText(pg::QuoteName(source_.publication))));
  }

  void Follow(std::span<const RelationPtr> tables) override {
    auto before = std::exchange(followers_, {});
    for (const RelationPtr& table : tables) {
      SlotFollower follower(table);
      const uint32_t oid = follower.binding.oid();
      for (SlotFollower& earlier : before[oid]) {
        if (earlier.table->id == table->id) follower.logged_parts.swap(earlier.logged_parts);
      }
      if (const auto logged = layouts_.find(oid); logged != layouts_.end())
        follower.Describe(logged->second);
      followers_[oid].push_back(std::move(follower));
    }
  }

  void Read(TransactionCollector& collector, std::chrono::milliseconds timeout) override {
    using std::chrono::steady_clock;
    if (!stream_->AwaitMessage(steady_clock::now() + timeout)) {
      if (steady_clock::now() - stream_->last_heard() < kLongestSilence) return;
      throw SqlError(SqlState::kConnectionFailure, "the upstream has stopped sending its log");
    }
    const auto end = steady_clock::now() + kLongestRead;
    do {
      size_t bytes = 0;
      while (stream_->HasMessage()) {
        const std::string_view data = NextData();
        bytes += data.size();
        if (Take(decoder_.Decode(data), collector)) return;
      }
      if (is_backlog_ && bytes < kAmpleReadBytes) std::this_thread::sleep_for(kBacklogPause);
    } while (steady_clock::now() < end && stream_->AwaitMessage({}));
  }

  // Until it hears that we know how far it has read, the server says so each time that it wakes.
  void Confirm(LogPlace place) override {
    const auto now = std::chrono::steady_clock::now();
    if (place == confirmed_ && !is_reply_due_ && now < next_status_) return;
    const bool is_silent = now - stream_->last_heard() >= kStatusInterval;
    stream_->SendCopyData(pg::StatusUpdate(received_, place, /*wants_reply=*/is_silent));
    confirmed_ = place;
    is_reply_due_ = false;
    next_status_ = now + kStatusInterval;
  }

  LogExtent Extent() override {
    const pg::ResultRow row = queries_->QueryRow(
        fmt::format("SELECT pg_current_wal_flush_lsn(), (SELECT pg_current_wal_lsn() - restart_lsn "
                    "FROM pg_replication_slots WHERE slot_name = {})",
                    pg::QuoteText(source_.slot)));
    return {.end = pg::ParseLsn(row.Text(0)), .retained_bytes = row.Integer(1)};
  }

  void Audit(std::span<AuditedTable> tables) override {
    if (tables.empty()) return;
    std::vector<uint32_t> oids;
    oids.reserve(tables.size());
    for (const AuditedTable& audited : tables)
      oids.push_back(PostgresBinding(*audited.table).oid());
    queries_->Query("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
    const std::map<uint32_t, PostgresTable> upstream = ReadPostgresTables(*queries_, source_, oids);
    queries_->Query("COMMIT");
    for (AuditedTable& audited : tables) {
      const Relation& table = *audited.table;
      const PostgresBinding binding(table);
      try {
        audited.note = NextPostgresNote(table, audited.note.text, TakeLoggedParts(binding, table),
                                        binding.Check(upstream, source_), *queries_);
      } catch (const SqlError& error) {
        if (error.state() != SqlState::kObjectNotInPrerequisiteState) throw;
        audited.halt = AsPostgresHalt(error);
      }
    }
  }

 private:
  // Left to itself, the server would start from the slot's own place, whatever was asked for.
  void CheckSlot(LogPlace from) {
    const std::string& slot = source_.slot;
    const pg::ResultRow system = stream_->QueryRow("IDENTIFY_SYSTEM");
    const std::vector<pg::ResultRow> slots = queries_->Query(
        fmt::format("SELECT confirmed_flush_lsn, wal_status = 'lost' FROM pg_replication_slots "
                    "WHERE slot_name = {}",
                    pg::QuoteText(slot)));
    if (slots.empty() || system.Text(0) != source_.system_id)
      throw SlotFailure(fmt::format("replication slot \"{}\" no longer exists", slot));
    if (slots[0].Bool(1)) {
      throw SlotFailure(fmt::format(
          "the upstream has removed log that replication slot \"{}\" still needed", slot));
    }
    if (pg::ParseLsn(slots[0].Text(0)) > from) {
      throw SlotFailure(fmt::format("replication slot \"{}\" has moved on to {}, past {}", slot,
                                    slots[0].Text(0), pg::LsnText(from)));
    }
    if (pg::ParseLsn(system.Text(2)) < from) {
      throw SlotFailure(
          fmt::format("the log of replication slot \"{}\" has gone back from {} to {}", slot,
                      pg::LsnText(from), system.Text(2)));
    }
  }

  std::string_view NextData() {
    try {
      if (const std::optional<std::string_view> data = stream_->NextCopyData()) return *data;
    } catch (const SqlError& error) {
      // The same record would fail again: the publication is gone, or text has no UTF-8 form.
      if (error.state() != SqlState::kUndefinedObject &&
          error.state() != SqlState::kCharacterNotInRepertoire &&
          error.state() != SqlState::kUntranslatableCharacter)
        throw;
      throw SlotFailure("the upstream cannot send its log: " + error.message());
    }
    throw SqlError(SqlState::kConnectionFailure, "the upstream has stopped sending its log");
  }

  // Returns whether the collector asks for a pause.
  bool Take(const pg::StreamMessage& message, TransactionCollector& collector) {
    if (const auto* row = std::get_if<pg::RowMessage>(&message)) {
      TakeRow(*row, collector);
      if (++transaction_rows_ == kBacklogRows) is_backlog_ = true;
    } else if (const auto* begin = std::get_if<pg::BeginMessage>(&message)) {
      collector.Begin(begin->commit);
      transaction_rows_ = 0;
    } else if (const auto* commit = std::get_if<pg::CommitMessage>(&message)) {
      received_ = std::max(received_, commit->end);
      is_backlog_ = commit->age >= kBacklogAge;
      return collector.Commit(commit->end);
    } else if (const auto* keepalive = std::get_if<pg::Keepalive>(&message)) {
      collector.Advance(keepalive->sent);
      is_reply_due_ = is_reply_due_ || keepalive->wants_reply || keepalive->sent > received_;
      received_ = std::max(received_, keepalive->sent);
      is_backlog_ = false;
    } else if (const auto* logged = std::get_if<pg::RelationMessage>(&message)) {
      layouts_[logged->table] = *logged;
      last_described_ = logged->table;
      for (SlotFollower& follower : FollowersOf(logged->table)) follower.Describe(*logged);
    } else if (const auto* truncation = std::get_if<pg::TruncateMessage>(&message)) {
      last_described_ = 0;
      for (const uint32_t oid : truncation->tables) {
        for (const SlotFollower& follower : FollowersOf(oid))
          collector.Truncate(follower.table->id);
      }
    }
    return false;
  }

  // A partition is described, after its root, before its first row.
  void TakeRow(const pg::RowMessage& row, TransactionCollector& collector) {
    const uint32_t part = std::exchange(last_described_, 0);
    for (SlotFollower& follower : FollowersOf(row.table)) {
      if (part != 0) follower.logged_parts.insert(part);
      TableRows* rows = collector.RowsOf(follower.table->id);
      if (rows == nullptr) continue;
      if ((!row.before.empty() && row.before.size() != follower.width) ||
          (!row.after.empty() && row.after.size() != follower.width))
        throw SqlError(SqlState::kProtocolViolation, "the upstream sent a row of the wrong width");
      if (follower.fault) {
        collector.Halt(follower.table->id, *follower.fault);
        continue;
      }
      try {
        WriteLoggedRow(follower, row, *rows);
      } catch (const SqlError& error) {
        collector.Halt(follower.table->id, error);
      }
    }
  }

  std::span<SlotFollower> FollowersOf(uint32_t oid) {
    const auto found = followers_.find(oid);
    return found == followers_.end() ? std::span<SlotFollower>() : found->second;
  }

  std::set<uint32_t> TakeLoggedParts(const PostgresBinding& binding, const Relation& table) {
    for (SlotFollower& follower : FollowersOf(binding.oid())) {
      if (follower.table->id == table.id) return std::exchange(follower.logged_parts, {});
    }
    return {};
  }

  PostgresSource source_;
  std::unique_ptr<pg::Client> queries_;
  std::unique_ptr<pg::Client> stream_;
  pg::StreamDecoder decoder_;

  // By the upstream table's OID.
  absl::flat_hash_map<uint32_t, std::vector<SlotFollower>> followers_;
  absl::flat_hash_map<uint32_t, pg::RelationMessage> layouts_;
  uint32_t last_described_ = 0;

  LogPlace received_;
  LogPlace confirmed_ = 0;
  std::chrono::steady_clock::time_point next_status_;
  bool is_reply_due_ = false;
  bool is_backlog_ = false;
  size_t transaction_rows_ = 0;
};

}  // namespace

std::unique_ptr<UpstreamLog> OpenPostgresLog(const PostgresSource& source, LogPlace from,
                                             const CancelToken& cancel) {
  return std::make_unique<PostgresLog>(source, from, cancel);
}

}  // namespace freshet
