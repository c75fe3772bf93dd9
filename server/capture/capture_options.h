// The options that every captured database takes, beside its own.
#pragma once

#include <string>
#include <vector>

#include "server/connectors/options.h"

namespace freshet {

// Throws for an option that is neither shared nor among `own`, or that asks for what is not done.
void CheckCaptureOptions(const Options& options, std::vector<std::string> own);

}  // namespace freshet
