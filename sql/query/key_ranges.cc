#include "sql/query/key_ranges.h"

#include <algorithm>
#include <utility>

#include "sql/functions/casts.h"
#include "sql/types/array.h"
#include "sql/types/encoding.h"

namespace freshet {
namespace {

// One column of a key.
class KeyPart {
 public:
  KeyPart(const Layout& layout, size_t place) : type_(layout.types[layout.key[place]].id) {
    if (!layout.key_orders.empty()) order_ = layout.key_orders[place];
  }

  bool descending() const { return order_.descending; }

  // The bytes of the one value that the column could hold and that equals this, if there is one.
  std::optional<std::string> Encode(const Value& value) const {
    if (value.is_null()) return std::nullopt;
    if (value.type().id == type_) return BytesOf(value.column());

    // The narrowing cast may round, as from 1.5 to an integer, so the way back must give it again.
    RowErrors errors;
    const Column narrowed = CastColumn(value.column(), type_, /*is_explicit=*/false, &errors);
    const Column widened = CastColumn(narrowed, value.type().id, /*is_explicit=*/false, &errors);
    if (!errors.empty() || BytesOf(widened) != BytesOf(value.column())) return std::nullopt;
    return BytesOf(narrowed);
  }

 private:
  std::string BytesOf(const Column& value) const {
    return std::string(EncodeKeys({&value, 1}, 1, {&order_, 1})[0]);
  }

  TypeId type_;
  SortOrder order_;
};

Value ValueOf(const Expr& expr, const EvalContext& context) {
  if (const auto* constant = std::get_if<Constant>(&expr.node)) return constant->value;
  const auto* parameter = std::get_if<Parameter>(&expr.node);
  if (parameter != nullptr && parameter->index < context.parameters.size())
    return context.parameters[parameter->index];
  return EvaluateConstant(expr, context);
}

// A bound that the column could not hold is left out, which only widens the range.
std::vector<KeyRange> RangeBetweenBounds(const Scan& scan, const std::string& prefix,
                                         const EvalContext& context) {
  const KeyPart part(SearchedLayout(scan), scan.key_prefix.size());
  KeyRange range{prefix, prefix};
  const auto add_bound = [&](const std::optional<Expr>& bound, std::string& end) {
    if (!bound) return true;
    const Value value = ValueOf(*bound, context);
    end += part.Encode(value).value_or("");
    return !value.is_null();
  };
  if (!add_bound(scan.search.least, range.first) || !add_bound(scan.search.greatest, range.last))
    return {};
  if (part.descending()) std::swap(range.first, range.last);
  return {std::move(range)};
}

}  // namespace

std::optional<std::string> EncodeKeyPrefix(const Scan& scan, const EvalContext& context) {
  std::string prefix;
  for (size_t i = 0; i < scan.key_prefix.size(); ++i) {
    const std::optional<std::string> part =
        KeyPart(SearchedLayout(scan), i).Encode(ValueOf(scan.key_prefix[i], context));
    if (!part) return std::nullopt;
    prefix += *part;
  }
  return prefix;
}

std::vector<KeyRange> KeyRangesOf(const Scan& scan, const EvalContext& context) {
  if (!scan.search.choices.empty()) {
    std::vector<Column> choices;
    const Layout& layout = SearchedLayout(scan);
    const bool holds_arrays = layout.types[layout.key[scan.key_prefix.size()]].id == TypeId::kArray;
    for (const Expr& choice : scan.search.choices) {
      const Value value = ValueOf(choice, context);
      const bool is_list = value.type().id == TypeId::kArray && !holds_arrays;  // From = ANY.
      choices.push_back(is_list ? ElementsOf(value.Get<Array>(), ElementType(value.type()))
                                : value.column());
    }
    return KeyRangesOf(scan, choices, context);
  }
  const std::optional<std::string> prefix = EncodeKeyPrefix(scan, context);
  if (!prefix) return {};
  if (scan.search.least || scan.search.greatest) return RangeBetweenBounds(scan, *prefix, context);
  return {{*prefix, *prefix}};
}

std::vector<KeyRange> KeyRangesOf(const Scan& scan, std::span<const Column> choices,
                                  const EvalContext& context) {
  const std::optional<std::string> prefix = EncodeKeyPrefix(scan, context);
  if (!prefix) return {};
  const KeyPart part(SearchedLayout(scan), scan.key_prefix.size());
  std::vector<std::string> keys;
  for (const Column& values : choices) {
    for (size_t row = 0; row < values.size(); ++row) {
      if (const std::optional<std::string> bytes = part.Encode(Value::At(values, row)))
        keys.push_back(*prefix + *bytes);
    }
  }
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());

  std::vector<KeyRange> ranges;
  ranges.reserve(keys.size());
  for (const std::string& key : keys) ranges.push_back({key, key});
  return ranges;
}

}  // namespace freshet
