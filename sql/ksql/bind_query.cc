// Persistent and push queries. Those that run once are in bind_stored.cc.
#include "sql/ksql/bind_query.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/ksql/bind_grouping.h"
#include "sql/ksql/bind_joins.h"
#include "sql/ksql/select_list.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"

namespace freshet {
namespace {

// That of a select list without GROUP BY.
class ExplodingScope final : public RowScope {
 public:
  explicit ExplodingScope(QueryColumns& columns)
      : RowScope(columns, "a query without GROUP BY"), columns_(columns) {}

  std::optional<Expr> Intercept(const ast::Expr& expr) override {
    if (!IsTableFunction(expr)) return RowScope::Intercept(expr);
    const std::string& name = AsCall(expr)->name.name;
    RowScope rows(columns_, "a table function's argument");
    Expr array = expr.args.size() == 1 ? BindKsqlExpr(expr.args[0], rows) : Expr();
    if (array.type.id != TypeId::kArray) {
      throw SqlError(SqlState::kUndefinedFunction, fmt::format("function {} takes one array", name))
          .At(expr.position);
    }
    if (name == "CUBE_EXPLODE") array = MakeCall("ksql_cube", std::move(array));
    elements.push_back(columns_.NewColumn(ElementType(array.type)));
    arrays.push_back(std::move(array));
    return elements.back();
  }

  std::vector<Expr> arrays;
  std::vector<Expr> elements;

 private:
  QueryColumns& columns_;
};

void CheckClauses(const ast::KsqlSelect& select) {
  const auto refuse = [&](const char* message) { throw InvalidQuery(message, select.position); };
  if (select.group_by.empty() && select.window) refuse("WINDOW needs a GROUP BY");
  if (select.group_by.empty() && select.having) refuse("HAVING needs a GROUP BY");
  if (!select.group_by.empty() && !select.partition_by.empty())
    refuse("a query cannot have both GROUP BY and PARTITION BY");
  if (select.emit == ast::KsqlSelect::Emit::kFinal && !select.window)
    refuse("EMIT FINAL needs a WINDOW");
}

bool IsNullLiteral(const ast::Expr& expr) {
  const auto* literal = std::get_if<ast::Literal>(&expr.node);
  return literal != nullptr && literal->kind == ast::Literal::Kind::kNull;
}

// All of a query, bound. The caller chooses what comes out.
class ContinuousQuery {
 public:
  ContinuousQuery(const ast::KsqlSelect& select, bool is_persistent,
                  const KsqlProperties& properties, const Catalog& catalog)
      : select_(select), columns_(catalog), from_(select, columns_), exploding_(columns_) {
    CheckClauses(select);
    if (select.window) columns_.HideWindowBounds();
    if (select.where) {
      RowScope scope(columns_, "WHERE");
      where_ = OrNull(BindKsqlCondition(*select.where, scope, "WHERE"));
    }
    if (select.group_by.empty()) {
      BindRows(is_persistent);
    } else {
      BindGroups(is_persistent, properties);
    }
  }

  const RowsKind& kind() const { return kind_; }
  std::span<const SelectedColumn> items() const { return items_; }

  std::vector<KsqlObject> sources() const {
    std::vector<KsqlObject> objects;
    for (const QuerySource& source : columns_.sources()) objects.push_back(source.object);
    return objects;
  }

  // Whether a table's result can have a tombstone for a key that it has not given.
  bool has_stray_tombstones() const {
    if (grouping_) return having_ && select_.emit != ast::KsqlSelect::Emit::kFinal;
    return from_.has_stray_tombstones() || (kind_.is_table && where_);
  }

  // Gives the head and then `values`.
  RecordRows Plan(std::span<const Expr> values) const {
    ColumnNumbers needed;
    AddColumnsRead(grouping_ ? grouping_->Inputs() : std::vector(values.begin(), values.end()),
                   needed);
    const ColumnNumbers after_explosion = needed;
    AddColumnsRead(exploding_.arrays, needed);
    if (where_) AddColumnsRead({&*where_, 1}, needed);
    if (grouping_ && from_.kind().is_table) AddColumnsRead(WholeKeyOf(from_.kind()), needed);

    RecordRows rows = from_.Plan(needed);
    if (from_.kind().is_table) {
      if (where_) rows.DeleteUnless(*where_);
    } else {
      const bool drops_null_values = where_ || grouping_ || !exploding_.arrays.empty();
      if (drops_null_values && select_.joins.empty()) rows.DropNullValues();
      if (where_) rows.Filter(*where_);
    }
    if (!exploding_.arrays.empty())
      rows.Explode(exploding_.arrays, exploding_.elements, after_explosion);
    if (grouping_) rows = grouping_->Plan(std::move(rows));
    if (having_ && has_stray_tombstones()) rows.DeleteUnless(*having_);
    if (having_ && !has_stray_tombstones()) rows.Filter(*having_);
    rows.Choose(values);
    return rows;
  }

 private:
  void BindRows(bool is_persistent) {
    kind_ = from_.kind();
    std::span<const KeyColumn> partition_key;
    if (const std::vector<ast::Expr>& written = select_.partition_by; !written.empty()) {
      if (kind_.is_table)
        throw InvalidQuery("only a stream can have PARTITION BY", ast::StartOf(written[0]));
      if (written.size() == 1 && IsNullLiteral(written[0])) {
        kind_ = {};
      } else {
        partition_key = kind_.key = BindKeyClause(written, "PARTITION BY", columns_);
        NullKeysOfNullValues();
      }
    }
    items_ = BindSelectList(select_, is_persistent, partition_key, columns_, exploding_);
    if (kind_.is_table && !exploding_.arrays.empty())
      throw InvalidQuery("only a stream can have a table function", select_.position);
    UseKeys(is_persistent);
  }

  // A record without a value gets a new key only from its old one.
  void NullKeysOfNullValues() {
    if (!select_.joins.empty()) return;
    const auto is_of_key = [this](uint32_t number) {
      return columns_.Find(number)->kind == NamedColumn::Kind::kKey;
    };
    for (KeyColumn& key : kind_.key) {
      if (std::ranges::all_of(ColumnsRead(key.value), is_of_key)) continue;
      key.value = MakeForm(Form::kCase, {QueryColumns::Head(record_head::kDeleted),
                                         MakeNull(key.value.type), key.value});
    }
  }

  void BindGroups(bool is_persistent, const KsqlProperties& properties) {
    KsqlGrouping& grouping = grouping_.emplace(select_, from_.kind(), properties, columns_);
    kind_ = grouping.kind();
    items_ = BindSelectList(select_, is_persistent, {}, columns_, grouping);
    grouping.HideBounds();
    if (select_.having) {
      having_ = OrNull(grouping.OverGroups(BindKsqlCondition(*select_.having, grouping, "HAVING"),
                                           ast::StartOf(*select_.having)));
    }
    UseKeys(is_persistent);
    for (SelectedColumn& item : items_) {
      if (!item.key)
        item.spelled.value = grouping.OverGroups(std::move(item.spelled.value), item.position);
    }
  }

  void UseKeys(bool is_persistent) {
    FindSelectedKeys(kind_.key, /*may_repeat=*/!is_persistent, items_);
    for (SelectedColumn& item : items_) {
      if (item.key) item.spelled.value = kind_.key[*item.key].value;
    }
  }

  const ast::KsqlSelect& select_;
  QueryColumns columns_;
  FromClause from_;
  ExplodingScope exploding_;
  std::optional<Expr> where_;
  std::optional<KsqlGrouping> grouping_;
  std::optional<Expr> having_;
  RowsKind kind_;
  std::vector<SelectedColumn> items_;
};

KsqlColumn ResultColumn(const SelectedColumn& item) {
  return {item.name, item.spelled.value.type,
          item.key ? KsqlColumn::Role::kKey : KsqlColumn::Role::kValue};
}

}  // namespace

KsqlObject ResolveKsqlObject(const ast::Name& name, const Catalog& catalog) {
  if (std::optional<KsqlObject> object = FindKsqlObject(name.text, catalog))
    return std::move(*object);
  SqlError error(SqlState::kUndefinedTable,
                 fmt::format("stream or table \"{}\" does not exist", name.text));
  for (const std::string& schema : catalog.search_path()) {
    const RelationPtr other = catalog.Find(schema, PostgresNameOf(name.text));
    if (other == nullptr) continue;
    error = std::move(error).WithHint(
        other->dialect == SqlDialect::kKsql
            ? "Names are in upper case unless they are quoted."
            : fmt::format("The {} \"{}\" has no topic of ksqlDB's. Only a pull query can read it.",
                          KindName(other->kind), other->name));
  }
  throw std::move(error).At(name.position);
}

PersistentQuery BindPersistentQuery(const ast::KsqlSelect& select, bool may_drop_key,
                                    const KsqlProperties& properties, const Catalog& catalog) {
  if (select.limit) throw InvalidQuery("a persistent query cannot have a LIMIT", select.position);
  const ContinuousQuery query(select, /*is_persistent=*/true, properties, catalog);
  RowsKind kind = query.kind();
  const std::span<const SelectedColumn> items = query.items();
  const auto is_key = [](const SelectedColumn& item) { return item.key.has_value(); };
  if (may_drop_key && !kind.is_table && select.partition_by.empty() &&
      std::ranges::none_of(items, is_key))
    kind = {};

  PersistentQuery result{
      .is_table = kind.is_table, .window = kind.window, .sources = query.sources()};
  for (size_t index = 0; index < kind.key.size(); ++index) {
    const auto item = std::ranges::find(items, index, &SelectedColumn::key);
    if (item == items.end())
      throw InvalidQuery("the query must select " + kind.key[index].description, select.position);
    result.columns.push_back(ResultColumn(*item));
  }
  std::vector<Expr> values = WholeKeyOf(kind);
  for (const SelectedColumn& item : items) {
    if (item.key) continue;
    result.columns.push_back(ResultColumn(item));
    values.push_back(item.spelled.value);
  }
  if (std::ranges::all_of(items, is_key)) {
    throw InvalidQuery("the query must select a column that is not part of its key",
                       select.position)
        .WithHint("AS_VALUE copies a key into the value.");
  }
  RecordRows rows = query.Plan(values);
  if (query.has_stray_tombstones())
    rows.Through({NetRecords{TableKeyAt(record_head::kWidth, kind)}});
  std::vector<uint32_t> places = ColumnRange(record_head::kWidth + values.size());
  std::erase(places, record_head::kPartition);
  result.plan = std::move(rows).FinishWithPlaces(places);
  return result;
}

void UseTimestampColumn(const std::string& column, const std::string& format,
                        PersistentQuery& query) {
  const auto found = std::ranges::find(query.columns, column, &KsqlColumn::name);
  if (found == query.columns.end()) {
    throw SqlError(SqlState::kUndefinedColumn,
                   fmt::format("TIMESTAMP column \"{}\" does not exist", column));
  }
  const KsqlPlaces places = PlacesOf({.columns = query.columns, .topic = {.window = query.window}},
                                     record_column::kInSink);
  std::vector<Expr> exprs = ColumnsOf(query.plan);
  Expr time = RecordTimeOf(
      exprs[places.columns[static_cast<size_t>(found - query.columns.begin())]], format);
  exprs[record_column::kTime] =
      MakeForm(Form::kCase,
               {exprs[record_column::kNullValue], exprs[record_column::kTime], std::move(time)});
  query.plan = MakeProject(std::move(query.plan), std::move(exprs));
}

ClientQuery BindPushQuery(const ast::KsqlSelect& select, const KsqlProperties& properties,
                          const Catalog& catalog) {
  const ContinuousQuery query(select, /*is_persistent=*/false, properties, catalog);
  const RowsKind& kind = query.kind();
  ClientQuery result{.is_table = kind.is_table, .sources = query.sources()};
  std::vector<Expr> values = kind.is_table ? WholeKeyOf(kind) : std::vector<Expr>();
  const size_t key_count = values.size();
  std::vector<bool> is_shown(key_count);
  std::vector<uint32_t> places;
  const auto show = [&](size_t value) {
    if (value < key_count) {
      is_shown[value] = true;
      result.key.push_back(static_cast<uint32_t>(places.size()));
    }
    places.push_back(record_head::kWidth + static_cast<uint32_t>(value));
  };
  for (const SelectedColumn& item : query.items()) {
    result.columns.push_back(ResultColumn(item));
    const auto key =
        static_cast<size_t>(std::ranges::find(values, item.spelled.value) - values.begin());
    const bool is_key = key < key_count && !is_shown[key];
    if (!is_key) values.push_back(item.spelled.value);
    show(is_key ? key : values.size() - 1);
  }
  RecordRows rows = query.Plan(values);
  if (kind.is_table) {
    for (size_t key = 0; key < key_count; ++key) {
      if (!is_shown[key]) show(key);
    }
    places.push_back(record_head::kTime);
    // A window that expires is not reported, so it must not leave the rows.
    rows.Through({LatestRows{{TableKeyAt(record_head::kWidth, kind).columns}}});
  } else {
    rows.DropNullValues();
  }
  result.plan = std::move(rows).FinishWithPlaces(places);
  return result;
}

void ChooseStarts(std::span<const KsqlObject> sources, const KsqlProperties& properties,
                  Relation& job) {
  for (const KsqlObject& source : sources) {
    if (properties.starts_at_end.value_or(!source.is_table)) StartAtEndOf(source.records->id, job);
  }
}

}  // namespace freshet
