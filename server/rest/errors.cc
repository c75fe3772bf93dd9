#include "server/rest/errors.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/types/utf8.h"

namespace freshet {
namespace {

constexpr int kBadRequestCode = 40000;
constexpr int kBadStatementCode = 40001;

}  // namespace

std::string FullMessage(const SqlError& error, std::string_view sql) {
  std::string message = error.message();
  if (error.position() && !sql.empty()) {
    const std::string_view before = sql.substr(0, *error.position());
    const size_t column = CountCharacters(before.substr(before.rfind('\n') + 1));
    message =
        fmt::format("line {}:{}: {}", std::ranges::count(before, '\n') + 1, column + 1, message);
  }
  if (!error.detail().empty()) message += '\n' + error.detail();
  if (!error.hint().empty()) message += '\n' + error.hint();
  return MakePrintable(message);
}

int ErrorCodeOf(const HttpExchange& exchange) {
  return exchange.has_begun ? kBadRequestCode : 100 * static_cast<int>(exchange.response.status);
}

JsonText GenericError(int code, const SqlError& error) {
  return JsonFields()
      .Add("@type", "generic_error")
      .Add("error_code", code)
      .Add("message", FullMessage(error))
      .Object();
}

JsonText StatementError(int code, const SqlError& error, std::string_view sql,
                        std::string_view statement, std::span<const JsonText> entities) {
  return JsonFields()
      .Add("@type", "statement_error")
      .Add("error_code", code == kBadRequestCode ? kBadStatementCode : code)
      .Add("message", FullMessage(error, sql))
      .Add("statementText", statement)
      .Add("entities", JsonText::Array(entities))
      .Object();
}

void WriteError(const JsonText& error, HttpExchange& exchange) {
  exchange.response.content_type = kJsonContentType;
  exchange.output.append(error.text).append("\n");
}

}  // namespace freshet
