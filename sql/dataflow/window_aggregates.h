// The window calls that read a frame: aggregates, first_value, last_value and nth_value.
#pragma once

#include <cstddef>

#include "sql/dataflow/window_functions.h"

namespace freshet {

// Call `index` of the window, as in ComputeWindow.
Column ComputeOverFrames(const Window& window, size_t index, const WindowInput& input,
                         RowErrors& errors);

}  // namespace freshet
