// Walks one of ksqlDB's expressions, and decides how far a failure reaches.
//
// A failure takes the whole expression with it, up to the nearest CAST, part of a constructor, or
// call that is another call's argument. That one is NULL instead. Arithmetic, LIKE and logic fail
// on NULL.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/binder/tree_limits.h"
#include "sql/ksql/bind_expr.h"

namespace freshet::ksql {

class ExprBinder {
 public:
  enum class Use : uint8_t {
    kInQuery,
    kAsValue,  // Of INSERT: no failure becomes NULL, and a column's type stands in for NULL's.
  };

  ExprBinder(KsqlScope& scope, Use use) : scope_(scope), use_(use) {}

  // It may be NULL where it would fail for an operand that is.
  Expr Bind(const ast::Expr& expr);

  // These do fail there. The second throws unless it is a boolean, and is never NULL.
  Expr BindOperand(const ast::Expr& expr);
  Expr BindTruth(const ast::Expr& expr, std::string_view place);

  // NULL where it fails.
  Expr Contain(Expr expr) const;

  // A lambda's parameter is one of its variables (Form::kVariable), or a field of one.
  struct LambdaParameter {
    std::string_view name;
    int32_t variable;  // Counted from the innermost.
    Type variable_type;
    std::optional<size_t> field;
  };

  // Between these, the parameters can be named. `variables` is how many the lambda adds.
  void EnterLambda(std::span<const LambdaParameter> parameters, int32_t variables);
  void LeaveLambda(std::span<const LambdaParameter> parameters, int32_t variables);

 private:
  const LambdaParameter* FindParameter(const ast::Expr& expr) const;
  bool MentionsParameter(const ast::Expr& expr) const;

  Expr BindNode(const ast::Expr& expr);
  Expr BindOperator(std::string_view symbol, std::span<const ast::Expr> args);
  Expr BindLogical(ast::Logical kind, std::span<const ast::Expr> args);
  Expr BindCall(const ast::FunctionCall& call, std::span<const ast::Expr> args);
  Expr BindCaseOf(const ast::Case& node, std::span<const ast::Expr> args);
  Expr BindBetween(std::span<const ast::Expr> args);
  Expr BindIsTest(const ast::IsTest& test, std::span<const ast::Expr> args);
  Expr BindStructOf(std::span<const ast::Expr> fields);

  Expr BindComparand(const ast::Expr& expr, const ast::Expr& other);
  std::vector<Expr> BindOperands(std::span<const ast::Expr> exprs);
  std::vector<Expr> BindParts(std::span<const ast::Expr> exprs);
  Expr CheckParts(Expr collection) const;

  KsqlScope& scope_;
  Use use_;
  std::vector<LambdaParameter> parameters_;
  ExpansionBudget budget_;
};

}  // namespace freshet::ksql
