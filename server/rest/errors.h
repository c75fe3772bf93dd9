// Errors as ksqlDB's REST API spells them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/api/route.h"
#include "server/ksql/answer.h"

namespace freshet {

inline constexpr std::string_view kJsonContentType = "application/json";
inline constexpr std::string_view kLinesContentType = "application/vnd.ksqlapi.delimited.v1";

// With its detail and hint, and after its line and column if it has a position in `sql`.
std::string FullMessage(const SqlError& error, std::string_view sql = {});

// In a response that has begun, an error counts as a bad request.
int ErrorCodeOf(const HttpExchange& exchange);

JsonText GenericError(int code, const SqlError& error);

// `sql` is all the request's text, and `entities` are the results of the statements before.
JsonText StatementError(int code, const SqlError& error, std::string_view sql,
                        std::string_view statement, std::span<const JsonText> entities = {});

// As the rest of the response.
void WriteError(const JsonText& error, HttpExchange& exchange);

}  // namespace freshet
