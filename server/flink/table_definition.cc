#include "server/flink/table_definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/flink/binding.h"
#include "server/flink/declared_table.h"
#include "sql/binder/bind_ddl.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/lookup.h"
#include "sql/binder/table_definer.h"
#include "sql/binder/type_names.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/privileges.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/parser/parse_expr.h"

namespace freshet {
namespace {

using Strategy = ast::FlinkLike::Strategy;

constexpr uint32_t kExcludedColumn = UINT32_MAX;
constexpr size_t kMaxTableOptions = 1000;

SqlError BadFlinkTable(std::string message, size_t position) {
  return SqlError(SqlState::kInvalidTableDefinition, std::move(message)).At(position);
}

class FlinkTableDefiner {
 public:
  FlinkTableDefiner(const ast::FlinkCreateTable& create, BindContext& binding,
                    const StatementContext& context)
      : create_(create),
        binding_(binding),
        context_(context),
        table_(BeginDefinition(create.name, RelationKind::kTable, binding)) {
    table_.kind = RelationKind::kSource;
    table_.dialect = SqlDialect::kFlink;
    table_.comment = create.comment;
  }

  Relation Define(const BoundQuery* query) && {
    if (create_.like) FindBase();
    MergeOptions();
    if (base_) InheritColumns();
    AddColumns(query);
    BindComputedColumns();
    DefineKey();
    DefineWatermark();
    DefinePartitions();
    Check();
    return std::move(table_);
  }

 private:
  const ast::FlinkLike& like() const { return create_.like.value(); }

  SqlError InBothTables(std::string_view what, std::string_view group) const {
    return BadFlinkTable(
               fmt::format(R"({} is in both "{}" and "{}")", what, table_.name, base_->name),
               like().table.position)
        .WithHint(fmt::format("Add (EXCLUDING {}) after LIKE.", group));
  }

  void FindBase() {
    base_ = ResolveRelation(like().table, binding_.catalog);
    if (!IsFlinkTable(*base_)) {
      throw SqlError(
          SqlState::kWrongObjectType,
          fmt::format("\"{}\" is not a table that was declared in Flink's dialect", base_->name))
          .At(like().table.position);
    }
    RequirePrivilege(binding_.catalog, *base_, privilege::kSelect);
    inherited_ = OpenDeclaration(*base_, context_);
  }

  void MergeOptions() {
    if (create_.options.size() > kMaxTableOptions) {
      throw SqlError(SqlState::kProgramLimitExceeded,
                     fmt::format("a table can have at most {} options", kMaxTableOptions));
    }
    table_.options = OptionsOf(create_.options);
    if (!base_ || like().options == Strategy::kExcluding) return;
    RequireRightToRedirect(*base_, binding_.catalog);
    for (const auto& option : inherited_.options) {
      if (!table_.options.insert(option).second && like().options == Strategy::kIncluding)
        throw InBothTables(fmt::format("option \"{}\"", option.first), "OPTIONS");
    }
  }

  Strategy StrategyFor(const ColumnDefinition& column) const {
    if (column.generated) return like().generated;
    return column.included ? like().metadata : Strategy::kIncluding;
  }

  void InheritColumns() {
    for (const ColumnDefinition& column : inherited_.columns) {
      const bool is_excluded = StrategyFor(column) == Strategy::kExcluding;
      places_.push_back(is_excluded ? kExcludedColumn : table_.columns.size());
      if (is_excluded) continue;
      AddColumn(table_, column);
      if (column.generated || column.included) InheritText(ColumnTextKey(column.name));
    }
    for (ColumnDefinition& column : table_.columns) {
      if (column.generated) column.generated = Inherit(*column.generated);
    }
    inherited_count_ = table_.columns.size();
  }

  void InheritText(const std::string& key) { table_.feed.found[key] = base_->feed.found.at(key); }

  uint32_t Inherit(uint32_t column) const {
    if (places_[column] != kExcludedColumn) return places_[column];
    throw BadFlinkTable(fmt::format("column \"{}\" is excluded, but what is included needs it",
                                    inherited_.columns[column].name),
                        like().table.position);
  }

  Expr Inherit(const Expr& expr) const {
    for (const uint32_t column : ColumnsRead(expr)) {
      if (table_.columns[Inherit(column)].type == inherited_.columns[column].type) continue;
      throw BadFlinkTable(fmt::format("column \"{}\" cannot change its type, since what is "
                                      "included needs it",
                                      inherited_.columns[column].name),
                          like().table.position);
    }
    return RemapColumns(expr, places_);
  }

  // A computed one is finished once all that it may read are there.
  ColumnDefinition BeginColumn(const ast::FlinkColumn& written) {
    ColumnDefinition column{.name = written.name.text,
                            .type = TypeId::kText,
                            .not_null = written.not_null,
                            .comment = written.comment};
    if (written.type) column.type = ResolveType(*written.type, binding_);
    if (written.computed) {
      column.generated = MakeNull(column.type);
      table_.feed.found[ColumnTextKey(column.name)] = written.computed_text;
    }
    if (written.metadata) {
      table_.feed.found[ColumnTextKey(column.name)] = written.metadata->key;
      column.included = ConnectorOf({.options = table_.options}).Metadata(written.metadata->key);
      column.included->is_written = !written.metadata->is_virtual;
    }
    return column;
  }

  void Add(ColumnDefinition column) {
    const std::optional<uint32_t> place = FindColumn(column.name, table_);
    if (!place || *place >= inherited_count_) return AddColumn(table_, std::move(column));
    ColumnDefinition& old = table_.columns[*place];
    const bool is_alike = old.generated.has_value() == column.generated.has_value() &&
                          old.included.has_value() == column.included.has_value();
    if (!is_alike || StrategyFor(old) != Strategy::kOverwriting)
      return AddColumn(table_, std::move(column));
    table_.layout.types[*place] = column.type;
    old = std::move(column);
  }

  // Those that the query gives come last, whether or not they are written too.
  void AddColumns(const BoundQuery* query) {
    const std::vector<std::string> given = query ? query->column_names : std::vector<std::string>();
    for (const ast::FlinkColumn& written : create_.columns) {
      if (std::ranges::count(given, written.name.text) == 0) Add(BeginColumn(written));
    }
    for (size_t i = 0; query != nullptr && i < given.size(); ++i) {
      const auto written = std::ranges::find(create_.columns, given[i],
                                             [](const auto& column) { return column.name.text; });
      Add(written != create_.columns.end() ? BeginColumn(*written)
                                           : ColumnDefinition{given[i], query->plan.types[i]});
    }
    if (table_.columns.empty())
      throw BadFlinkTable("a table needs at least one column", create_.name.position);
  }

  void BindComputedColumns() {
    for (const ast::FlinkColumn& written : create_.columns) {
      if (!written.computed) continue;
      const uint32_t place = ResolveColumn(written.name, table_);
      Expr value = BindGeneration(*written.computed, table_, nullptr, binding_);
      ColumnDefinition& column = table_.columns[place];
      column.type = table_.layout.types[place] = value.type;
      column.generated = std::move(value);
      CheckColumnType(table_, column);
    }
    // An overwritten column may have taken the type that one of these relies on.
    for (const ColumnDefinition& column : inherited_.columns) {
      if (column.generated && like().generated == Strategy::kIncluding) Inherit(*column.generated);
    }
  }

  void DefineKey() {
    std::vector<uint32_t>& key = table_.feed.key;
    if (base_ && like().constraints != Strategy::kExcluding) {
      for (const uint32_t column : inherited_.primary_key) key.push_back(Inherit(column));
    }
    if (!create_.primary_key) return;
    if (!key.empty()) throw InBothTables("a primary key", "CONSTRAINTS");
    for (const ast::Name& name : create_.primary_key->columns) {
      const uint32_t place = ResolveColumn(name, table_);
      ColumnDefinition& column = table_.columns[place];
      if (column.generated || column.included) {
        throw BadFlinkTable(
            fmt::format("computed or metadata column \"{}\" cannot be in the primary key",
                        name.text),
            name.position);
      }
      if (std::ranges::count(key, place) > 0) {
        throw SqlError(SqlState::kDuplicateColumn,
                       fmt::format("column \"{}\" appears twice in the primary key", name.text))
            .At(name.position);
      }
      RequireEquality(column.type, name.position);
      column.not_null = true;
      key.push_back(place);
    }
  }

  void DefineWatermark() {
    const bool inherits =
        base_ && base_->timing.watermark && like().watermarks != Strategy::kExcluding;
    if (!create_.watermark) {
      if (!inherits) return;
      InheritText(kWatermarkText);
      const Watermark& old = base_->timing.watermark.value();
      return SetWatermark(table_, Inherit(old.column), Inherit(old.value), like().table.position);
    }
    if (inherits && like().watermarks == Strategy::kIncluding)
      throw InBothTables("a watermark", "WATERMARKS");
    table_.feed.found[kWatermarkText] = create_.watermark_text;
    BindWatermark(create_.watermark, {}, table_, binding_);
    // Flink's promises no more rows at its own time either.
    Expr& value = table_.timing.watermark.value().value;
    const Value millisecond = Value::Of(TypeId::kInterval, Interval{.micros = 1000});
    value = MakeCall("+", std::move(value), MakeConstant(millisecond));
  }

  void DefinePartitions() {
    std::vector<std::string> names = inherited_.partitioned_by;
    if (!create_.partitioned_by.empty()) names.clear();
    for (const ast::Name& name : create_.partitioned_by)
      names.push_back(table_.columns[ResolveColumn(name, table_)].name);
    for (size_t i = 0; i < names.size(); ++i) table_.feed.found[PartitionKey(i)] = names[i];
  }

  // The binder must see the shape that a source for it will have. One without a connector can
  // only be what another table is LIKE.
  void Check() {
    table_.layout.arrangement = Arrangement::kSource;
    table_.layout.append_only = true;
    if (!table_.options.contains("connector")) return;
    const FlinkTable opened = OpenDeclaration(table_, context_);
    std::vector<std::string> notices;
    ConnectorOf(opened).Check(opened, notices);
    for (std::string& notice : notices) context_.output.Notice(std::move(notice));
    try {
      const Relation source = DefineSourceFor(opened, table_);
      table_.layout = source.layout;
      table_.columns.insert(table_.columns.end(),
                            source.columns.begin() + std::ssize(opened.columns),
                            source.columns.end());
    } catch (const SqlError&) {  // NOLINT(bugprone-empty-catch): whoever reads it gets the error.
    }
  }

  const ast::FlinkCreateTable& create_;
  BindContext& binding_;
  const StatementContext& context_;
  Relation table_;

  // Of LIKE.
  RelationPtr base_;
  FlinkTable inherited_;
  std::vector<uint32_t> places_;  // In `table_`, of each column of `inherited_`.
  size_t inherited_count_ = 0;
};

}  // namespace

Relation DefineFlinkTable(const ast::FlinkCreateTable& create, const BoundQuery* query,
                          BindContext& binding, const StatementContext& context) {
  return FlinkTableDefiner(create, binding, context).Define(query);
}

void FollowLocalZone(Relation& declared, const Catalog& catalog) {
  BindContext binding = FlinkBinding(catalog);
  for (ColumnDefinition& column : declared.columns) {
    if (!column.generated) continue;
    TokenStream in(declared.feed.found.at(ColumnTextKey(column.name)), SqlDialect::kFlink);
    column.generated = BindGeneration(ParseExpr(in), declared, nullptr, binding);
  }
}

}  // namespace freshet
