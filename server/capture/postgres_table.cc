#include "server/capture/postgres_table.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "server/connectors/changes.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

std::string PostgresNameKey() { return fmt::format("{}name", kObservedPrefix); }
std::string PostgresColumnKey(size_t index) { return fmt::format("{}{}", kObservedPrefix, index); }

const PostgresColumn& MatchPostgresColumn(const std::string& name, const PostgresTable& upstream) {
  auto found = std::ranges::find(upstream.columns, name, &PostgresColumn::name);
  if (found == upstream.columns.end()) {
    found = std::ranges::find_if(upstream.columns, [&name](const PostgresColumn& column) {
      return absl::EqualsIgnoreCase(column.name, name);
    });
  }
  if (found == upstream.columns.end()) {
    throw SqlError(SqlState::kUndefinedColumn,
                   fmt::format("column \"{}\" does not exist in upstream table \"{}\"", name,
                               upstream.plain_name));
  }
  if (found->is_generated) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cannot capture generated column \"{}\"", name))
        .WithDetail("PostgreSQL does not send its changes.")
        .WithHint("Leave it out, and compute it in a view.");
  }
  return *found;
}

// Whether a value is either kept exactly or refused, and never rounded or read as something else.
bool HoldsUnchanged(Type declared, Type given) {
  using enum TypeId;
  if (declared == given || declared == WithoutModifier(given)) return true;
  if (declared == kText || declared == kVarchar) return true;
  if (declared.id == kVarchar && given.id == kVarchar)
    return given.modifier != -1 && given.modifier <= declared.modifier;
  if (declared == kJsonb && given == kJson) return true;
  if (declared.id == kArray && given.id == kArray)
    return HoldsUnchanged(ElementType(declared), ElementType(given));
  if (given.id >= kInt16 && given.id <= kInt64)
    return (declared.id >= given.id && declared.id <= kInt64) || declared == kNumeric;
  return given == kText && declared.id == kEnum;
}

void CheckPostgresPart(const PostgresPart& part) {
  if (part.kind != 'r' && part.kind != 'p') {
    throw PostgresRefusal(fmt::format("upstream relation {} is not an ordinary table", part.name),
                          "Capture the tables that hold its rows.");
  }
  if (!part.is_logged) {
    throw PostgresRefusal(fmt::format("upstream table {} is not logged", part.name),
                          fmt::format("Run there: ALTER TABLE {} SET LOGGED;", part.name));
  }
  if (!part.logs_key) {
    throw PostgresRefusal(
        fmt::format("the replica identity of upstream table {} is not its key", part.name),
        fmt::format("Run there: ALTER TABLE {} REPLICA IDENTITY FULL;", part.name));
  }
}

}  // namespace

void CheckCapturable(const PostgresTable& upstream) {
  const PostgresPart& self = upstream.self();
  if (upstream.is_partition) {
    throw PostgresRefusal(fmt::format("upstream table {} is a partition", self.name),
                          "Capture the partitioned table that it belongs to.");
  }
  const bool has_key = std::ranges::any_of(upstream.columns, &PostgresColumn::is_key);
  const bool is_table = self.kind == 'r' || self.kind == 'p';
  if (is_table && (self.identity == 'n' || (self.identity == 'i' && !has_key))) {
    throw PostgresRefusal(
        fmt::format("upstream table {} has no replica identity", self.name),
        fmt::format("Run there: ALTER TABLE {} REPLICA IDENTITY DEFAULT;", self.name));
  }
  std::ranges::for_each(upstream.parts, CheckPostgresPart);
  if (!has_key) {
    throw PostgresRefusal(
        fmt::format("upstream table {} has no primary key, or only a deferrable one", self.name),
        fmt::format("Run there: ALTER TABLE {} ADD PRIMARY KEY (...);", self.name));
  }
}

void PostgresBinding::Make(Relation& table, const PostgresTable& upstream, pg::Client& client) {
  std::set<std::string> key;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const ColumnDefinition& declared = table.columns[i];
    const PostgresColumn& column = MatchPostgresColumn(declared.name, upstream);
    const Type given = TypeForPostgres(client, column.type, column.modifier);
    if (!HoldsUnchanged(declared.type, given)) {
      throw SqlError(SqlState::kDatatypeMismatch,
                     fmt::format("column \"{}\" is of type {} here, but of type {} upstream",
                                 declared.name, TypeName(declared.type), column.type_name))
          .WithHint(fmt::format("Declare it as {}, and convert it in a view.", TypeName(given)));
    }
    if (std::ranges::count(table.layout.key, i) > 0) key.insert(column.name);
    table.feed.found[PostgresColumnKey(i)] =
        fmt::format("{} {} {} {}", column.number, column.type, column.modifier, column.name);
  }
  std::set<std::string> upstream_key;
  for (const PostgresColumn& column : upstream.columns) {
    if (column.is_key) upstream_key.insert(column.name);
  }
  if (key != upstream_key) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   fmt::format("the primary key differs from the key of upstream table \"{}\"",
                               upstream.plain_name))
        .WithHint(fmt::format("Declare PRIMARY KEY ({}).", absl::StrJoin(upstream_key, ", ")));
  }
  table.feed.found["table"] = std::to_string(upstream.self().oid);
  table.feed.found[PostgresNameKey()] = upstream.plain_name;
}

PostgresBinding::PostgresBinding(const Relation& table)
    : table_(table),
      oid_(static_cast<uint32_t>(std::stoul(table.feed.found.at("table")))),
      name_(table.feed.found.at(PostgresNameKey())),
      columns_(table.columns.size()) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    BoundColumn& column = columns_[i];
    std::istringstream stored(table.feed.found.at(PostgresColumnKey(i)));
    stored >> column.number >> column.type >> column.modifier;
    std::getline(stored.ignore(), column.name, '\0');
  }
}

SqlError PostgresBinding::Changed(std::string_view what) const {
  return PostgresRefusal(
      fmt::format("upstream table \"{}\" {}", name_, what),
      "Undo that upstream and run ALTER SOURCE ... RESNAPSHOT, or drop this table and create it "
      "again.");
}

void PostgresBinding::CheckName(const std::string& name) const {
  if (name != name_) throw Changed(fmt::format("was renamed to \"{}\"", name));
}

void PostgresBinding::CheckType(size_t column, uint32_t type, int32_t modifier) const {
  const BoundColumn& bound = columns_[column];
  const bool takes_any_modifier = table_.columns[column].type.modifier == -1;
  if (type != bound.type || (modifier != bound.modifier && !takes_any_modifier))
    throw Changed(fmt::format("has changed the type of column \"{}\"", bound.name));
}

const PostgresTable& PostgresBinding::Check(const std::map<uint32_t, PostgresTable>& tables,
                                            const PostgresSource& source) const {
  if (!tables.contains(oid_)) throw Changed("was dropped");
  const PostgresTable& upstream = tables.at(oid_);
  CheckName(upstream.plain_name);
  size_t key_size = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto now = std::ranges::find(upstream.columns, columns_[i].name, &PostgresColumn::name);
    if (now == upstream.columns.end() || now->number != columns_[i].number)
      throw Changed(fmt::format("has dropped or renamed column \"{}\"", columns_[i].name));
    CheckType(i, now->type, now->modifier);
    if (now->is_key && std::ranges::count(table_.layout.key, i) > 0) ++key_size;
  }
  const size_t upstream_key_size = std::ranges::count_if(upstream.columns, &PostgresColumn::is_key);
  if (key_size != table_.layout.key.size() || key_size != upstream_key_size)
    throw Changed("has changed its key");
  CheckCapturable(upstream);
  CheckPublished(upstream, source);
  return upstream;
}

void PostgresBinding::CheckPublished(const PostgresTable& upstream,
                                     const PostgresSource& source) const {
  const auto refusal = [&](std::string_view fault, std::string_view alteration) {
    return PostgresRefusal(fmt::format("publication \"{}\" {} upstream table \"{}\"",
                                       source.publication, fault, name_),
                           fmt::format("Run there: ALTER PUBLICATION {} {};",
                                       pg::QuoteName(source.publication), alteration));
  };
  const std::string& name = upstream.self().name;
  if (upstream.membership.empty()) throw refusal("does not include", "ADD TABLE " + name);
  if (!upstream.publishes_everything) {
    throw refusal("leaves out some changes of",
                  "SET (publish = 'insert, update, delete, truncate')");
  }
  if (upstream.is_partitioned() && !upstream.publishes_by_root)
    throw refusal("publishes only the partitions of", "SET (publish_via_partition_root = true)");
  const auto is_left_out = [&](const BoundColumn& column) {
    return !std::ranges::find(upstream.columns, column.name, &PostgresColumn::name)->is_published;
  };
  if (upstream.has_row_filter || std::ranges::any_of(columns_, is_left_out)) {
    throw refusal("leaves out rows or columns of",
                  fmt::format("DROP TABLE {0}; ALTER PUBLICATION {1} ADD TABLE {0}", name,
                              pg::QuoteName(source.publication)));
  }
}

void PostgresBinding::CheckPrivileges(const PostgresTable& upstream,
                                      const PostgresSource& source) const {
  const std::string user = pg::QuoteName(source.client.user);
  const auto is_unreadable = [&](const BoundColumn& column) {
    return !std::ranges::find(upstream.columns, column.name, &PostgresColumn::name)->is_readable;
  };
  std::string grants;
  if (!upstream.is_schema_usable)
    grants += fmt::format(" GRANT USAGE ON SCHEMA {} TO {};", upstream.schema, user);
  if (std::ranges::any_of(columns_, is_unreadable))
    grants += fmt::format(" GRANT SELECT ON {} TO {};", upstream.self().name, user);
  if (upstream.hides_rows) grants += fmt::format(" ALTER ROLE {} BYPASSRLS;", user);
  if (grants.empty()) return;
  throw PostgresRefusal(
      fmt::format("role {} may not read all of upstream table \"{}\"", user, name_),
      "Run there:" + grants);
}

std::vector<uint32_t> PostgresBinding::Check(const pg::RelationMessage& logged) const {
  CheckName(logged.name);
  std::vector<uint32_t> places;
  places.reserve(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto now = std::ranges::find(logged.columns, columns_[i].name, &pg::LoggedColumn::name);
    if (now == logged.columns.end())
      throw Changed(fmt::format("has dropped or renamed column \"{}\"", columns_[i].name));
    CheckType(i, now->type, now->modifier);
    places.push_back(static_cast<uint32_t>(now - logged.columns.begin()));
  }
  const auto is_identity = [&](uint32_t key) { return logged.columns[places[key]].is_identity; };
  const size_t identity_size =
      std::ranges::count_if(logged.columns, &pg::LoggedColumn::is_identity);
  const bool is_same_key = identity_size == table_.layout.key.size() &&
                           std::ranges::all_of(table_.layout.key, is_identity);
  if (!is_same_key && !logged.has_full_identity) throw Changed("has changed its key");
  return places;
}

void PostgresBinding::Append(size_t column, std::string_view text, ColumnBuilder& out) const {
  try {
    ParseText(text, out);
  } catch (const SqlError& error) {
    throw PostgresRefusal(
        fmt::format("column \"{}\" cannot hold a value of upstream table \"{}\": {}",
                    table_.columns[column].name, name_, error.message()),
        "Drop this table and create it again with that column as text.");
  }
}

void PostgresBinding::CheckNullable(size_t column) const {
  if (!table_.columns[column].not_null) return;
  throw PostgresRefusal(
      fmt::format("column \"{}\" is NOT NULL here, but holds a NULL in upstream table \"{}\"",
                  table_.columns[column].name, name_),
      "Drop this table and create it again without NOT NULL.");
}

}  // namespace freshet
