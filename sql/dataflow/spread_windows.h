// Runs a SpreadWindows, for views and one-shot queries alike. It keeps no state.
#pragma once

#include <memory>

#include "sql/plan/plan.h"
#include "sql/types/batch.h"

namespace freshet {

// Gives the rows of one batch in batches of bounded size. `plan` outlives the stream.
std::unique_ptr<BatchStream> SpreadBatch(const Plan& plan, Batch input);

}  // namespace freshet
