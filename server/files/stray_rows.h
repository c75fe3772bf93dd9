// Refuses a CSV file with a row that a spreadsheet's author meant for the eye: units or more titles
// below the header, or totals at the end. Read as data, it would change types and double sums.
#pragma once

#include "server/files/file_options.h"
#include "server/files/file_survey.h"

namespace freshet {

void CheckHasNoStrayRows(const FileSample& sample, const FileOptions& options);

}  // namespace freshet
