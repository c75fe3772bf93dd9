// The rows of a VALUES list.
#include <algorithm>
#include <utility>

#include "sql/query/row_buffer.h"
#include "sql/query/streams.h"

namespace freshet {
namespace {

class ValuesStream final : public BatchStream {
 public:
  ValuesStream(const Values& values, const std::vector<Type>& types, const EvalContext& context)
      : rows_(values.rows), types_(types), context_(context) {}

  std::optional<Batch> Next() override {
    if (next_row_ == rows_.size()) return std::nullopt;
    const size_t most_rows = std::min(kBatchRows, rows_.size() - next_row_);
    std::vector<ColumnBuilder> builders;
    builders.reserve(types_.size());
    for (const Type type : types_) builders.emplace_back(type, most_rows);

    size_t count = 0;
    for (size_t string_bytes = 0; count < most_rows && string_bytes < kBatchBytes; ++count) {
      const std::vector<Expr>& row = rows_[next_row_++];
      string_bytes = 0;
      for (size_t column = 0; column < row.size(); ++column) {
        AppendValue(row[column], builders[column]);
        string_bytes += builders[column].arena().bytes();
      }
    }

    std::vector<Column> columns;
    columns.reserve(builders.size());
    for (ColumnBuilder& builder : builders) columns.push_back(builder.Finish());
    return BatchOf(std::move(columns), count);
  }

 private:
  void AppendValue(const Expr& expr, ColumnBuilder& out) const {
    const auto* constant = std::get_if<Constant>(&expr.node);
    if (constant == nullptr) {
      out.AppendCopies(EvaluateConstant(expr, context_).column());
    } else {
      out.AppendCopies(constant->value.column());
    }
  }

  const std::vector<std::vector<Expr>>& rows_;
  const std::vector<Type>& types_;
  const EvalContext& context_;
  size_t next_row_ = 0;
};

}  // namespace

StreamPtr OpenValues(const Values& values, const std::vector<Type>& types,
                     const QueryContext& context) {
  return std::make_unique<ValuesStream>(values, types, context.eval);
}

}  // namespace freshet
