// Finds a CSV file's delimiter and header, and checks a header against the columns.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/files/file_options.h"
#include "server/files/listed_file.h"

namespace freshet {

// Sets the delimiter and the first line of `file`, whose text begins with `text`.
void SurveyCsv(std::string_view text, const FileOptions& options, ListedFile& file);

// Throws unless the header names every field, and none twice.
void CheckHeader(std::span<const std::string> header, const FileOptions& options,
                 const ListedFile& file);

}  // namespace freshet
