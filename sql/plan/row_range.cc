#include "sql/plan/row_range.h"

#include <fmt/core.h>

namespace freshet {
namespace {

// Nothing for a clause that is absent or NULL.
std::optional<uint64_t> EvaluateRowCount(const std::optional<Expr>& expr, std::string_view clause,
                                         SqlState if_negative, const EvalContext& context) {
  if (!expr) return std::nullopt;
  const Value value = EvaluateConstant(*expr, context);
  if (value.is_null()) return std::nullopt;
  const auto count = value.Get<int64_t>();
  if (count < 0) throw SqlError(if_negative, fmt::format("{} must not be negative", clause));
  return static_cast<uint64_t>(count);
}

}  // namespace

RowRange EvaluateLimit(const Limit& limit, const EvalContext& context) {
  const std::optional<uint64_t> offset =
      EvaluateRowCount(limit.offset, "OFFSET", SqlState::kInvalidRowCountInOffset, context);
  const std::optional<uint64_t> count =
      EvaluateRowCount(limit.count, "LIMIT", SqlState::kInvalidRowCountInLimit, context);
  RowRange range{.first = offset.value_or(0)};
  if (count) range.end = range.first + *count;
  return range;
}

}  // namespace freshet
