#include "sql/binder/scope.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "sql/binder/columns.h"
#include "sql/binder/nearest_name.h"
#include "sql/catalog/part_oids.h"
#include "sql/expr/build.h"

namespace freshet {
namespace {

void Shift(std::vector<ScopeColumn>& columns, uint32_t offset) {
  for (ScopeColumn& column : columns) column.value = ShiftColumns(std::move(column.value), offset);
}

bool Has(const std::vector<ScopeColumn>& columns, std::string_view name) {
  return std::ranges::find(columns, name, &ScopeColumn::name) != columns.end();
}

std::string Qualified(const Scope::Range& range, const ScopeColumn& column) {
  return range.name.empty() ? column.name : fmt::format("{}.{}", range.name, column.name);
}

}  // namespace

Scope Scope::OfRelation(const Relation& relation) {
  Scope scope;
  ColumnOrigin origin{relation.id};
  for (const ColumnDefinition& column : relation.columns) {
    if (!column.hidden || IsDroppedColumn(relation, scope.width_)) ++origin.number;
    if (!column.hidden)
      scope.columns_.push_back({column.name, MakeColumn(scope.width_, column.type), origin});
    ++scope.width_;
  }
  scope.ranges_.push_back(
      {.schema = relation.schema, .name = relation.name, .columns = scope.columns_});
  scope.members_.push_back({relation.id, relation.name});
  // A table has no key yet while its generated columns are bound.
  if (relation.kind == RelationKind::kTable && !relation.layout.key.empty()) {
    scope.keyed_tables_.push_back({0, scope.width_, relation.layout.key});
    const uint32_t key = relation.layout.key.front();
    scope.ranges_.front().key_column = {"", MakeColumn(key, relation.layout.types[key])};
  }
  return scope;
}

Scope Scope::OfColumns(std::string name, std::span<const std::string> column_names,
                       std::span<const Type> types) {
  Scope scope;
  for (const std::string& column_name : column_names) {
    scope.columns_.push_back({column_name, MakeColumn(scope.width_, types[scope.width_])});
    ++scope.width_;
  }
  scope.ranges_.push_back({.name = std::move(name), .columns = scope.columns_});
  return scope;
}

Scope Scope::OfScalar(std::string name, std::string column_name, Type type) {
  Scope scope = OfColumns(std::move(name), {&column_name, 1}, {&type, 1});
  scope.ranges_.front().is_scalar = true;
  return scope;
}

void Scope::SetOrigins(std::span<const ColumnOrigin> origins) {
  for (size_t i = 0; i < origins.size(); ++i)
    columns_[i].origin = ranges_.front().columns[i].origin = origins[i];
}

void Scope::Rename(const ast::Alias& alias) {
  if (alias.columns.size() > columns_.size()) {
    throw SqlError(SqlState::kInvalidColumnReference,
                   fmt::format("table \"{}\" has {} columns available but {} columns specified",
                               alias.name.text, columns_.size(), alias.columns.size()));
  }
  for (size_t i = 0; i < alias.columns.size(); ++i) columns_[i].name = alias.columns[i].text;
  std::string hidden_name = ranges_.size() == 1 ? ranges_.front().name : "";
  const bool is_scalar = ranges_.size() == 1 && ranges_.front().is_scalar;
  std::optional<ScopeColumn> key_column;
  if (ranges_.size() == 1) key_column = std::move(ranges_.front().key_column);
  if (ranges_.size() == 1 && members_.size() == 1 && !ranges_.front().schema.empty())
    members_.front().name = alias.name.text;
  ranges_.clear();
  ranges_.push_back({.name = alias.name.text,
                     .hidden_name = std::move(hidden_name),
                     .columns = columns_,
                     .is_scalar = is_scalar,
                     .key_column = std::move(key_column)});
}

void Scope::AddRange(Range range) {
  for (const Range& other : ranges_) {
    const bool in_two_schemas =
        !range.schema.empty() && !other.schema.empty() && range.schema != other.schema;
    if (range.name != other.name || range.name.empty() || in_two_schemas) continue;
    throw SqlError(SqlState::kDuplicateAlias,
                   fmt::format("table name \"{}\" specified more than once", range.name));
  }
  ranges_.push_back(std::move(range));
}

void Scope::Append(Scope right) {
  for (Range& range : right.ranges_) {
    Shift(range.columns, width_);
    if (range.key_column) range.key_column->value = ShiftColumns(range.key_column->value, width_);
    AddRange(std::move(range));
  }
  Shift(right.columns_, width_);
  std::ranges::move(right.columns_, std::back_inserter(columns_));
  for (KeyedTable& table : right.keyed_tables_) {
    for (uint32_t& column : table.key) column += width_;
    keyed_tables_.push_back({table.begin + width_, table.end + width_, std::move(table.key)});
  }
  for (Member& member : right.members_) {
    member.begin += width_;
    members_.push_back(std::move(member));
  }
  width_ += right.width_;
}

void Scope::AppendPatternRows(std::string name, const Scope& input) {
  Range range{.name = std::move(name), .columns = input.columns_};
  Shift(range.columns, width_);
  if (range.name.empty()) columns_ = range.columns;
  AddRange(std::move(range));
  width_ += input.width_ + 1;
}

void Scope::MarkPadded() {
  const ScopeColumn witness{"", MakeColumn(width_, TypeId::kBool)};
  const auto has_key = [](const Range& range) { return range.key_column.has_value(); };
  if (!std::ranges::all_of(ranges_, has_key)) ++width_;
  for (Member& member : members_) member.may_be_padding = true;
  for (Range& range : ranges_) {
    range.may_be_padding = true;
    if (!range.key_column) range.key_column = witness;
  }
}

void Scope::Merge(std::vector<ScopeColumn> merged, const std::optional<ast::Name>& alias) {
  if (alias) AddRange({.name = alias->text, .columns = merged});
  std::erase_if(columns_, [&](const ScopeColumn& column) { return Has(merged, column.name); });
  std::ranges::move(columns_, std::back_inserter(merged));
  columns_ = std::move(merged);
}

const Scope::Range* Scope::FindRange(std::span<const std::string> qualifier,
                                     size_t position) const {
  const std::string& name = qualifier.back();
  const Range* found = nullptr;
  for (const Range& range : ranges_) {
    if (range.name != name) continue;
    if (qualifier.size() > 1 && range.schema != qualifier[qualifier.size() - 2]) continue;
    if (found != nullptr) {
      throw SqlError(SqlState::kAmbiguousAlias,
                     fmt::format("table reference \"{}\" is ambiguous", name))
          .At(position);
    }
    found = &range;
  }
  return found;
}

SqlError Scope::NoSuchRange(const std::string& name, size_t position) const {
  const auto renamed = std::ranges::find(ranges_, name, &Range::hidden_name);
  if (renamed != ranges_.end()) {
    return SqlError(SqlState::kUndefinedTable,
                    fmt::format("invalid reference to FROM-clause entry for table \"{}\"", name))
        .WithHint(
            fmt::format("Perhaps you meant to reference the table alias \"{}\".", renamed->name))
        .At(position);
  }
  NearestName nearest(name);
  for (const Range& range : ranges_) nearest.Consider(range.name, range.name);
  return SqlError(SqlState::kUndefinedTable,
                  fmt::format("missing FROM-clause entry for table \"{}\"", name))
      .WithHint(nearest.Hint("table"))
      .At(position);
}

SqlError Scope::NoSuchColumn(const ast::ColumnName& name, size_t position) const {
  const bool is_bare = name.qualifier.empty();
  NearestName nearest(name.name);
  for (const Range& range : ranges_) {
    for (const ScopeColumn& column : range.columns) {
      const bool is_elsewhere = !is_bare && range.name != name.qualifier.back();
      if (is_elsewhere && column.name != name.name) continue;
      nearest.Consider(column.name, Qualified(range, column));
    }
  }
  const std::string written = is_bare ? fmt::format("\"{}\"", name.name)
                                      : fmt::format("{}.{}", name.qualifier.back(), name.name);
  return SqlError(SqlState::kUndefinedColumn, fmt::format("column {} does not exist", written))
      .WithHint(nearest.Hint("column"))
      .At(position);
}

const ScopeColumn* Scope::Find(const ast::ColumnName& name, size_t position) const {
  const Range* range = name.qualifier.empty() ? nullptr : FindRange(name.qualifier, position);
  if (!name.qualifier.empty() && range == nullptr) return nullptr;
  const ScopeColumn* found = nullptr;
  for (const ScopeColumn& column : range != nullptr ? range->columns : columns_) {
    if (column.name != name.name) continue;
    if (found != nullptr) {
      throw SqlError(SqlState::kAmbiguousColumn,
                     fmt::format("column reference \"{}\" is ambiguous", name.name))
          .At(position);
    }
    found = &column;
  }
  if (found == nullptr && range != nullptr) throw NoSuchColumn(name, position);
  return found;
}

bool Scope::HasColumn(std::string_view name) const { return Has(columns_, name); }

std::span<const uint32_t> Scope::KeyThatDetermines(uint32_t column) const {
  for (const KeyedTable& table : keyed_tables_) {
    if (column >= table.begin && column < table.end) return table.key;
  }
  return {};
}

std::string Scope::Describe(uint32_t column) const {
  for (const Range& range : ranges_) {
    for (const ScopeColumn& candidate : range.columns) {
      const Expr& value = candidate.value.args.empty() ? candidate.value : candidate.value.args[0];
      const auto* reference = std::get_if<ColumnRef>(&value.node);
      if (reference == nullptr || reference->index != column) continue;
      return Qualified(range, candidate);
    }
  }
  return "?column?";
}

}  // namespace freshet
