#include "server/mysql/column_mapping.h"

#include <fmt/core.h>

#include <algorithm>

namespace freshet::mysql {
namespace {

SqlError Uncapturable(const TableName& name, std::string_view why, std::string remedy) {
  return SqlError(SqlState::kObjectNotInPrerequisiteState,
                  fmt::format("upstream table \"{}\" {}", name.Shown(), why))
      .WithHint(std::move(remedy));
}

void CheckCapturable(const TableName& name, const TableDefinition& upstream) {
  const auto alter = [&](std::string_view clause) {
    return fmt::format("Run there: ALTER TABLE {} {};", name.Quoted(), clause);
  };
  if (upstream.columns.empty()) throw Uncapturable(name, "is a view", "Capture its tables.");
  if (upstream.key.empty())
    throw Uncapturable(name, "has no primary key", alter("ADD PRIMARY KEY (...)"));
  if (upstream.engine != "innodb") {
    throw Uncapturable(name, "is not in InnoDB, which a consistent snapshot needs",
                       alter("ENGINE = InnoDB"));
  }
  if (upstream.is_versioned)
    throw Uncapturable(name, "is system-versioned", alter("DROP SYSTEM VERSIONING"));
}

void CheckFits(const ColumnDefinition& ours, const DeclaredColumn& theirs, bool is_mariadb) {
  std::optional<std::string> why = WhyUnreadable(theirs.type);
  // It may depend on the clock, or on an AUTO_INCREMENT that was not yet drawn when it was logged.
  if (theirs.is_virtual && is_mariadb)
    why = "MariaDB's binlog can have a wrong value for a virtual column";
  if (why) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cannot capture column \"{}\": {}", theirs.name, *why))
        .WithHint("Create the table with a list of the other columns.");
  }
  if (FitsIn(theirs.type, ours.type)) return;
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("type {} cannot hold every value of upstream column \"{}\"",
                             TypeName(ours.type), theirs.name))
      .WithHint(fmt::format("Create the table with {} for that column.",
                            TypeName(NaturalType(theirs.type))));
}

void CheckKey(const std::vector<MappedColumn>& columns, const TableDefinition& upstream) {
  for (const std::string& name : upstream.key) {
    const auto holds_it = [&](const MappedColumn& column) {
      return column.is_key && column.theirs == upstream.Find(name);
    };
    if (std::ranges::any_of(columns, holds_it)) continue;
    throw SqlError(SqlState::kInvalidTableDefinition,
                   fmt::format("the primary key lacks column \"{}\" of the upstream's", name))
        .WithHint("Create the table with the upstream's primary key.");
  }
}

}  // namespace

// Only the key is NOT NULL here, so that the upstream can relax the others, and for zero dates.
UpstreamShape ShapeOf(const TableName& name, const TableDefinition& upstream) {
  CheckCapturable(name, upstream);
  UpstreamShape shape{.key = upstream.key};
  for (const DeclaredColumn& column : upstream.columns) {
    const Type type = WhyUnreadable(column.type) ? TypeId::kText : NaturalType(column.type);
    shape.columns.push_back({column.name, type});
  }
  return shape;
}

std::vector<MappedColumn> MapColumns(const Relation& table, const TableDefinition& upstream,
                                     const SourceSettings& settings) {
  const TableName name = settings.UpstreamOf(table);
  CheckCapturable(name, upstream);
  if (upstream.has_referential_action && !settings.ignores_referential_actions) {
    throw Uncapturable(name,
                       "has a foreign key with CASCADE or SET NULL, whose changes are not in the "
                       "binlog",
                       "Make the key RESTRICT. Or, if its action never runs, give the source the "
                       "option foreign.key.actions = 'ignore'.");
  }
  std::vector<MappedColumn> columns;
  for (uint32_t place = 0; place < table.columns.size(); ++place) {
    const ColumnDefinition& ours = table.columns[place];
    if (ours.hidden) continue;
    const std::optional<size_t> theirs = upstream.Find(ours.name);
    if (!theirs) {
      throw SqlError(
          SqlState::kUndefinedColumn,
          fmt::format("upstream table \"{}\" has no column \"{}\"", name.Shown(), ours.name))
          .WithHint("Create the table without that column.");
    }
    CheckFits(ours, upstream.columns[*theirs], settings.origin.server.is_mariadb);
    const bool is_key = std::ranges::count(table.layout.key, place) > 0;
    columns.push_back(
        {place, static_cast<uint32_t>(*theirs), is_key,
         ColumnWriter(upstream.columns[*theirs].type, {ours.type, ours.not_null, is_key})});
  }
  CheckKey(columns, upstream);
  return columns;
}

SqlError ValueDoesNotFit(const Relation& table, const MappedColumn& column, const SqlError& cause) {
  return SqlError(SqlState::kObjectNotInPrerequisiteState,
                  fmt::format("an upstream value does not fit column \"{}\": {}",
                              table.columns[column.ours].name, cause.message()))
      .WithHint(
          "Correct it upstream and run ALTER SOURCE ... RESNAPSHOT, or create the table again with "
          "another type for that column.");
}

}  // namespace freshet::mysql
