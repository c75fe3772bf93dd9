// An error that is about one row of a batch, which lets COPY name its line.
#pragma once

#include <cstddef>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {

class RefusedRow : public SqlError {
 public:
  RefusedRow(SqlError error, size_t row) : SqlError(std::move(error)), row_(row) {}

  size_t row() const { return row_; }

 private:
  size_t row_;
};

}  // namespace freshet
