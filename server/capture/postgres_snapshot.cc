#include "server/capture/postgres_snapshot.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/capture/postgres_table.h"

namespace freshet {
namespace {

// COPY TO writes no other escapes than these, and a doubled backslash.
std::string_view UnescapeCopied(std::string_view field, std::string& buffer) {
  constexpr std::string_view kLetters = "bfnrtv";
  constexpr std::string_view kControls = "\b\f\n\r\t\v";
  buffer.clear();
  for (size_t slash = field.find('\\'); slash < field.size() - 1; slash = field.find('\\')) {
    const size_t letter = kLetters.find(field[slash + 1]);
    buffer += field.substr(0, slash);
    buffer += letter == std::string_view::npos ? field[slash + 1] : kControls[letter];
    field.remove_prefix(slash + 2);
    if (field.empty()) break;
  }
  return buffer += field;
}

// Each message of a COPY is one row.
class PostgresCopyRows final : public BatchStream {
 public:
  PostgresCopyRows(pg::Client& client, const Relation& table) : client_(client), binding_(table) {
    columns_.reserve(table.layout.types.size());
    for (const Type type : table.layout.types) columns_.emplace_back(type);
  }

  std::optional<Batch> Next() override {
    size_t rows = 0;
    for (size_t bytes = 0; rows < kBatchRows && bytes < kBatchBytes && !is_done_;) {
      const std::optional<std::string_view> line = NextLine();
      is_done_ = !line;
      if (is_done_) break;
      ReadRow(*line);
      bytes += line->size();
      ++rows;
    }
    if (rows == 0) return std::nullopt;
    Batch batch{.weights = std::vector<int64_t>(rows, 1)};
    batch.columns.reserve(columns_.size());
    for (ColumnBuilder& column : columns_) batch.columns.push_back(column.Finish());
    return batch;
  }

 private:
  std::optional<std::string_view> NextLine() {
    try {
      return client_.NextCopyData();
    } catch (const SqlError& error) {
      if (error.state() != SqlState::kCharacterNotInRepertoire &&
          error.state() != SqlState::kUntranslatableCharacter)
        throw;
      throw PostgresRefusal(
          "the upstream table holds text that has no UTF-8 form: " + error.message(),
          "Correct it there, and run ALTER SOURCE ... RESNAPSHOT.");
    }
  }

  void ReadRow(std::string_view line) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const size_t end = line.find(i + 1 < columns_.size() ? '\t' : '\n');
      if (end == std::string_view::npos)
        throw SqlError(SqlState::kProtocolViolation, "the upstream sent a row that is cut short");
      const std::string_view field = line.substr(0, end);
      line.remove_prefix(end + 1);
      if (field.find('\\') == std::string_view::npos) {
        binding_.Append(i, field, columns_[i]);
      } else if (field != "\\N") {
        binding_.Append(i, UnescapeCopied(field, unescaped_), columns_[i]);
      } else {
        binding_.CheckNullable(i);
        columns_[i].AppendNull();
      }
    }
  }

  pg::Client& client_;
  PostgresBinding binding_;
  std::vector<ColumnBuilder> columns_;
  std::string unescaped_;
  bool is_done_ = false;
};

class PostgresSnapshot final : public UpstreamSnapshot {
 public:
  PostgresSnapshot(PostgresSource source, std::span<const RelationPtr> tables,
                   const CancelToken& cancel)
      : source_(std::move(source)),
        client_(source_.Connect(PostgresSource::Session::kReplication, cancel)) {
    const std::string slot =
        "freshet_snapshot_" + client_->QueryRow("SELECT pg_backend_pid()").Text(0);
    client_->set_patience(std::nullopt);
    client_->Query("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
    place_ = pg::ParseLsn(
        client_
            ->QueryRow(fmt::format("CREATE_REPLICATION_SLOT {} TEMPORARY LOGICAL pgoutput "
                                   "USE_SNAPSHOT",
                                   slot))
            .Text(1));
    client_->Query("DROP_REPLICATION_SLOT " + slot);

    std::vector<uint32_t> oids;
    oids.reserve(tables.size());
    for (const RelationPtr& table : tables) oids.push_back(PostgresBinding(*table).oid());
    tables_ = ReadPostgresTables(*client_, source_, oids);
    for (const auto& [oid, table] : tables_) Lock(table);
  }

  LogPlace place() const override { return place_; }

  std::unique_ptr<BatchStream> Read(const Relation& table) override {
    const PostgresBinding binding(table);
    try {
      binding.CheckPrivileges(binding.Check(tables_, source_), source_);
    } catch (const SqlError& refusal) {
      throw AsPostgresHalt(refusal);
    }
    const PostgresTable& upstream = tables_.at(binding.oid());
    CheckIsAsInSnapshot(upstream);
    std::vector<std::string> names;
    names.reserve(binding.columns().size());
    for (const auto& column : binding.columns()) names.push_back(pg::QuoteName(column.name));
    const std::string list = absl::StrJoin(names, ", ");
    const std::string& name = upstream.self().name;
    client_->StartCopy(upstream.is_partitioned()
                           ? fmt::format("COPY (SELECT {} FROM {}) TO STDOUT", list, name)
                           : fmt::format("COPY {} ({}) TO STDOUT", name, list));
    return std::make_unique<PostgresCopyRows>(*client_, table);
  }

 private:
  // A SELECT needs no privilege on the whole table, as LOCK does. If it fails, so will Read, where
  // the fault is laid at the right table.
  void Lock(const PostgresTable& table) {
    client_->Query("SAVEPOINT locking");
    try {
      client_->Query(fmt::format("SELECT FROM {} LIMIT 0; RELEASE locking", table.self().name));
    } catch (const SqlError& error) {
      if (error.state() != SqlState::kUndefinedTable &&
          error.state() != SqlState::kInsufficientPrivilege)
        throw;
      client_->Query("ROLLBACK TO locking");
    }
  }

  // A table that was truncated or rewritten before it was locked would look empty to the snapshot.
  // These functions see the catalogs as they are now.
  void CheckIsAsInSnapshot(const PostgresTable& table) {
    std::vector<std::string> conditions;
    conditions.reserve(table.parts.size());
    for (const PostgresPart& part : table.parts) {
      conditions.push_back(fmt::format(
          "({0}::regclass::text = {1} AND coalesce(pg_relation_filenode({0}), 0) = {2} AND "
          "coalesce(pg_partition_root({0})::oid, {0}) = {3})",
          fmt::format("{}::oid", part.oid), pg::QuoteText(part.name), part.file, table.self().oid));
    }
    const std::string query = fmt::format("SELECT bool_and(same) FROM (VALUES {}) parts(same)",
                                          absl::StrJoin(conditions, ", "));
    if (client_->QueryRow(query).Bool(0)) return;
    throw SqlError(
        SqlState::kSerializationFailure,
        fmt::format("upstream table \"{}\" was altered as its snapshot began", table.plain_name));
  }

  PostgresSource source_;
  std::unique_ptr<pg::Client> client_;
  LogPlace place_ = 0;
  std::map<uint32_t, PostgresTable> tables_;
};

}  // namespace

std::unique_ptr<UpstreamSnapshot> OpenPostgresSnapshot(const PostgresSource& source,
                                                       std::span<const RelationPtr> tables,
                                                       const CancelToken& cancel) {
  return std::make_unique<PostgresSnapshot>(source, tables, cancel);
}

}  // namespace freshet
