#include "sql/dataflow/late_rows.h"

namespace freshet {

LateRows::LateRows(const JobContext&) {}
void LateRows::Add(const Batch&, std::span<const uint32_t>, const Lateness&) {}
void LateRows::Flush() {}

}  // namespace freshet
