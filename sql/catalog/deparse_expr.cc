// DeparseExpr, which deparse.h declares.
//
// Binding loses some of what was written: which casts were implicit, and which of two spellings a
// function had. Each choice here is the one that gives PostgreSQL's text for the usual spelling.

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "sql/catalog/deparse.h"
#include "sql/catalog/sequences.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/expr/reg_casts.h"
#include "sql/functions/function.h"
#include "sql/types/text_format.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

// What decides whether a node needs parentheses inside another.
enum class Shape : uint8_t {
  kAtom,
  kCast,
  kSum,
  kProduct,
  kOperator,
  kTest,
  kQuantified,
  kNot,
  kAnd,
  kOr,
};

constexpr size_t kIndentWidth = 4;

constexpr std::string_view kKeywordFunctions[] = {
    "current_catalog", "current_date", "current_role",   "current_schema", "current_timestamp",
    "current_user",    "localtime",    "localtimestamp", "session_user",   "user"};

std::string InCapitals(std::string_view word) { return absl::AsciiStrToUpper(std::string(word)); }

bool IsCast(const Expr& expr) { return std::holds_alternative<Cast>(expr.node); }

bool IsKeywordFunction(const Expr& expr) {
  return expr.args.empty() && std::ranges::count(kKeywordFunctions, FunctionNameOf(expr)) > 0;
}

bool IsQuantifier(std::string_view name) {
  return name.ends_with(" any") || name.ends_with(" all");
}

// What NOT makes one test with, as in IS NOT NULL.
bool AbsorbsNot(const Expr& expr) {
  return IsForm(expr, Form::kIsNull) || IsForm(expr, Form::kIn) || IsForm(expr, Form::kNotDistinct);
}

bool IsTruthTest(const Expr& not_distinct) {
  const Value* right = ConstantValueOf(not_distinct.args[1]);
  return right != nullptr && right->type().id == TypeId::kBool && !right->is_null();
}

Shape ShapeOf(const Expr& expr) {
  if (IsCast(expr) || RegCastOperand(expr) != nullptr) return Shape::kCast;
  if (IsForm(expr, Form::kAnd)) return Shape::kAnd;
  if (IsForm(expr, Form::kOr)) return Shape::kOr;
  if (IsForm(expr, Form::kIsNull)) return Shape::kTest;
  if (IsForm(expr, Form::kIn)) return Shape::kQuantified;
  if (IsForm(expr, Form::kNotDistinct)) return IsTruthTest(expr) ? Shape::kTest : Shape::kNot;

  const std::string_view name = FunctionNameOf(expr);
  if (name == "not") {
    if (!AbsorbsNot(expr.args[0])) return Shape::kNot;
    return IsForm(expr.args[0], Form::kIn) ? Shape::kQuantified : Shape::kTest;
  }
  if (IsQuantifier(name)) return Shape::kQuantified;
  if (name.empty() || name[0] == '_' || absl::ascii_isalpha(name[0])) return Shape::kAtom;
  if (expr.args.size() == 2 && (name == "+" || name == "-")) return Shape::kSum;
  if (expr.args.size() == 2 && (name == "*" || name == "/" || name == "%")) return Shape::kProduct;
  return Shape::kOperator;
}

// In the pretty style, which keeps some that are needless, as PostgreSQL's does.
bool NeedsParentheses(Shape inner, Shape outer, bool is_first) {
  const bool in_logic = outer == Shape::kNot || outer == Shape::kAnd || outer == Shape::kOr;
  switch (inner) {
    case Shape::kAtom:
    case Shape::kCast:
      return false;
    case Shape::kSum:
      return !in_logic && !(outer == Shape::kSum && is_first);
    case Shape::kProduct:
      return !in_logic && outer != Shape::kSum && !(outer == Shape::kProduct && is_first);
    case Shape::kOperator:
    case Shape::kTest:
      return !in_logic;
    case Shape::kNot:
    case Shape::kAnd:
      return outer != Shape::kAnd && outer != Shape::kOr;
    case Shape::kOr:
      return outer != Shape::kOr;
    case Shape::kQuantified:
      break;
  }
  return true;
}

bool IsInteger(TypeId id) {
  return id == TypeId::kInt16 || id == TypeId::kInt32 || id == TypeId::kInt64;
}

// A cast that PostgreSQL does without, because it has operators that mix the two types.
bool IsWidening(const Expr& expr) {
  if (!IsCast(expr) || expr.type.modifier >= 0) return false;
  const TypeId from = expr.args[0].type.id;
  const TypeId to = expr.type.id;
  if (IsInteger(from) && IsInteger(to)) return ValueWidth(from) < ValueWidth(to);
  if (from == TypeId::kFloat32) return to == TypeId::kFloat64;
  if (from == TypeId::kTimestamp) return to == TypeId::kTimestampTz;
  return from == TypeId::kDate && (to == TypeId::kTimestamp || to == TypeId::kTimestampTz);
}

// Only one side's cast can go: the other then still decides the type.
std::pair<const Expr*, const Expr*> WrittenOperands(const Expr& expr) {
  const Expr& left = expr.args[0];
  const Expr& right = expr.args[1];
  const bool is_comparison = expr.type.id == TypeId::kBool;
  const bool is_number = IsInteger(left.type.id) || left.type.id == TypeId::kFloat64;
  if (left.type.id != right.type.id || !(is_comparison || is_number)) return {&left, &right};
  const bool prefers_left = IsWidening(left) && ConstantValueOf(left.args[0]) != nullptr;
  if (IsWidening(right) && !prefers_left) return {&left, right.args.data()};
  return {IsWidening(left) ? left.args.data() : &left, &right};
}

std::string TextOf(const Value& value) {
  std::string text;
  AppendText(value.column(), 0, text);
  return text;
}

// A slice has the most extreme integer for a bound that was left out.
bool IsOmitted(const Expr& bound, int32_t extreme) {
  const Value* value = ConstantValueOf(bound);
  return value != nullptr && !value->is_null() && value->Get<int32_t>() == extreme;
}

// Undoes what folding does to the expressions of an index, where it can be told.
void Unfold(Expr& expr) {
  for (Expr& arg : expr.args) {
    Unfold(arg);
    const Value* value = ConstantValueOf(arg);
    if (value == nullptr || value->is_null() || IsCast(expr)) continue;
    const TypeId id = arg.type.id;
    const bool is_wider = id == TypeId::kInt64 || id == TypeId::kNumeric || id == TypeId::kFloat64;
    int32_t number = 0;
    if (is_wider && absl::SimpleAtoi(TextOf(*value), &number))
      arg = MakeCast(MakeConstant(Value::Of(TypeId::kInt32, number)), arg.type);
  }
  if (FunctionNameOf(expr).starts_with("date_among_"))
    expr = MakeCast(Expr(std::move(expr.args[0])), expr.type);
}

class Deparser {
 public:
  Deparser(const Relation& table, const Catalog& catalog, SqlStyle style)
      : table_(table), catalog_(catalog), is_pretty_(style == SqlStyle::kPretty) {}

  std::string Finish() { return std::move(out_); }

  void Write(const Expr& expr) {
    const Shape shape = ShapeOf(expr);
    const bool encloses_itself = !is_pretty_ && shape != Shape::kAtom && shape != Shape::kCast;
    if (encloses_itself) out_ += '(';
    std::visit([&](const auto& node) { WriteNode(node, expr); }, expr.node);
    if (encloses_itself) out_ += ')';
  }

 private:
  void WriteEnclosed(const Expr& expr, bool encloses) {
    if (encloses) out_ += '(';
    Write(expr);
    if (encloses) out_ += ')';
  }

  void WriteOperand(const Expr& operand, Shape outer, bool is_first = true) {
    WriteEnclosed(operand, is_pretty_ && NeedsParentheses(ShapeOf(operand), outer, is_first));
  }

  void WriteCastOperand(const Expr& operand) {
    WriteEnclosed(operand, !is_pretty_ || NeedsParentheses(ShapeOf(operand), Shape::kCast, true));
  }

  void WriteList(std::string_view before, std::span<const Expr> items, std::string_view after) {
    out_ += before;
    for (const Expr& item : items) {
      if (&item != items.data()) out_ += ", ";
      Write(item);
    }
    out_ += after;
  }

  // Each argument follows its word.
  void WriteWithWords(std::initializer_list<std::string_view> words, std::span<const Expr> args) {
    for (size_t i = 0; i < args.size(); ++i) {
      out_ += std::data(words)[i];
      Write(args[i]);
    }
    out_ += ')';
  }

  void WriteLabel(Type type) { out_.append("::").append(DeparseType(type, catalog_)); }

  void WriteNode(const ColumnRef& column, const Expr& /*expr*/) {
    out_ += QuoteName(table_.columns[column.index].name);
  }

  void WriteNode(const Parameter& parameter, const Expr& /*expr*/) {
    out_ += fmt::format("${}", parameter.index + 1);
  }

  static void WriteNode(const OuterColumn& /*column*/, const Expr& /*expr*/) {
    FRESHET_FAIL("a definition reads an outer query");
  }

  void WriteNode(const Constant& constant, const Expr& expr) {
    if (WriteLiteral(constant.value)) WriteLabel(expr.type);
  }

  // Returns whether it would be read as another type.
  bool WriteLiteral(const Value& value) {
    const TypeId id = value.type().id;
    if (value.is_null()) {
      out_ += "NULL";
      return id != TypeId::kUnknown;
    }
    if (id == TypeId::kBool) {
      out_ += value.Get<bool>() ? "true" : "false";
      return false;
    }
    const std::string text = TextOf(value);
    const bool is_decimal = id == TypeId::kNumeric && text.find('.') != std::string::npos;
    const bool is_bare = (id == TypeId::kInt32 || is_decimal) && absl::ascii_isdigit(text[0]);
    out_ += is_bare ? text : QuoteString(text);
    return !is_bare && id != TypeId::kUnknown;
  }

  void WriteNode(const Cast& /*cast*/, const Expr& expr) {
    const Expr& arg = expr.args[0];
    const Value* constant = ConstantValueOf(arg);
    if (IsKeywordFunction(arg) && arg.type.id == expr.type.id && expr.type.modifier >= 0) {
      Write(arg);
      out_ += fmt::format("({})", expr.type.modifier);
      return;
    }
    const bool is_literal = arg.type == WithoutModifier(expr.type) ||
                            (expr.type.id == TypeId::kJsonPath && arg.type.id == TypeId::kText);
    if (constant != nullptr && is_literal) {
      WriteLiteral(*constant);
    } else {
      WriteCastOperand(arg);
    }
    WriteLabel(expr.type);
  }

  void WriteNode(Form form, const Expr& expr) {
    switch (form) {
      case Form::kAnd:
      case Form::kOr:
        for (const Expr& term : expr.args) {
          if (&term != expr.args.data()) out_ += form == Form::kAnd ? " AND " : " OR ";
          WriteOperand(term, ShapeOf(expr));
        }
        return;
      case Form::kCase:
        return WriteCase(expr.args);
      case Form::kCoalesce:
        return WriteList("COALESCE(", expr.args, ")");
      case Form::kNullIf:
        return WriteList("NULLIF(", expr.args, ")");
      case Form::kOrNull:
        return WriteList("OR_NULL(", expr.args, ")");
      case Form::kTransform:
        return WriteList("TRANSFORM(", expr.args, ")");
      case Form::kFilter:
        return WriteList("FILTER(", expr.args, ")");
      case Form::kReduce:
        return WriteList("REDUCE(", expr.args, ")");
      case Form::kVariable:
        return WriteList("VARIABLE(", expr.args, ")");
      case Form::kIsNull:
      case Form::kIn:
      case Form::kNotDistinct:
        return WriteTest(expr, /*negated=*/false);
    }
  }

  void WriteTest(const Expr& test, bool negated) {
    if (IsForm(test, Form::kIn)) return WriteMembership(test.args, negated);
    if (IsForm(test, Form::kNotDistinct) && !IsTruthTest(test)) return WriteDistinct(test, negated);
    WriteOperand(test.args[0], Shape::kTest);
    out_ += negated ? " IS NOT " : " IS ";
    if (IsForm(test, Form::kIsNull)) {
      out_ += "NULL";
    } else {
      out_ += ConstantValueOf(test.args[1])->Get<bool>() ? "TRUE" : "FALSE";
    }
  }

  void WriteDistinct(const Expr& test, bool is_distinct) {
    const auto [left, right] = WrittenOperands(test);
    if (!is_distinct) out_ += is_pretty_ ? "NOT " : "NOT (";
    WriteOperand(*left, Shape::kTest);
    out_ += " IS DISTINCT FROM ";
    WriteOperand(*right, Shape::kTest);
    if (!is_distinct && !is_pretty_) out_ += ')';
  }

  // PostgreSQL gives the list the type of a varchar value, and then casts the whole array.
  void WriteMembership(std::span<const Expr> args, bool negated) {
    const Expr& value = args[0];
    std::vector<Expr> items(args.begin() + 1, args.end());
    const bool is_varchar = IsCast(value) && value.type.id == TypeId::kText &&
                            value.args[0].type.id == TypeId::kVarchar;
    WriteOperand(value, Shape::kQuantified);
    out_ += negated ? " <> ALL (" : " = ANY (";
    if (!is_varchar) return WriteList("ARRAY[", items, "])");
    for (Expr& item : items) {
      const Value* text = ConstantValueOf(item);
      if (text != nullptr && !text->is_null()) {
        item = MakeConstant(Value::Text(text->Get<std::string_view>(), TypeId::kVarchar));
      } else if (IsCast(item) && item.args[0].type.id == TypeId::kVarchar) {
        item = Expr(std::move(item.args[0]));
      }
    }
    WriteList(is_pretty_ ? "ARRAY[" : "(ARRAY[", items, is_pretty_ ? "]::text[])" : "])::text[])");
  }

  void StartLine(std::string_view keyword) {
    while (out_.ends_with(' ')) out_.pop_back();
    out_.append("\n").append(depth_ * kIndentWidth, ' ').append(keyword);
  }

  void WriteCase(std::span<const Expr> args) {
    StartLine("CASE");
    ++depth_;
    for (size_t i = 0; i + 1 < args.size(); i += 2) {
      StartLine("WHEN ");
      Write(args[i]);
      out_ += " THEN ";
      Write(args[i + 1]);
    }
    StartLine("ELSE ");
    Write(args.back());
    --depth_;
    StartLine("END");
  }

  void WriteNode(const Call& call, const Expr& expr) {
    const std::string& name = call.function->name;
    const Shape shape = ShapeOf(expr);
    if (shape == Shape::kCast) return WriteRegCast(expr);
    if (shape == Shape::kAtom) return WriteFunction(name, expr);
    if (name == "not" && AbsorbsNot(expr.args[0])) return WriteTest(expr.args[0], /*negated=*/true);
    if (shape == Shape::kQuantified) {
      WriteOperand(expr.args[0], shape);
      out_ += fmt::format(" {} (", InCapitals(name));
      WriteOperand(expr.args[1], shape);
      out_ += ')';
    } else if (expr.args.size() == 1) {
      out_.append(InCapitals(name)).append(" ");
      WriteOperand(expr.args[0], shape);
    } else {
      const auto [left, right] = WrittenOperands(expr);
      WriteOperand(*left, shape);
      out_ += fmt::format(" {} ", name);
      WriteOperand(*right, shape, /*is_first=*/false);
    }
  }

  void WriteRegCast(const Expr& expr) {
    if (const RelationPtr sequence = catalog_.Find(SequenceNamedBy(expr).value_or(RelationId{}))) {
      out_ += QuoteString(VisibleName(*sequence, catalog_));
    } else if (const std::optional<std::string> literal = RegCastLiteral(expr)) {
      out_ += QuoteString(*literal);
    } else {
      WriteCastOperand(*RegCastOperand(expr));
    }
    WriteLabel(expr.type);
  }

  void WriteFunction(std::string_view name, const Expr& expr) {
    const std::span<const Expr> args = expr.args;
    if (IsKeywordFunction(expr)) {
      out_ += InCapitals(name);
    } else if (name == "array" || name == "array_of_arrays") {
      WriteList("ARRAY[", args, "]");
      if (args.empty()) WriteLabel(expr.type);
    } else if (name == "row") {
      WriteList("ROW(", args, ")");
      if (!DeclarationOf(expr.type).name.empty()) WriteLabel(expr.type);
    } else if (name == "field") {
      WriteEnclosed(args[0], FunctionNameOf(args[0]) != "field");
      const auto field = static_cast<size_t>(ConstantValueOf(args[1])->Get<int32_t>());
      out_.append(".").append(QuoteName(RecordFields(args[0].type)[field].name));
    } else if (name == "subscript" || name == "slice") {
      WriteSubscripts(args, name == "slice");
    } else if (name == "greatest" || name == "least") {
      out_.append(InCapitals(name)).append("(");
      WriteEntrants(name, expr);
      out_ += ')';
    } else if (!WriteSpecialSyntax(name, args)) {
      WriteList(QuoteName(name) + "(", args, ")");
    }
  }

  // GREATEST and LEAST are trees of calls with two arguments.
  void WriteEntrants(std::string_view name, const Expr& expr) {
    if (FunctionNameOf(expr) != name) return Write(expr);
    WriteEntrants(name, expr.args[0]);
    out_ += ", ";
    WriteEntrants(name, expr.args[1]);
  }

  void WriteSubscripts(std::span<const Expr> args, bool is_slice) {
    const bool is_path =
        std::holds_alternative<ColumnRef>(args[0].node) || FunctionNameOf(args[0]) == "field";
    WriteEnclosed(args[0], !is_path);
    for (size_t i = 1; i < args.size(); ++i) {
      out_ += '[';
      if (!is_slice || !IsOmitted(args[i], std::numeric_limits<int32_t>::min())) Write(args[i]);
      if (is_slice) {
        out_ += ':';
        if (!IsOmitted(args[++i], std::numeric_limits<int32_t>::max())) Write(args[i]);
      }
      out_ += ']';
    }
  }

  bool WriteSpecialSyntax(std::string_view name, std::span<const Expr> args) {
    const Value* first = args.empty() ? nullptr : ConstantValueOf(args[0]);
    if (name == "extract" && first != nullptr && !first->is_null()) {
      WriteWithWords({fmt::format("EXTRACT({} FROM ", TextOf(*first))}, args.subspan(1));
    } else if (name == "timezone" && args.size() == 2) {
      out_ += '(';
      WriteOperand(args[1], Shape::kOperator);
      out_ += " AT TIME ZONE ";
      WriteOperand(args[0], Shape::kOperator);
      out_ += ')';
    } else if (name == "position") {
      WriteList("POSITION((", args.subspan(1), ") IN (");
      WriteList("", args.first(1), "))");
    } else if (name == "substring" && args[1].type.id == TypeId::kInt32) {
      WriteWithWords({"SUBSTRING(", " FROM ", " FOR "}, args);
    } else if (name == "overlay") {
      WriteWithWords({"OVERLAY(", " PLACING ", " FROM ", " FOR "}, args);
    } else if (name == "btrim" && args.size() == 1) {
      WriteWithWords({"TRIM(BOTH FROM "}, args);
    } else {
      return false;
    }
    return true;
  }

  const Relation& table_;
  const Catalog& catalog_;
  bool is_pretty_;
  size_t depth_ = 0;
  std::string out_;
};

}  // namespace

std::string DeparseExpr(const Expr& expr, const Relation& table, const Catalog& catalog,
                        SqlStyle style) {
  Expr unfolded = expr;
  Unfold(unfolded);
  Deparser deparser(table, catalog, style);
  deparser.Write(unfolded);
  return deparser.Finish();
}

}  // namespace freshet
