#include "sql/dataflow/matchable_rows.h"

#include <utility>

#include "sql/plan/time_nodes.h"

namespace freshet {

Batch LoneRows(const Plan& join, size_t port, Batch rows, bool matched) {
  const auto* timed = std::get_if<Timed>(&join.node);
  const JoinKind kind = timed != nullptr ? JoinOf(**timed)->kind : std::get<Join>(join.node).kind;
  if (kind == JoinKind::kMark) {
    rows.columns.push_back(Value::Of(TypeId::kBool, matched).Repeat(rows.size()));
    return rows;
  }
  if (!HasLoneRows(kind, matched)) return {};
  if (!GivesPairs(kind)) return rows;
  auto place = port == 0 ? rows.columns.end() : rows.columns.begin();
  for (const Type type : join.inputs[1 - port].types)
    place = rows.columns.insert(place, Value::Null(type).Repeat(rows.size())) + 1;
  return rows;
}

}  // namespace freshet
