// Refuses a file whose sample shows that it would be misread, or that hardly a row of it would be
// read. Single bad records pass.
#pragma once

#include "server/files/file_options.h"
#include "server/files/file_survey.h"

namespace freshet {

void CheckSample(const FileSample& sample, const FileOptions& options);

// Before columns are named after it: throws if the header seems to be a row like the others.
void CheckHeaderIsNoRow(const FileSample& sample, const FileOptions& options);

}  // namespace freshet
