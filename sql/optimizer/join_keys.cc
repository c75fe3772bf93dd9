#include "sql/optimizer/join_keys.h"

#include <utility>

#include "sql/plan/build.h"

namespace freshet {
namespace {

bool IsNotDistinct(const Expr& term) {
  const auto* form = std::get_if<Form>(&term.node);
  return form != nullptr && *form == Form::kNotDistinct && !IsVolatile(term);
}

bool IsString(Type type) { return type.id == TypeId::kText || type.id == TypeId::kVarchar; }

// The columns of `plan` that hold `keys`.
std::vector<uint32_t> ProvideColumns(Plan& plan, std::vector<Expr> keys) {
  std::vector<Expr> exprs = ColumnsOf(plan);
  std::vector<uint32_t> columns;
  for (Expr& key : keys) {
    const Expr& bare = IsString(key.type) ? WithoutLosslessCasts(key) : key;
    if (const auto* column = std::get_if<ColumnRef>(&bare.node)) {
      columns.push_back(column->index);
    } else {
      columns.push_back(static_cast<uint32_t>(exprs.size()));
      exprs.push_back(std::move(key));
    }
  }
  if (exprs.size() > Width(plan)) plan = MakeProject(std::move(plan), std::move(exprs));
  return columns;
}

}  // namespace

bool IsKeyTerm(const Expr& term) { return IsEquality(term) || IsNotDistinct(term); }

KeyPair MakeKeyPair(Expr term, bool is_swapped) {
  const bool nulls_match = IsNotDistinct(term);
  if (is_swapped) std::swap(term.args[0], term.args[1]);
  return {std::move(term.args[0]), std::move(term.args[1]), nulls_match};
}

void ProvideKeys(std::vector<KeyPair> keys, Plan& left, Plan& right, Join& join) {
  std::vector<Expr> left_keys;
  std::vector<Expr> right_keys;
  for (KeyPair& key : keys) {
    if (key.nulls_match) join.null_safe_keys.push_back(static_cast<uint32_t>(left_keys.size()));
    left_keys.push_back(std::move(key.left));
    right_keys.push_back(std::move(key.right));
  }
  join.left_keys = ProvideColumns(left, std::move(left_keys));
  join.right_keys = ProvideColumns(right, std::move(right_keys));
}

}  // namespace freshet
