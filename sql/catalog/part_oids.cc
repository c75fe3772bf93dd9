#include "sql/catalog/part_oids.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "sql/catalog/ksql_types.h"

namespace freshet {
namespace {

bool IsView(const Relation& relation) {
  return relation.kind == RelationKind::kView || relation.kind == RelationKind::kMaterializedView;
}

bool HasRowType(const Relation& relation) {
  return relation.kind == RelationKind::kTable || relation.kind == RelationKind::kSource ||
         IsView(relation);
}

size_t LabelCount(const Relation& relation) {
  const bool is_enum = relation.kind == RelationKind::kType && relation.type.id == TypeId::kEnum;
  return is_enum ? EnumLabels(relation.type).size() : 0;
}

// Calls visit(oid, exists) for every place that can hold a part's OID.
void ForEachPart(auto& relation, const auto& visit) {
  const bool has_key = HasPrimaryKey(relation);
  const bool is_index = relation.kind == RelationKind::kIndex;
  const bool is_type = relation.kind == RelationKind::kType && !IsKsqlType(relation);
  visit(relation.oids.array_type, HasRowType(relation));
  visit(relation.oids.row_type, HasRowType(relation));
  for (auto& column : relation.columns)
    visit(column.default_oid, column.default_value || column.generated || column.sequence);
  for (auto& check : relation.checks) visit(check.oid, true);
  visit(relation.oids.key_index, has_key);
  visit(relation.oids.constraint, has_key || (is_index && relation.index.is_constraint));
  visit(relation.oids.rule, IsView(relation));
  visit(relation.oids.type_class, is_type && relation.type.id == TypeId::kRecord);
  for (auto& label : relation.oids.labels) visit(label, true);
}

bool IsNumbered(const Relation& relation) {
  bool is_numbered = relation.oids.labels.size() == LabelCount(relation);
  ForEachPart(relation, [&](uint32_t oid, bool exists) { is_numbered &= exists == (oid != 0); });
  return is_numbered;
}

bool HasNumber(const Relation& relation, size_t column) {
  return !relation.columns[column].hidden || IsDroppedColumn(relation, column);
}

}  // namespace

bool NumberParts(Relation& relation, const std::function<RelationId()>& new_id) {
  if (IsNumbered(relation)) return false;
  relation.oids.labels.resize(LabelCount(relation));
  ForEachPart(relation, [&new_id](uint32_t& oid, bool exists) {
    if (!exists) oid = 0;
    if (exists && oid == 0) oid = OidOf(new_id());
  });
  return true;
}

RelationPtr WithNumberedParts(const RelationPtr& relation,
                              const std::function<RelationId()>& new_id) {
  if (IsNumbered(*relation)) return relation;
  auto numbered = std::make_shared<Relation>(*relation);
  NumberParts(*numbered, new_id);
  return numbered;
}

bool IsDroppedColumn(const Relation& relation, size_t column) {
  return relation.kind == RelationKind::kTable && relation.columns[column].hidden &&
         relation.columns[column].name.empty();
}

int16_t AttributeNumber(const Relation& relation, size_t column) {
  if (!HasNumber(relation, column)) return 0;
  int16_t number = 1;
  for (size_t before = 0; before < column; ++before) {
    if (HasNumber(relation, before)) ++number;
  }
  return number;
}

std::optional<size_t> ColumnOfAttribute(const Relation& relation, int64_t number) {
  for (size_t column = 0; column < relation.columns.size(); ++column) {
    if (!HasNumber(relation, column) || --number != 0) continue;
    if (!relation.columns[column].hidden) return column;
  }
  return std::nullopt;
}

}  // namespace freshet
