#include "sql/parser/errors.h"

#include <fmt/core.h>

#include "sql/types/utf8.h"

namespace freshet {
namespace {

constexpr size_t kMaxQuotedBytes = 200;

}  // namespace

SqlError NotSupported(std::string_view feature, size_t position) {
  return SqlError(SqlState::kFeatureNotSupported, fmt::format("{} is not supported", feature))
      .At(position);
}

SqlError SyntaxErrorNear(std::string_view problem, std::string_view text, size_t position) {
  const std::string message = text.empty() ? fmt::format("{} at end of input", problem)
                                           : fmt::format("{} at or near \"{}\"", problem,
                                                         TruncateToBytes(text, kMaxQuotedBytes));
  return SqlError(SqlState::kSyntaxError, message).At(position);
}

SqlError TooComplex(size_t limit, std::string_view unit) {
  return SqlError(SqlState::kStatementTooComplex, "statement is too complex")
      .WithDetail(fmt::format("It may have at most {} {}.", limit, unit));
}

}  // namespace freshet
