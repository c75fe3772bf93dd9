#include "server/mysql/table_follower.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wire/mysql/table_alteration.h"

namespace freshet::mysql {
namespace {

bool DescribesAlike(const TableDefinition& definition, const MappedColumns& mapped) {
  const size_t count = definition.columns.size();
  if (mapped.columns.size() < count) return false;
  if (mapped.columns.size() > count && !definition.may_hide_columns) return false;
  for (size_t i = 0; i < count; ++i) {
    const DeclaredColumn& column = definition.columns[i];
    if (!mapped.names.empty() && !absl::EqualsIgnoreCase(mapped.names[i], column.name))
      return false;
    if (column.type.kind != TypeKind::kUnknown && !IsPackedAs(column.type, mapped.columns[i]))
      return false;
  }
  return true;
}

SqlError WithSomeRemedy(const SqlError& error) {
  return error.hint().empty() ? NeedsResnapshot(error.message()) : error;
}

}  // namespace

TableFollower::TableFollower(RelationPtr table, const SourceSettings& settings,
                             DefinitionHistory& history)
    : table_(std::move(table)),
      settings_(settings),
      history_(history),
      upstream_(settings.UpstreamOf(*table_)) {}

bool TableFollower::Map(std::string_view description, LogPlace place,
                        TransactionCollector& collector) {
  DefinitionPtr definition = history_.At(id(), place);
  if (!definition) return false;
  if (definition == definition_ && description == description_) return true;
  definition_.reset();
  try {
    Describe(*definition, description);
  } catch (const SqlError& error) {
    collector.Halt(id(), WithSomeRemedy(error));
    return false;
  }
  definition_ = std::move(definition);
  description_ = description;
  return true;
}

void TableFollower::Describe(const TableDefinition& definition, std::string_view description) {
  MappedColumns mapped = ParseMappedColumns(description);
  if (!DescribesAlike(definition, mapped)) {
    throw NeedsResnapshot(fmt::format(
        "the columns of upstream table \"{}\" have changed, and the binlog does not say how",
        upstream_.Shown()));
  }
  columns_ = MapColumns(*table_, definition, settings_);
  packed_ = std::move(mapped.columns);
}

void TableFollower::ApplyRows(const RowsEvent& rows, TransactionCollector& collector) {
  const bool has_before = rows.change != RowChange::kInsert;
  const bool has_after = rows.change != RowChange::kDelete;
  if (rows.column_count != packed_.size()) ThrowDamaged("its width is not its table's");
  if (has_before) before_.Reset(packed_, rows.before_columns);
  if (has_after) after_.Reset(packed_, rows.after_columns);
  const auto is_missing = [&](const MappedColumn& column) {
    return (has_before && column.is_key && !before_.has(column.theirs)) ||
           (has_after && !after_.has(column.theirs));
  };
  if (rows.is_partial || std::ranges::any_of(columns_, is_missing)) {
    return collector.Halt(
        id(),
        SqlError(SqlState::kObjectNotInPrerequisiteState,
                 "an upstream session logged only a part of a row")
            .WithHint("Give all sessions binlog_row_image = 'FULL' and, in MySQL, "
                      "binlog_row_value_options = ''. Then run ALTER SOURCE ... RESNAPSHOT."));
  }

  for (ByteReader in(rows.images); !in.empty();) {
    if (has_before) before_.Read(in);
    if (has_after) after_.Read(in);
    TableRows* out = collector.RowsOf(id());
    if (out == nullptr) return;
    try {
      ApplyChange(rows.change, *out);
    } catch (const SqlError& error) {
      return collector.Halt(id(), error);
    }
  }
}

void TableFollower::ApplyChange(RowChange change, TableRows& out) {
  if (change == RowChange::kDelete || (change == RowChange::kUpdate && HasNewKey())) {
    AddValues(before_, /*only_key=*/true, out);
    out.EndDelete();
  }
  if (change == RowChange::kDelete) return;
  AddValues(after_, /*only_key=*/false, out);
  out.EndUpsert();
}

bool TableFollower::HasNewKey() const {
  return std::ranges::any_of(columns_, [this](const MappedColumn& column) {
    return column.is_key && before_[column.theirs] != after_[column.theirs];
  });
}

void TableFollower::AddValues(const RowImage& image, bool only_key, TableRows& out) {
  for (MappedColumn& column : columns_) {
    if (only_key && !column.is_key) continue;
    try {
      if (const Cell value = image[column.theirs]) {
        column.writer.AddPacked(packed_[column.theirs], *value, out.column(column.ours));
      } else {
        column.writer.AddNull(out.column(column.ours));
      }
    } catch (const SqlError& error) {
      throw ValueDoesNotFit(*table_, column, error);
    }
  }
}

void TableFollower::ApplyStatement(const LoggedStatement& statement, LogPlace place,
                                   TransactionCollector& collector) {
  const Effect effect = statement.EffectOn(upstream_);
  const DefinitionPtr before = effect == Effect::kNone ? nullptr : history_.At(id(), place);
  if (!before) return;
  if (effect == Effect::kTruncates) return collector.Truncate(id());
  DefinitionPtr after;
  try {
    after = std::make_shared<TableDefinition>(Altered(*before, statement));
  } catch (const SqlError& error) {
    return collector.Halt(id(), WithSomeRemedy(error));
  }
  history_.Add(id(), place + 1, after);
  collector.Remember(id(), {EncodeDefinition(*after)});
}

TableDefinition TableFollower::Altered(const TableDefinition& before,
                                       const LoggedStatement& statement) const {
  const auto halt = [this](std::string_view what) {
    return NeedsResnapshot(fmt::format("upstream table \"{}\" {}", upstream_.Shown(), what));
  };
  const Effect effect = statement.EffectOn(upstream_);
  if (effect == Effect::kDrops) throw halt("was dropped");
  if (effect == Effect::kRenames) throw halt("was renamed");
  if (effect == Effect::kDropsKey) throw halt("lost its primary key");
  if (effect == Effect::kMayEditRows) {
    throw halt(
        "may have been changed by a statement whose rows are not in the binlog, as when a "
        "session's binlog_format is not ROW");
  }
  Alteration alteration{before};
  if (effect == Effect::kIndexes) alteration.table.may_hide_columns = true;
  if (effect == Effect::kAlters)
    alteration = Alter(before, statement.clauses(), statement.dialect());

  MapColumns(*table_, alteration.table, settings_);
  for (const ColumnDefinition& ours : table_->columns) {
    const auto is_it = [&](const std::string& name) {
      return absl::EqualsIgnoreCase(name, ours.name);
    };
    if (!ours.hidden && std::ranges::any_of(alteration.disturbed, is_it))
      throw halt(fmt::format("was altered in a way that may change column \"{}\"", ours.name));
  }
  return std::move(alteration.table);
}

void TableFollower::Halt(const SqlError& cause, LogPlace place, TransactionCollector& collector) {
  if (history_.At(id(), place)) collector.Halt(id(), cause);
}

}  // namespace freshet::mysql
