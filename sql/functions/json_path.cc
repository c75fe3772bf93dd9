// Runs SQL/JSON paths over jsonb.
//
// A lax path looks into an array where it wanted an item, takes an item for an array of one, and
// passes over what is missing; a strict one raises errors. Inside a predicate an error is unknown.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory_resource>

#include "sql/functions/compiled.h"
#include "sql/functions/container_errors.h"
#include "sql/functions/families.h"
#include "sql/functions/json_path_syntax.h"
#include "sql/functions/kernel.h"
#include "sql/functions/regex.h"
#include "sql/types/compare.h"
#include "sql/types/jsonb.h"
#include "sql/types/scalar_text.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Kind = PathNode::Kind;
using Steps = std::span<const PathNode>;
using Items = std::pmr::vector<Jsonb>;
using Truth = std::optional<bool>;  // Nothing for unknown.

// What lasts from row to row.
struct PathWorkspace {
  JsonbBuilder builder;
  std::pmr::unsynchronized_pool_resource lists;
};

// Those of the document, as against those of the path, such as a missing variable.
bool IsDataError(const SqlError& error) { return SqlStateCode(error.state()).starts_with("22"); }

Truth CompareItems(Text symbol, Jsonb left, Jsonb right) {
  if (left.kind() != right.kind()) {
    if (left.kind() != JsonKind::kNull && right.kind() != JsonKind::kNull) return std::nullopt;
    return symbol == "!=";
  }
  if (!left.is_scalar()) return std::nullopt;
  const int order = Compare(left, right);
  if (symbol == "!=") return order != 0;
  if (order == 0) return symbol.ends_with('=');
  return symbol.starts_with(order < 0 ? '<' : '>');
}

Truth TestItems(const PathNode& test, Jsonb left, Jsonb right) {
  if (test.kind == Kind::kComparison) return CompareItems(test.text, left, right);
  if (left.kind() != JsonKind::kString) return std::nullopt;
  if (test.kind == Kind::kLikeRegex) return Regex::Of(test.text, test.flags).Matches(left.string());
  if (right.kind() != JsonKind::kString) return std::nullopt;
  return left.string().starts_with(right.string());
}

Numeric Calculate(Text symbol, const Numeric& left, const Numeric& right, Arena& arena) {
  if (symbol == "+") return Add(left, right, arena);
  if (symbol == "-") return Subtract(left, right, arena);
  if (symbol == "*") return Multiply(left, right, arena);
  return symbol == "/" ? Divide(left, right, arena) : Modulo(left, right, arena);
}

// The method double().
Numeric ThroughDouble(Jsonb item, Arena& arena) {
  try {
    const bool is_number = item.kind() == JsonKind::kNumber;
    const double value = is_number ? NumericToDouble(item.number()) : ParseFloat64(item.string());
    if (std::isfinite(value)) return is_number ? item.number() : NumericFromDouble(value, arena);
  } catch (const SqlError&) {  // NOLINT(bugprone-empty-catch): the error below replaces it.
  }
  throw SqlError(
      SqlState::kNonNumericSqlJsonItem,
      "argument of jsonpath item method .double() is not a valid double precision number");
}

Numeric ApplyNumericMethod(Text name, Jsonb item, Arena& arena) {
  const bool is_number = item.kind() == JsonKind::kNumber;
  if (name == "double" && (is_number || item.kind() == JsonKind::kString))
    return ThroughDouble(item, arena);
  if (!is_number) {
    throw SqlError(
        SqlState::kNonNumericSqlJsonItem,
        fmt::format("jsonpath item method .{}() can only be applied to a numeric value", name));
  }
  if (name == "abs") return Abs(item.number(), arena);
  return name == "floor" ? Floor(item.number(), arena) : Ceil(item.number(), arena);
}

// One run of a path over a document. Items point into those two, the variables, or `arena`.
class PathRun {
 public:
  PathRun(Jsonb doc, JsonPath path, Jsonb variables, Arena& arena, PathWorkspace& workspace)
      : path_(Compiled<ParsedJsonPath>(path.bytes)),
        doc_(doc),
        variables_(variables),
        arena_(arena),
        workspace_(workspace) {
    if (variables.kind() != JsonKind::kObject) ThrowWrongJson("\"vars\" argument is not an object");
  }

  // When silent, an error of the document ends the items early.
  Items Query(bool is_silent) {
    Items found = NewItems();
    try {
      Evaluate(path_.root, {.found = &found, .is_lenient = path_.is_lax});
    } catch (const SqlError& error) {
      if (!is_silent || !IsDataError(error)) throw;
    }
    return found;
  }

  Truth Exists(bool is_silent) {
    try {
      return FindsAny(path_.root, {.is_lenient = path_.is_lax});
    } catch (const SqlError& error) {
      if (!is_silent || !IsDataError(error)) throw;
      return std::nullopt;
    }
  }

 private:
  struct Scope {
    bool is_done() const { return wants_one && !found->empty(); }

    Items* found = nullptr;
    bool wants_one = false;
    bool is_lenient = false;  // A step that does not suit its item gives nothing.
    Jsonb current;            // @
    int64_t last = 0;
  };

  Items NewItems() const { return Items(&workspace_.lists); }

  Jsonb Number(const Numeric& value) {
    workspace_.builder.AddNumber(value);
    return workspace_.builder.Finish(arena_);
  }

  Jsonb String(Text text) {
    workspace_.builder.AddString(text);
    return workspace_.builder.Finish(arena_);
  }

  Jsonb Boolean(Truth truth) {
    if (!truth) return {};
    workspace_.builder.AddBool(*truth);
    return workspace_.builder.Finish(arena_);
  }

  // Adds to `scope.found` what the items of `node` give, through `steps`.
  void Evaluate(const PathNode& node, const Scope& scope, Steps steps = {}) {
    if (node.kind == Kind::kChain)
      return Evaluate(node.args[0], scope, Steps(node.args).subspan(1));
    if (node.kind != Kind::kSign) return Walk(steps, OnlyItem(node, scope), scope);
    for (const Jsonb item : Operands(node.args[0], scope)) {
      if (scope.is_done()) return;
      if (item.kind() != JsonKind::kNumber) {
        if (scope.wants_one && steps.empty()) continue;
        throw SqlError(
            SqlState::kSqlJsonNumberNotFound,
            fmt::format("operand of unary jsonpath operator {} is not a numeric value", node.text));
      }
      Walk(steps, node.text == "-" ? Number(Negate(item.number(), arena_)) : item, scope);
    }
  }

  Jsonb OnlyItem(const PathNode& node, const Scope& scope) {
    switch (node.kind) {
      case Kind::kRoot:
        return doc_;
      case Kind::kCurrent:
        return scope.current;
      case Kind::kLast:
        return Number(Numeric::FromInt64(scope.last));
      case Kind::kLiteral:
        return {node.text};
      case Kind::kVariable:
        if (const std::optional<Jsonb> value = variables_.Find(node.text)) return *value;
        throw SqlError(SqlState::kUndefinedObject,
                       fmt::format("could not find jsonpath variable \"{}\"", node.text));
      case Kind::kArithmetic:
        return Arithmetic(node, scope);
      default:
        return Boolean(Test(node, scope));
    }
  }

  Items AllItems(const PathNode& node, Scope scope, bool wants_one = false) {
    Items found = NewItems();
    scope.found = &found;
    scope.wants_one = wants_one;
    Evaluate(node, scope);
    return found;
  }

  // A strict path goes on to the end, to meet any error.
  bool FindsAny(const PathNode& node, const Scope& scope) {
    return !AllItems(node, scope, /*wants_one=*/path_.is_lax).empty();
  }

  bool LooksInto(Jsonb item) const { return path_.is_lax && item.kind() == JsonKind::kArray; }

  Items Operands(const PathNode& node, const Scope& scope) {
    Items operands = NewItems();
    for (const Jsonb item : AllItems(node, scope)) {
      if (!LooksInto(item)) {
        operands.push_back(item);
        continue;
      }
      for (size_t i = 0; i < item.size(); ++i) operands.push_back(item.element(i));
    }
    return operands;
  }

  static bool IsOneNumber(const Items& items) {
    return items.size() == 1 && items[0].kind() == JsonKind::kNumber;
  }

  Jsonb Arithmetic(const PathNode& node, const Scope& scope) {
    const Items left = Operands(node.args[0], scope);
    const Items right = Operands(node.args[1], scope);
    if (!IsOneNumber(left) || !IsOneNumber(right)) {
      throw SqlError(SqlState::kSingletonSqlJsonItemRequired,
                     fmt::format("{} operand of jsonpath operator {} is not a single numeric value",
                                 IsOneNumber(left) ? "right" : "left", node.text));
    }
    return Number(Calculate(node.text, left[0].number(), right[0].number(), arena_));
  }

  static bool WantsNonArray(const PathNode& step) {
    if (step.kind == Kind::kMethod) return step.text != "size" && step.text != "type";
    return step.kind == Kind::kMember || step.kind == Kind::kAllMembers ||
           step.kind == Kind::kFilter;
  }

  void Walk(Steps steps, Jsonb item, const Scope& scope) {
    if (scope.is_done()) return;
    if (steps.empty()) {
      CheckValueSize(scope.found->size() * sizeof item);
      return scope.found->push_back(item);
    }
    if (!LooksInto(item) || !WantsNonArray(steps[0])) return Step(steps, item, scope);
    for (size_t i = 0; i < item.size() && !scope.is_done(); ++i)
      Step(steps, item.element(i), scope);
  }

  void Step(Steps steps, Jsonb item, const Scope& scope) {
    const PathNode& step = steps[0];
    const Steps rest = steps.subspan(1);
    switch (step.kind) {
      case Kind::kMember:
        if (const std::optional<Jsonb> value = item.Find(step.text))
          return Walk(rest, *value, scope);
        if (scope.is_lenient) return;
        throw SqlError(SqlState::kSqlJsonMemberNotFound,
                       item.kind() == JsonKind::kObject
                           ? fmt::format("JSON object does not contain key \"{}\"", step.text)
                           : "jsonpath member accessor can only be applied to an object");
      case Kind::kAllMembers:
        return StepToMembers(rest, item, scope);
      case Kind::kAllElements:
      case Kind::kSubscripts:
        return StepToElements(step, rest, item, scope);
      case Kind::kDescendants:
        return Descend(step, rest, item, 0, scope);
      case Kind::kMethod:
        return ApplyMethod(step.text, rest, item, scope);
      default:
        Scope inner = scope;
        inner.current = item;
        if (Test(step.args[0], inner) == true) Walk(rest, item, scope);
    }
  }

  void StepToMembers(Steps rest, Jsonb item, const Scope& scope) {
    if (item.kind() == JsonKind::kObject) {
      for (size_t i = 0; i < item.size(); ++i) Walk(rest, item.value(i), scope);
    } else if (!scope.is_lenient) {
      throw SqlError(SqlState::kSqlJsonObjectNotFound,
                     "jsonpath wildcard member accessor can only be applied to an object");
    }
  }

  // Whether a step that needs an array can go on with `item`.
  bool ServesAsArray(Jsonb item, Text step, const Scope& scope) const {
    if (item.kind() == JsonKind::kArray || path_.is_lax) return true;
    if (scope.is_lenient) return false;
    throw SqlError(SqlState::kSqlJsonArrayNotFound,
                   fmt::format("jsonpath {} can only be applied to an array", step));
  }

  static int64_t SizeAsArray(Jsonb item) {
    return item.kind() == JsonKind::kArray ? static_cast<int64_t>(item.size()) : 1;
  }

  void StepToElements(const PathNode& step, Steps rest, Jsonb item, const Scope& scope) {
    const bool takes_all = step.kind == Kind::kAllElements;
    if (!ServesAsArray(item, takes_all ? "wildcard array accessor" : "array accessor", scope))
      return;
    Scope inner = scope;
    inner.last = SizeAsArray(item) - 1;
    const auto walk_range = [&](int64_t first, int64_t last) {
      for (int64_t i = std::max<int64_t>(first, 0); i <= std::min(last, inner.last); ++i)
        Walk(rest, item.kind() == JsonKind::kArray ? item.element(i) : item, scope);
    };
    if (takes_all) return walk_range(0, inner.last);
    for (const PathNode& range : step.args) {
      if (scope.is_done()) return;
      const int64_t first = Index(range.args[0], inner);
      const int64_t last = range.args.size() > 1 ? Index(range.args[1], inner) : first;
      if (!scope.is_lenient && (first < 0 || first > last || last > inner.last)) {
        throw SqlError(SqlState::kInvalidSqlJsonSubscript,
                       "jsonpath array subscript is out of bounds");
      }
      walk_range(first, last);
    }
  }

  int64_t Index(const PathNode& node, const Scope& scope) {
    const Items items = AllItems(node, scope);
    if (!IsOneNumber(items)) {
      throw SqlError(SqlState::kInvalidSqlJsonSubscript,
                     "jsonpath array subscript is not a single numeric value");
    }
    const std::optional<int64_t> index = NumericToInt64(Truncate(items[0].number(), 0, arena_));
    if (index && *index >= INT32_MIN && *index <= INT32_MAX) return *index;
    throw SqlError(SqlState::kInvalidSqlJsonSubscript,
                   "jsonpath array subscript is out of integer range");
  }

  void Descend(const PathNode& step, Steps rest, Jsonb item, uint32_t level, Scope scope) {
    scope.is_lenient = true;
    const bool wants_leaves = step.first_level == PathNode::kDeepest &&
                              step.last_level == PathNode::kDeepest && level > 0;
    if (level >= step.first_level || (wants_leaves && item.is_scalar())) Walk(rest, item, scope);
    if (level == step.last_level) return;
    for (size_t i = 0; i < item.size() && !scope.is_done(); ++i) {
      const Jsonb child = item.kind() == JsonKind::kObject ? item.value(i) : item.element(i);
      Descend(step, rest, child, level + 1, scope);
    }
  }

  // An object of the document goes by its offset in it, and any other by a number past those.
  int64_t IdOf(Jsonb object) {
    constexpr int64_t kIdStep = 10'000'000'000;
    const auto offset = reinterpret_cast<uintptr_t>(object.bytes.data()) -
                        reinterpret_cast<uintptr_t>(doc_.bytes.data());
    return offset < doc_.bytes.size() ? static_cast<int64_t>(offset) : ++other_objects_ * kIdStep;
  }

  // The method keyvalue().
  void StepToPairs(Steps rest, Jsonb item, const Scope& scope) {
    if (item.kind() != JsonKind::kObject) {
      throw SqlError(SqlState::kSqlJsonObjectNotFound,
                     "jsonpath item method .keyvalue() can only be applied to an object");
    }
    const Numeric id = Numeric::FromInt64(IdOf(item));
    JsonbBuilder& pair = workspace_.builder;
    for (size_t i = 0; i < item.size() && !scope.is_done(); ++i) {
      pair.BeginObject();
      pair.AddKey("id");
      pair.AddNumber(id);
      pair.AddKey("key");
      pair.AddString(item.key(i));
      pair.AddKey("value");
      pair.Add(item.value(i));
      pair.EndObject();
      const Jsonb made = pair.Finish(arena_);
      CheckValueSize(pair_bytes_ += made.bytes.size());  // Each keyvalue() in a row triples them.
      Walk(rest, made, scope);
    }
  }

  void ApplyMethod(Text name, Steps rest, Jsonb item, const Scope& scope) {
    if (name == "keyvalue") return StepToPairs(rest, item, scope);
    if (name == "type") return Walk(rest, String(JsonKindName(item.kind())), scope);
    if (name != "size") return Walk(rest, Number(ApplyNumericMethod(name, item, arena_)), scope);
    if (ServesAsArray(item, "item method .size()", scope))
      Walk(rest, Number(Numeric::FromInt64(SizeAsArray(item))), scope);
  }

  Truth Test(const PathNode& node, const Scope& scope) {
    if (node.kind == Kind::kAnd || node.kind == Kind::kOr) {
      const bool decisive = node.kind == Kind::kOr;
      const Truth left = Test(node.args[0], scope);
      if (left == decisive) return left;
      const Truth right = Test(node.args[1], scope);
      return right == !decisive ? left : right;
    }
    if (node.kind == Kind::kIsUnknown) return !Test(node.args[0], scope).has_value();
    if (node.kind == Kind::kNot) {
      const Truth inner = Test(node.args[0], scope);
      return inner ? Truth(!*inner) : inner;
    }
    try {
      return node.kind == Kind::kExists ? FindsAny(node.args[0], scope) : TestPairs(node, scope);
    } catch (const SqlError& error) {
      if (!IsDataError(error)) throw;
      return std::nullopt;
    }
  }

  // True for some pair of operands. If others are unknown, so is the test of a strict path.
  Truth TestPairs(const PathNode& test, const Scope& scope) {
    const Items lefts = Operands(test.args[0], scope);
    Items rights = NewItems();
    if (test.kind == Kind::kComparison) {
      rights = Operands(test.args[1], scope);
    } else {
      rights.push_back(test.kind == Kind::kStartsWith ? OnlyItem(test.args[1], scope) : Jsonb());
    }
    Truth outcome = false;
    for (const Jsonb left : lefts) {
      for (const Jsonb right : rights) {
        const Truth truth = TestItems(test, left, right);
        if (truth == false) continue;
        if (truth.has_value() == path_.is_lax) return truth;
        outcome = truth;
      }
    }
    return outcome;
  }

  const ParsedJsonPath& path_;
  Jsonb doc_;
  Jsonb variables_;
  Arena& arena_;
  PathWorkspace& workspace_;
  int64_t other_objects_ = 0;
  size_t pair_bytes_ = 0;
};

using Workspace = Scratch<PathWorkspace>;

Truth Exists(Jsonb doc, JsonPath path, Jsonb variables, bool is_silent, Arena& arena,
             Workspace& workspace) {
  return PathRun(doc, path, variables, arena, workspace).Exists(is_silent);
}

Truth Match(Jsonb doc, JsonPath path, Jsonb variables, bool is_silent, Arena& arena,
            Workspace& workspace) {
  const Items items = PathRun(doc, path, variables, arena, workspace).Query(is_silent);
  if (items.size() == 1 && items[0].kind() == JsonKind::kBool) return items[0].boolean();
  if (is_silent || (items.size() == 1 && items[0].kind() == JsonKind::kNull)) return std::nullopt;
  throw SqlError(SqlState::kSingletonSqlJsonItemRequired, "single boolean result is expected");
}

// An operator is silent, and has no variables.
template <auto kFunction>
Truth AsOperator(Jsonb doc, JsonPath path, Arena& arena, Workspace& workspace) {
  static Arena constants;
  static const Jsonb no_variables = ParseJsonb("{}", constants);
  return kFunction(doc, path, no_variables, /*is_silent=*/true, arena, workspace);
}

SetOf<Jsonb> Query(Jsonb doc, JsonPath path, Jsonb variables, bool is_silent, Arena& arena,
                   Workspace& workspace, Scratch<CellListBuilder>& rows) {
  const Items items = PathRun(doc, path, variables, arena, workspace).Query(is_silent);
  for (const Jsonb item : items) rows.AddValue(item);
  return MakeArray(rows, arena);
}

Jsonb QueryArray(Jsonb doc, JsonPath path, Jsonb variables, bool is_silent, Arena& arena,
                 Workspace& workspace) {
  const Items items = PathRun(doc, path, variables, arena, workspace).Query(is_silent);
  workspace.builder.BeginArray();
  for (const Jsonb item : items) workspace.builder.Add(item);
  workspace.builder.EndArray();
  return workspace.builder.Finish(arena);
}

std::optional<Jsonb> QueryFirst(Jsonb doc, JsonPath path, Jsonb variables, bool is_silent,
                                Arena& arena, Workspace& workspace) {
  const Items items = PathRun(doc, path, variables, arena, workspace).Query(is_silent);
  if (items.empty()) return std::nullopt;
  return Jsonb{arena.Copy(items[0].bytes)};  // A literal lasts only as long as the parsed path.
}

template <auto kFunction>
void AddPathFunction(FunctionRegistry& registry, Text name) {
  registry.Add<kFunction>(name)
      .Names({"target", "path", "vars", "silent"})
      .Defaults({"{}", "false"});
}

}  // namespace

void RegisterJsonPaths(FunctionRegistry& registry) {
  AddPathFunction<Exists>(registry, "jsonb_path_exists");
  AddPathFunction<Match>(registry, "jsonb_path_match");
  AddPathFunction<Query>(registry, "jsonb_path_query");
  AddPathFunction<QueryArray>(registry, "jsonb_path_query_array");
  AddPathFunction<QueryFirst>(registry, "jsonb_path_query_first");
  registry.Add<AsOperator<Exists>>("@?");
  registry.Add<AsOperator<Match>>("@@");
}

}  // namespace freshet
