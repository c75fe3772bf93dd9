#include "sql/dataflow/join_probe.h"

namespace freshet {

void Matches::Emit() {
  if (rows_.empty()) return;
  cancel_.ThrowIfCancelled();
  Batch output{DecodeRows(matched_, matched_types_), std::exchange(weights_, {})};
  auto place = arrival_.port == 0 ? output.columns.begin() : output.columns.end();
  for (const Column& column : arrival_.changes.columns)
    place = output.columns.insert(place, column.Take(rows_)) + 1;
  rows_.clear();
  matched_.clear();
  bytes_ = 0;
  outlet_.Emit(output);
}

}  // namespace freshet
