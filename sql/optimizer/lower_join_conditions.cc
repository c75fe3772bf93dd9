// The dataflow decides whether a row has a match from its key alone. With a condition, that also
// depends on the row's own values. So the pairs come from an inner join and a filter, and a row has
// a match if the pairs hold one with the same key and the same values in what the condition reads.

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/optimizer/join_keys.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

struct Shared {
  explicit Shared(const Plan& plan) : types(plan.types) {}
  Plan Read() const { return MakeGet(id, types); }

  SharedId id = NewSharedId();
  std::vector<Type> types;
};

// Joins `rows`, one input of `join` whose columns start at `first` among the pairs', to the pairs.
Plan TestForMatch(JoinKind kind, Plan rows, uint32_t first, const Join& join,
                  const std::vector<uint32_t>& own_keys, Plan pairs) {
  std::vector<KeyPair> keys;
  const auto add = [&](uint32_t column, bool nulls_match) {
    keys.push_back({ColumnOf(rows, column), ColumnOf(pairs, first + column), nulls_match});
  };
  for (size_t i = 0; i < own_keys.size(); ++i) add(own_keys[i], join.NullsMatch(i));
  for (const uint32_t column : ColumnsRead(*join.condition)) {
    if (column < first || column >= first + Width(rows)) continue;
    add(column - first, /*nulls_match=*/true);
    // A condition may tell 2.5 from 2.50, which keys do not.
    if (KeyPair& key = keys.back(); HasSeveralForms(key.left.type)) {
      key.left = MakeCast(std::move(key.left), TypeId::kText, /*is_explicit=*/true);
      key.right = MakeCast(std::move(key.right), TypeId::kText, /*is_explicit=*/true);
    }
  }

  std::vector<Expr> columns = ColumnsOf(rows);
  Join test{.kind = kind};
  ProvideKeys(std::move(keys), rows, pairs, test);
  Plan tested = MakeJoin(std::move(rows), std::move(pairs), std::move(test));
  if (kind == JoinKind::kMark) columns.push_back(ColumnOf(tested, Width(tested) - 1));
  return MakeProject(std::move(tested), std::move(columns));
}

Plan Pad(Plan rows, uint32_t first, const std::vector<Type>& types) {
  std::vector<Expr> columns;
  for (uint32_t i = 0; i < types.size(); ++i) {
    columns.push_back(i >= first && i < first + Width(rows) ? ColumnOf(rows, i - first)
                                                            : MakeNull(types[i]));
  }
  return MakeProject(std::move(rows), std::move(columns));
}

}  // namespace

Plan LowerJoinConditions(Plan plan) {
  for (Plan& input : plan.inputs) input = LowerJoinConditions(std::move(input));
  const auto* join = std::get_if<Join>(&plan.node);
  if (join == nullptr || !join->condition) return plan;

  const Shared left(plan.inputs[0]);
  const Shared right(plan.inputs[1]);
  Join inner = *join;
  inner.kind = JoinKind::kInner;
  Plan matching = MakeJoin(left.Read(), right.Read(), std::move(inner));
  const Shared pairs(matching);

  const JoinKind test = GivesPairs(join->kind) ? JoinKind::kAnti : join->kind;
  Plan result = TestForMatch(test, left.Read(), 0, *join, join->left_keys, pairs.Read());
  if (GivesPairs(join->kind)) {
    std::vector<Plan> parts = {pairs.Read(), Pad(std::move(result), 0, plan.types)};
    const uint32_t first = Width(plan.inputs[0]);
    if (join->kind == JoinKind::kFull) {
      parts.push_back(
          Pad(TestForMatch(test, right.Read(), first, *join, join->right_keys, pairs.Read()), first,
              plan.types));
    }
    result = MakeUnionAll(std::move(parts));
  }
  result = MakeLet(pairs.id, std::move(matching), std::move(result));
  result = MakeLet(right.id, std::move(plan.inputs[1]), std::move(result));
  return MakeLet(left.id, std::move(plan.inputs[0]), std::move(result));
}

}  // namespace freshet
