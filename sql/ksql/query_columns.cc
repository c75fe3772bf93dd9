#include "sql/ksql/query_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/expr/build.h"
#include "sql/ksql/bind_aggregates.h"
#include "sql/ksql/bind_query.h"
#include "sql/plan/record_nodes.h"

namespace freshet {
namespace {

const NamedColumn* FindNamed(const QuerySource& source, std::string_view name) {
  const auto found = std::ranges::find(source.columns, name, &NamedColumn::name);
  return found == source.columns.end() ? nullptr : &*found;
}

// Of an object of ksqlDB's, or else of any relation whose visible columns are the object's.
KsqlPlaces PlacesIn(const Relation& read, const KsqlObject& object) {
  if (read.dialect == SqlDialect::kKsql) {
    const bool is_source = read.kind == RelationKind::kSource;
    return PlacesOf(object, is_source ? record_column::kInSource : record_column::kInView);
  }
  KsqlPlaces places;
  for (uint32_t place = 0; place < read.columns.size(); ++place) {
    if (!read.columns[place].hidden) places.columns.push_back(place);
  }
  return places;
}

bool HoldsMap(Type type) {
  if (type.id == TypeId::kArray) return HoldsMap(ElementType(type));
  if (type.id != TypeId::kRecord) return type.id == TypeId::kMap;
  return std::ranges::any_of(RecordFields(type), HoldsMap, &RecordField::type);
}

}  // namespace

bool IsPseudoColumnName(std::string_view name) {
  return name == "ROWTIME" || name == "ROWPARTITION" || name == "ROWOFFSET" ||
         name == kWindowStartName || name == kWindowEndName;
}

std::vector<Expr> QuerySource::ColumnsOfKind(NamedColumn::Kind kind) const {
  std::vector<Expr> found;
  for (const NamedColumn& column : columns) {
    if (column.kind == kind) found.push_back(column.value);
  }
  return found;
}

Spelled Spelled::Of(const ast::Expr& written, Expr value) {
  const ast::FunctionCall* call = AsCall(written);
  return {std::move(value), written.node.index(), call != nullptr ? call->name.name : ""};
}

Spelled Spelled::OfColumn(Expr value) { return Of({ast::ColumnName()}, std::move(value)); }

bool Spelled::is_column() const { return form == ast::Expr::Node(ast::ColumnName()).index(); }

QueryColumns::QueryColumns(const Catalog& catalog) : catalog_(catalog) {
  for (uint32_t column = 0; column < record_head::kWidth; ++column) NewColumn(Head(column).type);
}

Expr QueryColumns::Head(uint32_t column) {
  const Type types[] = {TypeId::kInt64, TypeId::kBool, KsqlHeadersType(), TypeId::kInt32};
  return MakeColumn(column, types[column]);
}

Expr QueryColumns::NewColumn(Type type) {
  types_.push_back(type);
  return MakeColumn(static_cast<uint32_t>(types_.size() - 1), type);
}

const QuerySource& QueryColumns::AddSource(const ast::KsqlSource& written, KsqlObject object,
                                           RelationPtr read) {
  using Kind = NamedColumn::Kind;
  const ast::Name& alias = written.alias.value_or(written.name);
  if (std::ranges::count(sources_, alias.text, &QuerySource::alias) > 0) {
    throw SqlError(SqlState::kDuplicateAlias,
                   fmt::format("name \"{}\" is given to more than one source", alias.text))
        .At(alias.position);
  }
  QuerySource source{std::move(object), std::move(read), alias.text};
  const auto add = [&](std::string_view name, Kind kind, uint32_t place) {
    source.columns.push_back(
        {std::string(name), kind, NewColumn(source.read->columns[place].type), place});
  };
  const KsqlPlaces places = PlacesIn(*source.read, source.object);
  for (size_t index = 0; index < places.columns.size(); ++index) {
    const KsqlColumn& column = source.object.columns[index];
    add(column.name, column.is_key() ? Kind::kKey : Kind::kValue, places.columns[index]);
  }
  if (places.window_start) {
    add(kWindowStartName, Kind::kWindowBound, *places.window_start);
    add(kWindowEndName, Kind::kWindowBound, *places.window_start + 1);
  }
  if (source.read->dialect == SqlDialect::kKsql && source.read->kind == RelationKind::kSource) {
    add("ROWTIME", Kind::kPseudo, record_column::kRowTime);
    add("ROWPARTITION", Kind::kPseudo, record_column::kPartition);
    add("ROWOFFSET", Kind::kPseudo, record_column::kOffset);
  } else if (source.read->dialect == SqlDialect::kKsql) {
    add("ROWTIME", Kind::kPseudo, record_column::kTime);
  }
  return sources_.emplace_back(std::move(source));
}

RowsKind QueryColumns::KindOf(const QuerySource& source) const {
  RowsKind kind{.is_table = source.object.is_table,
                .window = source.object.topic.window,
                .bounds = source.ColumnsOfKind(NamedColumn::Kind::kWindowBound)};
  for (const NamedColumn& column : source.columns) {
    if (column.kind != NamedColumn::Kind::kKey) continue;
    kind.key.push_back({column.value,
                        {Spelled::OfColumn(column.value)},
                        fmt::format("key column \"{}\"", column.name)});
  }
  return kind;
}

// The first of ROWKEY, ROWKEY_1 and so on that no source has.
void QueryColumns::NameJoinKey(Expr key) {
  std::string name = "ROWKEY";
  for (size_t number = 1; AnySourceHas(name); ++number) name = fmt::format("ROWKEY_{}", number);
  join_key_ = {std::move(name), NamedColumn::Kind::kKey, std::move(key), 0};
}

const QuerySource& QueryColumns::ResolveSource(const std::string& qualifier,
                                               size_t position) const {
  auto found = std::ranges::find(sources_, qualifier, &QuerySource::alias);
  const auto name_of = [](const QuerySource& source) { return source.object.name; };
  if (found == sources_.end() && std::ranges::count(sources_, qualifier, name_of) == 1)
    found = std::ranges::find(sources_, qualifier, name_of);
  if (found != sources_.end()) return *found;
  throw SqlError(SqlState::kUndefinedTable,
                 fmt::format("\"{}\" is no stream, table or alias of the query", qualifier))
      .WithHint("A struct's field is written as s->f.")
      .At(position);
}

Expr QueryColumns::Resolve(const ast::ColumnName& name, size_t position) const {
  std::span<const QuerySource> searched = sources_;
  if (!name.qualifier.empty()) {
    searched = {&ResolveSource(name.qualifier[0], position), 1};
  } else if (join_key_ && join_key_->name == name.name) {
    return join_key_->value;
  }
  const NamedColumn* found = nullptr;
  for (const QuerySource& source : searched) {
    const NamedColumn* own = FindNamed(source, name.name);
    if (own != nullptr && found != nullptr) {
      throw SqlError(SqlState::kAmbiguousColumn,
                     fmt::format("column reference \"{}\" is ambiguous", name.name))
          .At(position);
    }
    if (own != nullptr) found = own;
  }
  if (found != nullptr && !(hides_window_bounds_ && found->kind == NamedColumn::Kind::kWindowBound))
    return found->value;
  SqlError error(SqlState::kUndefinedColumn,
                 fmt::format("column \"{}\" does not exist", name.name));
  if (name.name == kWindowStartName || name.name == kWindowEndName)
    error =
        std::move(error).WithHint("The bounds of WINDOW can only be selected, outside aggregates.");
  throw std::move(error).At(position);
}

std::string QueryColumns::ResultName(const ast::ColumnName& name, size_t position) const {
  const auto has_it = [&](const QuerySource& source) { return FindNamed(source, name.name); };
  if (name.qualifier.empty() || std::ranges::count_if(sources_, has_it) < 2) return name.name;
  return fmt::format("{}_{}", ResolveSource(name.qualifier[0], position).alias, name.name);
}

bool QueryColumns::AnySourceHas(std::string_view name) const {
  return std::ranges::any_of(sources_, [&](const auto& source) { return FindNamed(source, name); });
}

const NamedColumn* QueryColumns::Find(uint32_t number, size_t* source) const {
  for (size_t index = 0; index < sources_.size(); ++index) {
    const std::vector<NamedColumn>& columns = sources_[index].columns;
    const uint32_t first = columns.empty() ? 0 : NumberOf(columns.front().value);
    if (number < first || number - first >= columns.size()) continue;
    if (source != nullptr) *source = index;
    return &columns[number - first];
  }
  return nullptr;
}

std::optional<Expr> RowScope::Intercept(const ast::Expr& expr) {
  if (const auto* name = std::get_if<ast::ColumnName>(&expr.node))
    return columns_.Resolve(*name, expr.position);
  const ast::FunctionCall* call = AsCall(expr);
  if (call == nullptr) return std::nullopt;
  if (IsKsqlAggregate(expr) || IsTableFunction(expr)) {
    throw SqlError(SqlState::kGroupingError,
                   fmt::format("function {} is not allowed in {}", call->name.name, clause_))
        .At(expr.position);
  }
  if (call->name.name == "AS_VALUE" && expr.args.size() == 1)
    return BindKsqlExpr(expr.args[0], *this);
  return std::nullopt;
}

uint32_t NumberOf(const Expr& column) { return std::get<ColumnRef>(column.node).index; }

const ast::FunctionCall* AsCall(const ast::Expr& expr) {
  return std::get_if<ast::FunctionCall>(&expr.node);
}

std::vector<std::string> KsqlTableFunctionNames() { return {"CUBE_EXPLODE", "EXPLODE"}; }

bool IsTableFunction(const ast::Expr& expr) {
  const ast::FunctionCall* call = AsCall(expr);
  return call != nullptr && std::ranges::count(KsqlTableFunctionNames(), call->name.name) > 0;
}

void CheckKeyType(Type type, size_t position) {
  if (type.id == TypeId::kUnknown) throw InvalidQuery("a key cannot be an uncast NULL", position);
  if (!HoldsMap(type)) return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("a key cannot have type {}, which holds a map", KsqlTypeName(type)))
      .WithDetail("Equal maps can be written in different orders, and so be different keys.")
      .At(position);
}

SqlError InvalidQuery(std::string message, size_t position) {
  return SqlError(SqlState::kInvalidObjectDefinition, std::move(message)).At(position);
}

}  // namespace freshet
