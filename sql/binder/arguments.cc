#include "sql/binder/arguments.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/binder/overloads.h"
#include "sql/expr/build.h"
#include "sql/functions/registry.h"

namespace freshet {
namespace {

struct Candidate {
  const ScalarFunction* function;
  std::vector<size_t> places;  // Of each written argument, among those of the finished call.
};

// Nothing if the function cannot be called with arguments of this number and these names.
std::optional<std::vector<size_t>> PlaceArguments(const ScalarFunction& function, size_t count,
                                                  std::span<const std::string_view> names) {
  const size_t declared = function.parameters.size();
  if (function.is_variadic ? !names.empty() : count > declared) return std::nullopt;
  std::vector<size_t> places;
  while (places.size() < count - names.size()) places.push_back(places.size());
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(function.parameter_names, name);
    if (found == function.parameter_names.end()) return std::nullopt;
    const auto place = static_cast<size_t>(found - function.parameter_names.begin());
    if (std::ranges::count(places, place) > 0) return std::nullopt;
    places.push_back(place);
  }
  for (size_t required = 0; required < declared - function.defaults.size(); ++required) {
    if (std::ranges::count(places, required) == 0) return std::nullopt;
  }
  return places;
}

// The overloads that could be meant, and the parameter that each has for each written argument.
class Candidates {
 public:
  Candidates(std::string_view name, size_t count, std::span<const std::string_view> names) {
    for (const ScalarFunction& function : BuiltinFunctions().Overloads(name)) {
      if (function.is_internal) continue;
      std::optional<std::vector<size_t>> places = PlaceArguments(function, count, names);
      if (places) Add({&function, std::move(*places)});
    }
  }

  std::span<const Signature> signatures() const { return signatures_; }
  const Candidate& operator[](size_t index) const { return candidates_[index]; }

 private:
  // Of two that look alike to this call, the one that needs no repeat and no default wins.
  void Add(Candidate candidate) {
    Signature signature;
    for (const size_t place : candidate.places) {
      signature.push_back(candidate.function->ParameterAt(place));
    }
    const auto alike = std::ranges::find(signatures_, signature);
    if (alike == signatures_.end()) {
      signatures_.push_back(std::move(signature));
      candidates_.push_back(std::move(candidate));
    } else if (!candidate.function->is_variadic &&
               candidate.function->parameters.size() == signature.size()) {
      candidates_[static_cast<size_t>(alike - signatures_.begin())] = std::move(candidate);
    }
  }

  std::vector<Signature> signatures_;
  std::vector<Candidate> candidates_;
};

// One for each parameter that has a default, and placeholders for the others.
std::vector<Expr> Defaults(const ScalarFunction& function, size_t position,
                           Parameters& parameters) {
  std::vector<Expr> exprs(function.parameters.size() - function.defaults.size());
  for (const std::string& text : function.defaults) {
    Located literal{MakeConstant(Value::Text(text, TypeId::kUnknown)), position};
    exprs.push_back(Coerce(std::move(literal), function.parameters[exprs.size()], parameters));
  }
  return exprs;
}

}  // namespace

Expr ApplyFunction(std::string_view name, std::vector<Located> args,
                   std::span<const std::string_view> names, size_t position,
                   Parameters& parameters) {
  const Signature written = OpenTypesOf(args);
  const Candidates candidates(name, args.size(), names);
  const size_t chosen = ChooseFunction(name, candidates.signatures(), written, position);
  const Signature types = ConcreteSignature(candidates.signatures()[chosen], written, position);
  const auto& [function, places] = candidates[chosen];

  std::vector<Expr> exprs = Defaults(*function, position, parameters);
  exprs.resize(std::max(exprs.size(), args.size()));
  for (size_t i = 0; i < args.size(); ++i) {
    exprs[places[i]] = Coerce(std::move(args[i]), types[i], parameters);
  }
  try {
    return MakeCall(*function, std::move(exprs));
  } catch (SqlError& error) {
    throw std::move(error).At(position);
  }
}

}  // namespace freshet
