#include "sql/query/keyed_rows.h"

#include <utility>

#include "sql/functions/casts.h"
#include "sql/types/encoding.h"
#include "storage/store/bag.h"

namespace freshet {
namespace {

std::string EncodeValue(const Column& value) { return std::string(EncodeKeys({&value, 1}, 1)[0]); }

// The key of the one value of type `stored` that equals `value`, if there is one.
std::optional<std::string> EncodeAs(const Column& value, TypeId stored) {
  if (value.IsNull(0)) return std::nullopt;
  if (value.type().id == stored) return EncodeValue(value);

  // The narrowing cast may round, as from 1.5 to an integer, so the way back must give it again.
  RowErrors errors;
  const Column narrowed = CastColumn(value, stored, /*is_explicit=*/false, &errors);
  const Column widened = CastColumn(narrowed, value.type().id, /*is_explicit=*/false, &errors);
  if (!errors.empty() || EncodeValue(widened) != EncodeValue(value)) return std::nullopt;
  return EncodeValue(narrowed);
}

Value ValueOf(const Expr& expr, const EvalContext& context) {
  if (const auto* constant = std::get_if<Constant>(&expr.node)) return constant->value;
  const auto* parameter = std::get_if<Parameter>(&expr.node);
  if (parameter != nullptr && parameter->index < context.parameters.size())
    return context.parameters[parameter->index];
  return EvaluateConstant(expr, context);
}

}  // namespace

bool HasWholeKey(const Scan& scan) {
  return scan.layout.arrangement == Arrangement::kKeyed &&
         scan.key_prefix.size() == scan.layout.key.size();
}

std::optional<std::string> EncodeKeyPrefix(const Scan& scan, const EvalContext& context) {
  std::string prefix;
  for (size_t i = 0; i < scan.key_prefix.size(); ++i) {
    const Value value = ValueOf(scan.key_prefix[i], context);
    const TypeId stored = scan.layout.types[scan.layout.key[i]].id;
    const std::optional<std::string> part = EncodeAs(value.column(), stored);
    if (!part) return std::nullopt;
    prefix += *part;
  }
  return prefix;
}

void BagDecoder::Add(std::string_view bag) {
  std::optional<std::string_view> previous;
  storage::ForEachInBag(bag, [&](std::string_view row, int64_t weight) {
    if (weight <= 0) return;
    // Copies of a row that came one at a time are entries of their own, and may be millions.
    if (previous == row) {
      weights_.back() += weight;
      return;
    }
    previous = row;
    bytes_.append(row);
    row_ends_.push_back(bytes_.size());
    weights_.push_back(weight);
  });
}

Batch BagDecoder::Finish(const Scan& scan) {
  std::vector<std::string_view> rows;
  rows.reserve(row_ends_.size());
  size_t start = 0;
  for (const size_t end : row_ends_) {
    rows.emplace_back(bytes_.data() + start, end - start);
    start = end;
  }
  Batch batch{.columns = DecodeRows(rows, scan.layout.types, scan.columns),
              .weights = std::exchange(weights_, {})};
  bytes_.clear();
  row_ends_.clear();
  return batch;
}

}  // namespace freshet
