#include "server/statement/statement_result.h"

#include <utility>

namespace freshet {

StatementResult TextResult(std::string tag, std::span<const std::vector<std::string>> columns) {
  StatementResult result{.tag = std::move(tag)};
  for (const std::vector<std::string>& values : columns) {
    ColumnBuilder builder(TypeId::kText, values.size());
    for (const std::string& value : values) builder.Append(builder.arena().Copy(value));
    result.batch.columns.push_back(builder.Finish());
  }
  result.batch.weights.assign(columns.front().size(), 1);
  return result;
}

}  // namespace freshet
