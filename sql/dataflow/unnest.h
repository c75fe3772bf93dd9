// Expands the arrays of a batch into rows, for views and one-shot queries alike.
#pragma once

#include <memory>

#include "sql/plan/plan.h"
#include "sql/types/batch.h"

namespace freshet {

// What the Unnest `plan` gives for `input`, in batches of bounded size. Each row keeps the weight
// of the row that it came from. `plan` outlives the stream.
std::unique_ptr<BatchStream> UnnestBatch(const Plan& plan, Batch input);

}  // namespace freshet
