#include "sql/binder/overloads.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "sql/binder/polymorphism.h"
#include "sql/functions/registry.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

// Narrows the candidates step by step, in the order of "Type Conversion" in PostgreSQL's manual.
class Contest {
 public:
  Contest(std::span<const Signature> candidates, const Signature& args)
      : candidates_(candidates), args_(args) {
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (Accepts(candidates[i], args)) left_.push_back(i);
    }
  }

  std::vector<size_t> Run() && {
    KeepMost([](Type arg, Type parameter) { return arg == parameter; });
    KeepMost([](Type arg, Type parameter) {
      const bool same_category = CategoryOf(arg) == CategoryOf(parameter);
      return arg == parameter || (same_category && IsPreferred(parameter));
    });
    if (left_.size() > 1) GuessCategoriesOfUnknowns();
    if (left_.size() > 1) AssumeUnknownsAreLikeTheRest();
    return std::move(left_);
  }

 private:
  // What an unknown argument is taken to be.
  struct Guess {
    TypeCategory category;
    bool preferred;
  };

  static bool Accepts(const Signature& candidate, const Signature& args) {
    return Instantiate(candidate, args).has_value();
  }

  // Keeps those with the most places that satisfy `counts`.
  void KeepMost(bool (*counts)(Type arg, Type parameter)) {
    std::vector<size_t> best;
    size_t best_score = 0;
    for (const size_t index : left_) {
      size_t score = 0;
      for (size_t place = 0; place < args_.size(); ++place) {
        if (counts(args_[place], candidates_[index][place])) ++score;
      }
      if (score > best_score) best.clear();
      best_score = std::max(best_score, score);
      if (score == best_score) best.push_back(index);
    }
    left_ = std::move(best);
  }

  // A string if any candidate takes one there, or else the category that they all take.
  std::optional<Guess> GuessAt(size_t place) const {
    const auto category_of = [&](size_t index) { return CategoryOf(candidates_[index][place]); };
    TypeCategory category = TypeCategory::kString;
    if (std::ranges::count(left_, category, category_of) == 0) {
      category = category_of(left_.front());
      if (std::ranges::count(left_, category, category_of) < std::ssize(left_)) return std::nullopt;
    }
    const bool preferred = std::ranges::any_of(left_, [&](size_t index) {
      return category_of(index) == category && IsPreferred(candidates_[index][place]);
    });
    return Guess{category, preferred};
  }

  void GuessCategoriesOfUnknowns() {
    std::vector<size_t> kept = left_;
    for (size_t place = 0; place < args_.size(); ++place) {
      if (args_[place] != TypeId::kUnknown) continue;
      const std::optional<Guess> guess = GuessAt(place);
      if (!guess) return;
      std::erase_if(kept, [&, guess = *guess](size_t index) {
        const Type parameter = candidates_[index][place];
        return CategoryOf(parameter) != guess.category || guess.preferred != IsPreferred(parameter);
      });
    }
    if (!kept.empty()) left_ = std::move(kept);
  }

  void AssumeUnknownsAreLikeTheRest() {
    Type known = TypeId::kUnknown;
    for (const Type arg : args_) {
      if (arg == TypeId::kUnknown) continue;
      if (known != TypeId::kUnknown && known != arg) return;
      known = arg;
    }
    if (known == TypeId::kUnknown) return;
    const Signature assumed(args_.size(), known);
    std::vector<size_t> kept = left_;
    std::erase_if(kept, [&](size_t index) { return !Accepts(candidates_[index], assumed); });
    if (kept.size() == 1) left_ = std::move(kept);
  }

  std::span<const Signature> candidates_;
  const Signature& args_;
  std::vector<size_t> left_;
};

std::string DescribeCall(std::string_view name, const Signature& args) {
  std::string types;
  for (const Type arg : args) types += (types.empty() ? "" : ", ") + TypeName(arg);
  return fmt::format("{}({})", name, types);
}

std::string DescribeOperator(std::string_view symbol, const Signature& args) {
  if (args.size() == 1) return fmt::format("{} {}", symbol, TypeName(args[0]));
  return fmt::format("{} {} {}", TypeName(args[0]), symbol, TypeName(args[1]));
}

SqlError NoSuchOperator(std::string_view symbol, const Signature& args, size_t position) {
  return SqlError(SqlState::kUndefinedFunction,
                  fmt::format("operator does not exist: {}", DescribeOperator(symbol, args)))
      .WithHint(args.size() == 1 ? "No operator matches the given name and argument type. You "
                                   "might need to add an explicit type cast."
                                 : "No operator matches the given name and argument types. You "
                                   "might need to add explicit type casts.")
      .At(position);
}

// Narrowest first. PostgreSQL's operators take any two types of one family.
constexpr TypeId kIntegerFamily[] = {TypeId::kInt16, TypeId::kInt32, TypeId::kInt64};
constexpr TypeId kFloatFamily[] = {TypeId::kFloat32, TypeId::kFloat64};
constexpr TypeId kTimeFamily[] = {TypeId::kDate, TypeId::kTimestamp, TypeId::kTimestampTz};
constexpr std::span<const TypeId> kFamilies[] = {kIntegerFamily, kFloatFamily, kTimeFamily};

std::span<const TypeId> NarrowerInFamily(TypeId type) {
  for (const std::span<const TypeId> family : kFamilies) {
    const auto found = std::ranges::find(family, type);
    if (found != family.end()) return {family.begin(), found};
  }
  return {};
}

bool MixesTypes(std::string_view symbol, TypeId type) {
  const bool calculates = symbol == "+" || symbol == "-" || symbol == "*" || symbol == "/";
  return IsComparison(symbol) || (calculates && CategoryOf(type) == TypeCategory::kNumber);
}

struct OperatorCandidates {
  void Add(Signature signature, const ScalarFunction& function) {
    signatures.push_back(std::move(signature));
    functions.push_back(&function);
  }

  std::vector<Signature> signatures;
  std::vector<const ScalarFunction*> functions;
};

// The registry has no operators of mixed types, but they sway the choice: real + integer is
// double precision because real + double precision exists. So the wider operator stands in.
OperatorCandidates CandidatesFor(std::string_view symbol) {
  OperatorCandidates candidates;
  for (const ScalarFunction& function : BuiltinFunctions().Overloads(symbol)) {
    const Signature& own = function.parameters;
    candidates.Add(own, function);
    if (own.size() != 2 || own[0] != own[1] || !MixesTypes(symbol, own[0].id)) continue;
    for (const TypeId narrower : NarrowerInFamily(own[0].id)) {
      candidates.Add({narrower, own[0]}, function);
      candidates.Add({own[0], narrower}, function);
    }
  }
  return candidates;
}

// An unknown operand is first tried as the other operand's type.
const ScalarFunction* FindExactOperator(std::string_view symbol, Signature args) {
  if (args.front() == TypeId::kUnknown) args.front() = args.back();
  if (args.back() == TypeId::kUnknown) args.back() = args.front();
  for (const ScalarFunction& function : BuiltinFunctions().Overloads(symbol)) {
    if (function.parameters == args) return &function;
  }
  return nullptr;
}

bool ComparesMembers(std::string_view symbol) {
  return IsComparison(symbol) || symbol == "@>" || symbol == "<@" || symbol == "&&";
}

}  // namespace

Signature TypesOf(std::span<const Located> args) {
  Signature types;
  types.reserve(args.size());
  for (const Located& arg : args) types.push_back(arg.type());
  return types;
}

Signature OpenTypesOf(std::span<const Located> args) {
  Signature types;
  types.reserve(args.size());
  for (const Located& arg : args) types.push_back(OpenTypeOf(arg.expr));
  return types;
}

std::vector<size_t> BestCandidates(std::span<const Signature> candidates, const Signature& args) {
  return Contest(candidates, args).Run();
}

size_t ChooseFunction(std::string_view name, std::span<const Signature> candidates,
                      const Signature& args, size_t position) {
  const std::vector<size_t> best = BestCandidates(candidates, args);
  if (best.empty()) throw NoSuchFunction(name, args, position);
  if (best.size() > 1) {
    throw SqlError(SqlState::kAmbiguousFunction,
                   fmt::format("function {} is not unique", DescribeCall(name, args)))
        .WithHint(
            "Could not choose a best candidate function. You might need to add explicit type "
            "casts.")
        .At(position);
  }
  return best.front();
}

Signature ConcreteSignature(const Signature& candidate, const Signature& args, size_t position) {
  std::optional<Signature> types = Instantiate(candidate, args);
  FRESHET_CHECK(types.has_value(), "the chosen overload does not take its arguments");
  if (std::ranges::count(*types, Type(TypeId::kUnknown)) > 0) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   "could not determine polymorphic type because input has type unknown")
        .At(position);
  }
  return std::move(*types);
}

ResolvedOperator ResolveOperator(std::string_view symbol, const Signature& args, size_t position) {
  if (const ScalarFunction* exact = FindExactOperator(symbol, args)) {
    return {*exact, exact->parameters};
  }
  const OperatorCandidates candidates = CandidatesFor(symbol);
  const std::vector<size_t> best = BestCandidates(candidates.signatures, args);
  if (best.empty()) throw NoSuchOperator(symbol, args, position);
  if (best.size() > 1) {
    throw SqlError(SqlState::kAmbiguousFunction,
                   fmt::format("operator is not unique: {}", DescribeOperator(symbol, args)))
        .WithHint(
            "Could not choose a best candidate operator. You might need to add explicit type "
            "casts.")
        .At(position);
  }
  const ScalarFunction& function = *candidates.functions[best.front()];
  Signature parameters = ConcreteSignature(function.parameters, args, position);
  if (ComparesMembers(symbol)) RequireEquality(parameters.front(), position);
  return {function, std::move(parameters)};
}

bool IsComparison(std::string_view symbol) {
  return symbol == "=" || symbol == "<>" || symbol == "<" || symbol == "<=" || symbol == ">" ||
         symbol == ">=";
}

bool HaveMixedOperators(TypeId left, TypeId right) {
  return std::ranges::count(NarrowerInFamily(left), right) > 0 ||
         std::ranges::count(NarrowerInFamily(right), left) > 0;
}

SqlError NoSuchFunction(std::string_view name, const Signature& args, size_t position) {
  return SqlError(SqlState::kUndefinedFunction,
                  fmt::format("function {} does not exist", DescribeCall(name, args)))
      .WithHint(
          "No function matches the given name and argument types. You might need to add explicit "
          "type casts.")
      .At(position);
}

std::vector<Expr> CoerceToSignature(std::vector<Located> args, const Signature& signature,
                                    Parameters& parameters) {
  std::vector<Expr> exprs;
  exprs.reserve(args.size());
  for (size_t i = 0; i < args.size(); ++i) {
    exprs.push_back(Coerce(std::move(args[i]), signature[i], parameters));
  }
  return exprs;
}

}  // namespace freshet
