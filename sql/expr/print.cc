#include "sql/expr/print.h"

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "sql/expr/reg_casts.h"
#include "sql/functions/function.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

bool PrintsBare(TypeId id) {
  return id == TypeId::kInt16 || id == TypeId::kInt32 || id == TypeId::kInt64 ||
         id == TypeId::kFloat32 || id == TypeId::kFloat64 || id == TypeId::kNumeric;
}

std::string Literal(const Value& value) {
  if (value.is_null()) return "NULL";
  if (value.type().id == TypeId::kBool) return value.Get<bool>() ? "true" : "false";
  std::string text;
  AppendText(value.column(), 0, text);
  if (PrintsBare(value.type().id)) return text;

  std::string quoted = "'";
  for (const char character : text) quoted.append(character == '\'' ? 2 : 1, character);
  return quoted + "'";
}

class Printer {
 public:
  explicit Printer(std::span<const std::string> column_names) : column_names_(column_names) {}

  std::string Print(const Expr& expr) const {
    return std::visit([&](const auto& node) { return PrintNode(node, expr); }, expr.node);
  }

 private:
  std::string Join(std::span<const Expr> exprs, std::string_view separator) const {
    std::string text;
    for (size_t i = 0; i < exprs.size(); ++i) {
      if (i > 0) text += separator;
      text += Print(exprs[i]);
    }
    return text;
  }

  std::string PrintNode(const ColumnRef& column, const Expr& /*expr*/) const {
    if (column.index < column_names_.size()) return column_names_[column.index];
    return fmt::format("#{}", column.index);
  }

  static std::string PrintNode(const Constant& constant, const Expr& /*expr*/) {
    return Literal(constant.value);
  }

  static std::string PrintNode(const OuterColumn& column, const Expr& /*expr*/) {
    return fmt::format("#{}@{}", column.index, column.level);
  }

  static std::string PrintNode(const Parameter& parameter, const Expr& /*expr*/) {
    return fmt::format("${}", parameter.index + 1);
  }

  std::string PrintNode(const Cast& /*cast*/, const Expr& expr) const {
    return fmt::format("{}::{}", Print(expr.args[0]), TypeName(expr.type));
  }

  std::string PrintNode(const Call& call, const Expr& expr) const {
    const std::string& name = call.function->name;
    if (RegCastOperand(expr) != nullptr) return PrintNode(Cast{}, expr);
    if (name == "not") return fmt::format("(NOT {})", Print(expr.args[0]));
    if (name == "field") return PrintField(expr.args[0], expr.args[1]);
    if (name == "subscript")
      return fmt::format("{}[{}]", Print(expr.args[0]),
                         Join(std::span(expr.args).subspan(1), "]["));
    const bool is_word = name[0] == '_' || (name[0] >= 'a' && name[0] <= 'z');
    if (is_word) return fmt::format("{}({})", name, Join(expr.args, ", "));
    if (expr.args.size() == 1) return fmt::format("({} {})", name, Print(expr.args[0]));
    return fmt::format("({} {} {})", Print(expr.args[0]), name, Print(expr.args[1]));
  }

  std::string PrintNode(Form form, const Expr& expr) const {
    const std::span<const Expr> args = expr.args;
    switch (form) {
      case Form::kAnd:
        return fmt::format("({})", Join(args, " AND "));
      case Form::kOr:
        return fmt::format("({})", Join(args, " OR "));
      case Form::kCoalesce:
        return fmt::format("COALESCE({})", Join(args, ", "));
      case Form::kIsNull:
        return fmt::format("({} IS NULL)", Print(args[0]));
      case Form::kIn:
        return fmt::format("({} IN ({}))", Print(args[0]), Join(args.subspan(1), ", "));
      case Form::kNullIf:
        return fmt::format("NULLIF({})", Join(args, ", "));
      case Form::kNotDistinct:
        return fmt::format("({})", Join(args, " IS NOT DISTINCT FROM "));
      case Form::kOrNull:
        return fmt::format("OR_NULL({})", Print(args[0]));
      case Form::kTransform:
        return fmt::format("TRANSFORM({})", Join(args, ", "));
      case Form::kFilter:
        return fmt::format("FILTER({})", Join(args, ", "));
      case Form::kReduce:
        return fmt::format("REDUCE({})", Join(args, ", "));
      case Form::kVariable:
        return fmt::format("VARIABLE({})", Print(args[0]));
      case Form::kCase:
        break;
    }
    return PrintCase(args);
  }

  std::string PrintField(const Expr& record, const Expr& index) const {
    const RecordField& field = RecordFields(record.type)[ConstantValueOf(index)->Get<int32_t>()];
    return fmt::format("({}).{}", Print(record), field.name);
  }

  std::string PrintCase(std::span<const Expr> args) const {
    std::string text = "CASE";
    for (size_t i = 0; i + 1 < args.size(); i += 2)
      text += fmt::format(" WHEN {} THEN {}", Print(args[i]), Print(args[i + 1]));
    return text + fmt::format(" ELSE {} END", Print(args.back()));
  }

  std::span<const std::string> column_names_;
};

}  // namespace

std::string ToString(const Expr& expr, std::span<const std::string> column_names) {
  return Printer(column_names).Print(expr);
}

}  // namespace freshet
