// Binds the conditions and measures of a MATCH_RECOGNIZE.
//
// The ordinary binder does it, in a scope where each pattern variable is a relation with columns of
// its own. What reads a row, such as a.price, FIRST(a.price) or a sum, then becomes a term.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/binder/bind_expr.h"
#include "sql/plan/time_nodes.h"

namespace freshet {

// A variable, or a SUBSET of them.
struct PatternName {
  std::string name;
  VariableSet variables = 0;
};

class PatternTerms {
 public:
  // `names` start with the variables, in order. `rows_before` gives for each variable how many rows
  // a match has at least before one of its own. `input` and `context` outlive this.
  PatternTerms(const Scope& input, std::vector<PatternName> names,
               std::vector<uint32_t> rows_before, const Expr& time, BindContext& context);

  void Define(uint32_t variable, const ast::Expr& condition);

  // These give expressions that only Finish makes fit to run.
  Expr BindMeasure(const ast::Expr& measure);
  Expr OfFirstRow(Expr value);  // Of the input's columns.

  // Fills in the arguments, variables, terms, outputs and lags. Makes `results` read the node's
  // columns, and gives the types of those.
  std::vector<Type> Finish(std::span<Expr> results, Pattern& pattern);

  // Nothing unless it is FIRST, LAST, PREV or another function that exists only here.
  std::optional<Expr> BindCall(const ast::FunctionCall& call, const ast::Expr& expr,
                               const ExprSite& site);

 private:
  enum class Navigation : uint8_t { kFirst, kLast, kPrev };

  struct NavigationCall {
    Navigation kind;
    uint32_t offset;
    size_t position;
  };

  // Its expressions read the input's columns, the classifier, the row's number and then the lags.
  struct Term {
    bool operator==(const Term&) const = default;

    PatternTerm term;
    VariableSet variables;
    Expr value;
    std::optional<Expr> filter;
  };

  // What an expression reads of one row.
  struct RowReads {
    std::optional<uint32_t> name;  // A place in `names_`.
    uint32_t offset = 0;           // The farthest of its PREVs.
  };

  Expr BindNavigation(Navigation kind, const ast::Expr& expr, const ExprSite& site);
  const NavigationCall* NavigationOf(const Expr& expr) const;

  Expr Lower(Expr expr);
  Expr LowerNavigation(Expr expr);
  Expr LowerAggregate(LiftedAggregate aggregate);
  Expr OfRow(Expr expr, uint32_t lag, RowReads& reads);
  Expr LaggedColumn(uint32_t column, Type type, uint32_t lag);
  Expr AddTerm(PatternTerm term, const RowReads& reads, Expr value,
               std::optional<Expr> filter = std::nullopt);

  bool IsOfCurrentRow(uint32_t term, uint32_t variable) const;
  std::vector<Expr> TermValues() const;
  std::vector<uint32_t> KeepTerms(std::span<const Expr> results, PatternProgram& program);
  void ChooseArguments(Pattern& pattern);

  uint32_t classifier_column() const { return input_.width(); }
  uint32_t number_column() const { return input_.width() + 1; }
  uint32_t first_lag_column() const { return input_.width() + 2; }

  const Scope& input_;
  std::vector<PatternName> names_;  // The last has no name, and stands for every row.
  std::vector<uint32_t> rows_before_;
  Expr time_;
  BindContext& context_;
  Scope scope_;
  SelectCalls calls_;

  size_t position_ = 0;              // Of the expression at hand,
  std::optional<uint32_t> defined_;  // and the variable that it defines.

  std::vector<NavigationCall> navigations_;
  std::vector<Term> terms_;
  std::vector<PatternLag> lags_;  // Of the input's columns.
  uint32_t rows_before_match_ = 0;
  std::vector<PatternVariable> variables_;
};

}  // namespace freshet
