// Small files that must outlast a power cut.
#pragma once

#include <filesystem>
#include <string_view>

namespace freshet {

// Added to the name of a file until it is whole.
inline constexpr std::string_view kDraftExtension = ".new";

// A crash leaves the file whole or as it was. Only its owner may read it. If this returns false,
// errno says why.
bool WriteFileDurably(const std::filesystem::path& path, std::string_view bytes);

bool SyncDirectory(const std::filesystem::path& path);

}  // namespace freshet
