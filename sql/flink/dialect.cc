#include "sql/flink/dialect.h"

#include <fmt/core.h>

#include <utility>

#include "sql/flink/aggregates.h"
#include "sql/flink/calls.h"
#include "sql/flink/casts.h"
#include "sql/flink/literals.h"
#include "sql/flink/operators.h"
#include "sql/flink/special_forms.h"
#include "sql/flink/types.h"

namespace freshet {
namespace {

class Flink final : public Dialect {
 public:
  const QueryRules& query_rules() const override {
    static constexpr QueryRules kRules{.syntax = SqlDialect::kFlink,
                                       .numbers_outputs = true,
                                       .has_paths_into_rows = true,
                                       .groups_by_constants = true,
                                       .total_needs_input = true,
                                       .ranks_ties_by_arrival = true,
                                       .unnests_collections = true};
    return kRules;
  }

  std::optional<Expr> BindNode(const ast::Expr& expr, const ExprSite& site) const override {
    if (std::optional<Expr> literal = BindFlinkLiteral(expr)) return literal;
    if (const auto* call = std::get_if<ast::FunctionCall>(&expr.node))
      return BindFlinkCall(*call, expr, site);
    return BindFlinkForm(expr, site);
  }

  Expr ApplyOperator(std::string_view symbol, std::vector<Located> args, size_t position,
                     BindContext& context) const override {
    return ApplyFlinkOperator(symbol, std::move(args), position, context);
  }

  Type ResolveType(const ast::TypeName& name, const BindContext& context) const override {
    return ResolveFlinkType(name, context);
  }

  const AggregateFunction* FindAggregate(std::string_view name) const override {
    return FindFlinkAggregate(name);
  }

  Type CommonType(Type first, Type second, std::string_view construct,
                  size_t position) const override {
    if (const std::optional<Type> common = FlinkCommonType(first, second)) return *common;
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("{} types {} and {} cannot be matched", construct,
                               FlinkTypeName(first), FlinkTypeName(second)))
        .At(position);
  }

  Expr Widen(Located value, Type to, BindContext& context) const override {
    return FlinkConvert(std::move(value), to, context);
  }

  Expr Assign(Located value, const ColumnDefinition& column, BindContext& context) const override {
    return FlinkAssign(std::move(value), column, context);
  }
};

}  // namespace

const Dialect& FlinkDialect() {
  static const Flink flink;
  return flink;
}

}  // namespace freshet
