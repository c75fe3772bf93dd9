// Registers the functions that ksqlDB's dialect calls by name. They are "ksql.NAME" here, out of
// the reach of PostgreSQL's dialect. Those that only sql/ksql makes calls to are "ksql_NAME".
#pragma once

#include <string>
#include <string_view>

#include "sql/functions/kernel.h"

namespace freshet {

template <auto kFunction>
Registration AddKsql(FunctionRegistry& registry, std::string_view name) {
  return registry.Add<kFunction>(std::string("ksql.").append(name)).Internal();
}

template <auto kFunction>
Registration AddKsqlAs(FunctionRegistry& registry, std::string_view name,
                       std::initializer_list<Type> parameters, Type result) {
  return registry.AddAs<kFunction>(std::string("ksql.").append(name), parameters, result)
      .Internal();
}

}  // namespace freshet
