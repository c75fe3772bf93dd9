// Replaces ksqlDB's ${variable} in SQL text, before it is parsed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sql/ast/dialect.h"

namespace freshet {

using KsqlVariables = std::map<std::string, std::string>;  // By their names in upper case.

// No value removes it. Throws 54000 for too many or too long.
void DefineVariable(std::string_view name, const std::optional<std::string>& value,
                    KsqlVariables& variables);

// Nothing if `sql` has none. Only statements in ksqlDB's dialect are changed, each by the variables
// as the DEFINE and UNDEFINE before it leave them. In quotes a value is quoted too, and a name that
// is not defined stays. Outside quotes that is an error, as is a value that would end its statement
// or leave a quote or a comment open.
std::optional<std::string> ExpandVariables(std::string_view sql, SqlDialect dialect,
                                           const KsqlVariables& variables);

}  // namespace freshet
