// A call of one of Flink's scalar functions while it is typed, and the families that type them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sql/binder/bind_expr.h"

namespace freshet {

class FlinkCall {
 public:
  FlinkCall(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site);

  std::string_view name() const { return name_.name; }
  size_t position() const { return name_.position; }
  BindContext& context() const { return context_; }
  size_t size() const { return args_.size(); }
  Type TypeOf(size_t index) const { return types_[index]; }

  // Each argument can be taken once. NULL and untyped parameters stay unknown only in the first.
  Located Take(size_t index) { return std::move(args_[index]); }
  std::vector<Located> TakeFrom(size_t first);
  Expr Take(size_t index, Type to);  // Throws Mismatch unless Flink converts it unasked.
  Expr TakeText(size_t index) { return Take(index, TypeId::kText); }

  // The value of an argument that has to be a constant of that type, and not NULL.
  Value TakeConstant(size_t index, Type type);

  // Calls the overload in the registry that suits all of the arguments best.
  Expr Apply(std::string_view registered_name);

  SqlError Mismatch() const;  // No such function takes these arguments.

 private:
  const ast::QualifiedName& name_;
  BindContext& context_;
  std::vector<Located> args_;
  std::vector<Type> types_;
};

inline constexpr uint16_t kAnyNumber = 2000;  // Of arguments.

// A function that is more than a choice among the overloads of "flink.NAME" in the registry.
struct FlinkFunction {
  std::string_view name;
  uint16_t least_arguments;
  uint16_t most_arguments;
  Expr (*bind)(FlinkCall& call);
};

std::span<const FlinkFunction> FlinkCollectionFunctions();
std::span<const FlinkFunction> FlinkJsonFunctions();
std::span<const FlinkFunction> FlinkNumberFunctions();
std::span<const FlinkFunction> FlinkStringFunctions();
std::span<const FlinkFunction> FlinkTimeFunctions();

// Whether it gives JSON that is nested as it is, where any other string is quoted.
bool BuildsJson(const Expr& expr);

// FLOOR and CEIL of a time, which share their names with those of a number.
Expr RoundFlinkTime(FlinkCall& call);

}  // namespace freshet
