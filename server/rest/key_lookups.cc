#include "server/rest/key_lookups.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "server/rest/request.h"
#include "server/statement/reading.h"
#include "sql/expr/analyze.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/expressions.h"
#include "sql/query/point_read.h"

namespace freshet {
namespace {

constexpr size_t kMaxLookups = 16;

template <typename Integer>
std::optional<Value> TakeIntegerKey(std::string_view& text, Type type) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || text.starts_with('-')) return std::nullopt;
  text.remove_prefix(end - text.data());
  return Value::Of(type, number);
}

// Takes digits, or a string that has no quote in it, from the start of `text`.
std::optional<Value> TakeKey(std::string_view& text, Type type) {
  if (type.id == TypeId::kInt32) return TakeIntegerKey<int32_t>(text, type);
  if (type.id == TypeId::kInt64) return TakeIntegerKey<int64_t>(text, type);
  const size_t end = text.find('\'', 1);
  if (type.id != TypeId::kText || !text.starts_with('\'') || end == std::string_view::npos)
    return std::nullopt;
  const std::string_view key = text.substr(1, end - 1);
  text.remove_prefix(end + 1);
  return Value::Text(key);
}

// False unless the condition is only terms of the form column = literal, under AND.
bool CollectKeyLiterals(const ast::Expr& condition, std::vector<const ast::Expr*>& literals) {
  const auto* logical = std::get_if<ast::Logical>(&condition.node);
  if (logical != nullptr && *logical == ast::Logical::kAnd) {
    return std::ranges::all_of(
        condition.args, [&](const ast::Expr& term) { return CollectKeyLiterals(term, literals); });
  }
  const auto* comparison = std::get_if<ast::Operator>(&condition.node);
  if (comparison == nullptr || comparison->symbol != "=" ||
      !std::holds_alternative<ast::ColumnName>(condition.args[0].node) ||
      !std::holds_alternative<ast::Literal>(condition.args[1].node))
    return false;
  literals.push_back(&condition.args[1]);
  return true;
}

void CollectKeyConstants(Expr& predicate, std::vector<Expr*>& constants) {
  if (IsForm(predicate, Form::kAnd)) {
    for (Expr& term : predicate.args) CollectKeyConstants(term, constants);
  } else if (FunctionNameOf(predicate) == "=" && ConstantValueOf(predicate.args[1]) != nullptr) {
    constants.push_back(&predicate.args[1]);
  }
}

}  // namespace

std::optional<std::vector<Value>> KeyLookups::Lookup::Match(std::string_view sql) const {
  std::vector<Value> keys;
  for (size_t i = 0; i < key_types.size(); ++i) {
    if (!sql.starts_with(texts[i])) return std::nullopt;
    sql.remove_prefix(texts[i].size());
    std::optional<Value> key = TakeKey(sql, key_types[i]);
    if (!key) return std::nullopt;
    keys.push_back(std::move(*key));
  }
  if (sql != texts.back()) return std::nullopt;
  return keys;
}

std::optional<KeyLookups::Answer> KeyLookups::TryAnswer(std::string_view sql, Session& session) {
  if (sql.find("${") != std::string_view::npos) return std::nullopt;
  for (const Lookup& lookup : lookups_) {
    const std::optional<std::vector<Value>> keys = lookup.Match(sql);
    if (!keys) continue;
    const StatementContext context = session.NewContext(*keys);
    if (context.view.catalog != lookup.catalog) return std::nullopt;
    std::optional<Batch> row = TryReadRow(lookup.plan, lookup.relation, context);
    if (!row) return std::nullopt;
    return Answer{lookup.columns, std::move(*row)};
  }
  return std::nullopt;
}

// The plan is bound again and changed before it is optimized, while each constant is in one place.
void KeyLookups::Learn(std::string_view sql, const PreparedStatement& statement) {
  const CompiledStatement& compiled = *statement.last_compiled();
  std::erase_if(lookups_, [&](const Lookup& old) { return old.catalog != compiled.catalog; });
  const ast::KsqlSelect* select = AsPullQuery(*KsqlSyntaxOf(statement));
  std::vector<const ast::Expr*> literals;
  if (!compiled.point_read || !select->where || !CollectKeyLiterals(*select->where, literals) ||
      std::ranges::any_of(lookups_, [&](const Lookup& old) { return old.Match(sql).has_value(); }))
    return;

  RelationUses uses;
  BoundKsqlStatement own = BindKsqlStatement(*statement.As<ast::KsqlPtr>(), *compiled.catalog,
                                             /*is_over_http=*/true, uses);
  Plan& plan = std::get<BoundQuery>(own.bound).plan;
  std::vector<Expr*> constants;
  ForEachNode(plan, [&](Plan& node) {
    if (auto* filter = std::get_if<Filter>(&node.node))
      CollectKeyConstants(filter->predicate, constants);
  });
  // Each constant is known for its literal's by its value, so no two may have the same.
  const auto is_repeated = [&](const Expr* one) {
    return std::ranges::count_if(constants, [&](const Expr* other) { return *other == *one; }) > 1;
  };
  if (constants.size() != literals.size() || std::ranges::any_of(constants, is_repeated)) return;

  std::vector<std::string> texts;
  std::vector<Type> types;
  size_t end = 0;
  for (uint32_t i = 0; i < literals.size(); ++i) {
    Expr& constant = *constants[i];
    std::string_view rest = sql.substr(literals[i]->position);
    if (TakeKey(rest, constant.type) != *ConstantValueOf(constant)) return;
    texts.emplace_back(sql.substr(end, literals[i]->position - end));
    types.push_back(constant.type);
    end = sql.size() - rest.size();
    // More of the literal follows, as in 1.0 or 'a'''.
    if (!rest.empty() && std::string_view(" \t\r\n;)").find(rest[0]) == std::string_view::npos)
      return;
    constant.node = Parameter{i};
  }
  texts.emplace_back(sql.substr(end));

  plan = OptimizeQuery(std::move(plan));
  if (PointReadRelation(plan) != compiled.point_read) return;
  if (lookups_.size() == kMaxLookups) lookups_.erase(lookups_.begin());
  lookups_.push_back({std::move(texts), std::move(types), compiled.catalog, std::move(plan),
                      *compiled.point_read, ResultColumns(*own.shape, /*is_pull=*/true)});
}

}  // namespace freshet
