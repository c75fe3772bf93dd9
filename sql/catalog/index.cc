#include "sql/catalog/index.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// The columns that tell the parent's rows apart.
std::vector<uint32_t> IdentityOf(const Layout& parent) {
  if (parent.arrangement == Arrangement::kKeyed) return parent.key;
  std::vector<uint32_t> all(parent.types.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

uint32_t AddColumn(Relation& index, std::string name, Expr value) {
  index.columns.push_back({std::move(name), value.type});
  index.layout.types.push_back(value.type);
  index.index.columns.push_back(std::move(value));
  return static_cast<uint32_t>(index.columns.size() - 1);
}

Expr AnyIsNull(std::span<const Expr> values) {
  std::vector<Expr> tests;
  for (const Expr& value : values) tests.push_back(MakeForm(Form::kIsNull, {value}));
  return MakeOr(std::move(tests));
}

}  // namespace

Relation LayOutIndex(const Relation& parent, IndexDefinition definition,
                     std::vector<SortOrder> orders, std::span<const std::string> names,
                     std::span<const uint32_t> included) {
  const std::vector<Expr> declared = std::exchange(definition.columns, {});
  definition.declared = static_cast<uint32_t>(declared.size());
  Relation index{.kind = RelationKind::kIndex,
                 .schema = parent.schema,
                 .layout = {.arrangement = Arrangement::kKeyed},
                 .index = std::move(definition)};
  const auto column_of = [&](uint32_t column) {
    return MakeColumn(column, parent.columns[column].type);
  };

  std::vector<uint32_t>& key = index.layout.key;
  for (size_t i = 0; i < declared.size(); ++i)
    key.push_back(AddColumn(index, names[i], declared[i]));
  const std::vector<uint32_t> identity = IdentityOf(parent.layout);
  for (const uint32_t column : identity) {
    const uint32_t place = AddColumn(index, parent.columns[column].name, column_of(column));
    if (!index.index.unique) key.push_back(place);
  }
  for (const uint32_t column : included)
    AddColumn(index, parent.columns[column].name, column_of(column));
  if (index.index.unique && index.index.nulls_distinct) {
    for (const uint32_t column : identity) {
      Expr where_null = MakeForm(Form::kCase, {AnyIsNull(declared), column_of(column),
                                               MakeNull(parent.columns[column].type)});
      key.push_back(AddColumn(index, parent.columns[column].name, std::move(where_null)));
    }
  }
  orders.resize(key.size());
  index.layout.key_orders = std::move(orders);
  return index;
}

void AttachIndex(Relation& index, const Relation& parent) {
  index.index.parent = parent.id;
  index.depends_on = {parent.id};
  Plan rows = MakeScan(parent);
  if (index.index.predicate) rows = MakeFilter(std::move(rows), *index.index.predicate);
  index.plan = MakeProject(std::move(rows), index.index.columns);
}

std::vector<uint32_t> ParentKeyColumns(const Relation& index, const Layout& parent) {
  std::vector<uint32_t> columns(parent.key.size());
  std::iota(columns.begin(), columns.end(), index.index.declared);
  return columns;
}

bool RestrictsWrites(const Relation& index) {
  const IndexDefinition& definition = index.index;
  return definition.unique || (definition.predicate && CanFail(*definition.predicate)) ||
         std::ranges::any_of(definition.columns, [](const Expr& value) { return CanFail(value); });
}

bool IndexReadsColumn(const Relation& index, uint32_t parent_column) {
  const auto reads = [&](const Expr& expr) {
    return std::ranges::count(ColumnsRead(expr), parent_column) > 0;
  };
  const IndexDefinition& definition = index.index;
  return std::ranges::any_of(definition.columns, reads) ||
         (definition.predicate && reads(*definition.predicate));
}

}  // namespace freshet
