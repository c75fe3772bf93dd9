// A join stays a hash join, but where one side looks small, the other is not scanned whole: it
// looks up the small side's keys. The executor falls back to a scan if that side turns out to be
// large.
#include <algorithm>
#include <optional>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/optimizer/access_path.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

bool IsNarrowed(const Scan& scan) {
  const KeySearch& search = scan.search;
  return !scan.key_prefix.empty() || !search.choices.empty() || search.choices_from ||
         (search.least && search.greatest);
}

bool LooksSmall(const Plan& plan) {
  if (const auto* scan = std::get_if<Scan>(&plan.node))
    return IsNarrowed(*scan) || scan->relation == kWrittenRelation;
  if (const auto* limit = std::get_if<Limit>(&plan.node); limit != nullptr && limit->count)
    return true;
  if (const auto* aggregate = std::get_if<Aggregate>(&plan.node);
      aggregate != nullptr && aggregate->keys.empty())
    return true;
  if (Is<Get>(plan) || Is<Fixpoint>(plan)) return false;
  // A join that already looks up keys is about as small as the side that gives them.
  if (Is<Let>(plan)) return LooksSmall(plan.inputs.front());
  return std::ranges::all_of(plan.inputs, LooksSmall);
}

// Whether leaving out those rows of this input that match nothing leaves the result as it is.
bool MayLoseUnmatched(JoinKind kind, size_t side) {
  if (kind == JoinKind::kInner || kind == JoinKind::kSemi) return true;
  return side == 1 && kind != JoinKind::kFull;
}

// Makes the Scan beneath `plan` look up `value`, which is over the columns of `plan`.
Scan* LookUpBy(Plan& plan, Expr value, const Catalog* catalog) {
  if (const auto* project = std::get_if<Project>(&plan.node))
    return LookUpBy(plan.inputs[0], SubstituteColumns(std::move(value), project->exprs), catalog);
  if (Is<Filter>(plan)) return LookUpBy(plan.inputs[0], std::move(value), catalog);
  auto* scan = std::get_if<Scan>(&plan.node);
  if (scan == nullptr || scan->layout.arrangement != Arrangement::kKeyed) return nullptr;
  const KeySearch& search = scan->search;
  if (IsNarrowed(*scan) || scan->index || search.least || search.greatest || search.ordered)
    return nullptr;

  for (const AccessPath& path : AccessPathsOf(*scan, {}, catalog)) {
    if (path.key.empty() || !IsKeyPart(value, *scan, path.key.front())) continue;
    if (path.index != nullptr) FetchThrough(*path.index, *scan);
    return scan;
  }
  return nullptr;
}

// Returns whether the input on `side` now looks up the keys of the other.
bool LookUpSide(Plan& plan, size_t side, const Catalog* catalog) {
  const Join& join = std::get<Join>(plan.node);
  Plan& large = plan.inputs[side];
  Plan& small = plan.inputs[1 - side];
  if (!MayLoseUnmatched(join.kind, side) || !LooksSmall(small)) return false;
  const std::vector<uint32_t>& large_keys = side == 0 ? join.left_keys : join.right_keys;
  const std::vector<uint32_t>& small_keys = side == 0 ? join.right_keys : join.left_keys;

  for (size_t key = 0; key < large_keys.size(); ++key) {
    if (join.NullsMatch(key)) continue;
    Scan* scan = LookUpBy(large, ColumnOf(large, large_keys[key]), catalog);
    if (scan == nullptr) continue;
    const SharedId id = NewSharedId();
    scan->search.choices_from = id;
    scan->search.choices_column = small_keys[key];
    Plan shared = std::exchange(small, MakeGet(id, small.types));
    plan = MakeLet(id, std::move(shared), std::move(plan));
    return true;
  }
  return false;
}

}  // namespace

Plan UseKeysInJoins(Plan plan, const Catalog* catalog) {
  for (Plan& input : plan.inputs) input = UseKeysInJoins(std::move(input), catalog);
  if (Is<Join>(plan) && !LookUpSide(plan, 1, catalog)) LookUpSide(plan, 0, catalog);
  return plan;
}

}  // namespace freshet
