#include "sql/ksql/select_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/expr/build.h"

namespace freshet {
namespace {

constexpr size_t kMaxSelectedColumns = 1600;

class SelectListBinder {
 public:
  SelectListBinder(const ast::KsqlSelect& select, bool is_persistent,
                   std::span<const KeyColumn> partition_key, const QueryColumns& columns,
                   KsqlScope& scope)
      : select_(select),
        is_persistent_(is_persistent),
        partition_key_(partition_key),
        columns_(columns),
        scope_(scope) {}

  std::vector<SelectedColumn> Bind() && {
    for (const ast::KsqlSelectItem& item : select_.items) {
      position_ = ast::StartOf(item.expr);
      if (const auto* star = std::get_if<ast::Star>(&item.expr.node)) {
        AddStar(*star);
      } else if (std::holds_alternative<ast::AllFields>(item.expr.node)) {
        AddFields(BindKsqlExpr(item.expr.args[0], scope_));
      } else {
        AddItem(item);
      }
    }
    return std::move(selected_);
  }

 private:
  using Kind = NamedColumn::Kind;

  void Add(std::string name, Spelled spelled) {
    if (spelled.value.type.id == TypeId::kUnknown) {
      throw SqlError(SqlState::kIndeterminateDatatype, "could not determine the type of NULL")
          .WithHint("Cast it, as in CAST(NULL AS STRING).")
          .At(position_);
    }
    if (!names_.insert(name).second) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column \"{}\" specified more than once", name))
          .At(position_);
    }
    if (selected_.size() == kMaxSelectedColumns) {
      throw SqlError(SqlState::kTooManyColumns,
                     fmt::format("a query can select at most {} columns", kMaxSelectedColumns));
    }
    selected_.push_back({std::move(name), std::move(spelled), position_});
  }

  void AddItem(const ast::KsqlSelectItem& item) {
    Spelled spelled = Spelled::Of(item.expr, BindKsqlExpr(item.expr, scope_));
    std::string name = item.alias ? item.alias->text : NameOf(item.expr);
    const auto* column = std::get_if<ast::ColumnName>(&item.expr.node);
    if (IsPseudoColumnName(name) && (is_persistent_ || column == nullptr || column->name != name)) {
      throw SqlError(SqlState::kReservedName, fmt::format("column name \"{}\" is reserved", name))
          .WithHint("Give the column another name, with AS.")
          .At(position_);
    }
    Add(std::move(name), std::move(spelled));
  }

  std::string NameOf(const ast::Expr& expr) {
    if (const auto* column = std::get_if<ast::ColumnName>(&expr.node))
      return columns_.ResultName(*column, expr.position);
    if (const auto* field = std::get_if<ast::Field>(&expr.node)) return NameOfField(field->name);
    for (;;) {
      std::string name = fmt::format("KSQL_COL_{}", next_unnamed_++);
      if (!columns_.AnySourceHas(name)) return name;
    }
  }

  std::string NameOfField(const std::string& field) {
    std::string name = field;
    for (int number = 1; columns_.AnySourceHas(name) || !field_names_.insert(name).second; ++number)
      name = fmt::format("{}_{}", field, number);
    return name;
  }

  void AddFields(const Expr& record) {
    if (record.type.id != TypeId::kRecord)
      throw SqlError(SqlState::kWrongObjectType, "only a struct has fields").At(position_);
    const std::span<const RecordField> fields = RecordFields(record.type);
    for (size_t index = 0; index < fields.size(); ++index)
      Add(fields[index].name, Spelled::Of({ast::Field()}, MakeField(record, index)));
  }

  std::string StarName(const QuerySource& source, const NamedColumn& column) const {
    return is_join() ? fmt::format("{}_{}", source.alias, column.name) : column.name;
  }

  void AddStar(const ast::Star& star) {
    std::span<const QuerySource> sources = columns_.sources();
    if (!star.qualifier.empty())
      sources = {&columns_.ResolveSource(star.qualifier[0], position_), 1};
    const bool is_whole = sources.size() == columns_.sources().size();
    if (is_whole) {
      for (size_t index = 0; index < partition_key_.size(); ++index) AddPartitionKey(index);
    }
    if (const auto& key = columns_.join_key(); key && is_whole && select_.partition_by.empty())
      Add(key->name, Spelled::OfColumn(key->value));

    for (const QuerySource& source : sources) {
      for (const Kind kind : StarOrder()) {
        for (const NamedColumn& column : source.columns) {
          const Spelled spelled = Spelled::OfColumn(column.value);
          const auto is_it = [&](const KeyColumn& key) { return key.spellings[0] == spelled; };
          if (column.kind == kind && !(is_whole && std::ranges::any_of(partition_key_, is_it)))
            Add(StarName(source, column), spelled);
        }
      }
    }
  }

  // In a join, which renames them, ksqlDB gives more of the pseudo-columns.
  std::vector<Kind> StarOrder() const {
    if (!select_.partition_by.empty()) {
      if (is_join()) return {Kind::kValue, Kind::kPseudo, Kind::kKey};
      return {Kind::kValue, Kind::kKey};
    }
    if (is_persistent_ && !is_join()) return {Kind::kKey, Kind::kValue};
    return {Kind::kKey, Kind::kWindowBound, Kind::kValue};
  }

  void AddPartitionKey(size_t index) {
    const Spelled& spelled = partition_key_[index].spellings[0];
    size_t source = 0;
    const NamedColumn* column =
        spelled.is_column() ? columns_.Find(NumberOf(spelled.value), &source) : nullptr;
    Add(column != nullptr ? StarName(columns_.sources()[source], *column)
                          : NameOf(select_.partition_by[index]),
        spelled);
  }

  bool is_join() const { return !select_.joins.empty(); }

  const ast::KsqlSelect& select_;
  bool is_persistent_;
  std::span<const KeyColumn> partition_key_;
  const QueryColumns& columns_;
  KsqlScope& scope_;
  std::vector<SelectedColumn> selected_;
  std::set<std::string> names_;
  std::set<std::string> field_names_;
  size_t next_unnamed_ = 0;
  size_t position_ = 0;
};

}  // namespace

std::vector<SelectedColumn> BindSelectList(const ast::KsqlSelect& select, bool is_persistent,
                                           std::span<const KeyColumn> partition_key,
                                           const QueryColumns& columns, KsqlScope& scope) {
  return SelectListBinder(select, is_persistent, partition_key, columns, scope).Bind();
}

void FindSelectedKeys(std::span<const KeyColumn> key, bool may_repeat,
                      std::span<SelectedColumn> items) {
  for (size_t index = 0; index < key.size(); ++index) {
    for (const Spelled& spelling : key[index].spellings) {
      const auto first = std::ranges::find(items, spelling, &SelectedColumn::spelled);
      if (first == items.end()) continue;
      first->key = index;
      const auto second =
          std::ranges::find(first + 1, items.end(), spelling, &SelectedColumn::spelled);
      if (may_repeat || second == items.end()) break;
      throw InvalidQuery(fmt::format("\"{}\" and \"{}\" select the same column of the key",
                                     first->name, second->name),
                         second->position)
          .WithHint("AS_VALUE copies a key into the value.");
    }
  }
}

}  // namespace freshet
