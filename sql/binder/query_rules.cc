#include "sql/binder/query_rules.h"

#include "sql/binder/dialect.h"

namespace freshet {

const QueryRules& RulesOf(const BindContext& context) {
  static constexpr QueryRules kPostgresRules;
  return context.dialect != nullptr ? context.dialect->query_rules() : kPostgresRules;
}

}  // namespace freshet
