#include "wire/ksql/whole_rows.h"

#include <utility>

#include "wire/formats/json_nested.h"

namespace freshet {

WholeRows::WholeRows(std::span<const MessageField> fields, std::span<const uint32_t> wanted)
    : wanted_(wanted.begin(), wanted.end()) {
  columns_.reserve(fields.size());
  for (const MessageField& field : fields)
    columns_.push_back({field.name, ColumnBuilder(field.type)});
  for (const uint32_t field : wanted) {
    columns_[field].is_wanted = true;
    row_bytes_ += ValueWidth(fields[field].type.id);
  }
}

void WholeRows::Empty(ColumnBuilder& builder) { EmptyPartBuilder(builder); }

const DecodeFault* WholeRows::Break(std::string cause) {
  for (const uint32_t field : wanted_) columns_[field].builder.Truncate(rows_);
  fault_ = {.message = std::move(cause)};
  return &fault_;
}

const DecodeFault* WholeRows::BreakAt(size_t field, std::string_view value,
                                      std::string_view cause) {
  DecodeFault misfit;
  misfit.AddMisfit(0, columns_[field].name, value, columns_[field].builder.type(), cause);
  return Break(std::move(misfit.message));
}

size_t WholeRows::bytes() const {
  size_t total = rows_ * row_bytes_;
  for (const uint32_t field : wanted_) total += columns_[field].builder.arena().bytes();
  return total;
}

Batch WholeRows::Finish() {
  const size_t rows = std::exchange(rows_, 0);
  Batch batch;
  batch.weights.assign(rows, 1);
  batch.columns.reserve(wanted_.size());
  for (const uint32_t field : wanted_) {
    ColumnBuilder& builder = columns_[field].builder;
    batch.columns.push_back(builder.Finish());
    builder = ColumnBuilder(builder.type(), rows);  // The next batch is likely to be as long.
  }
  return batch;
}

}  // namespace freshet
