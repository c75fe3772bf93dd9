#include "server/files/file_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace freshet {
namespace {

constexpr int64_t kFileBlockBytes = int64_t{64} << 10;
constexpr size_t kRememberedBytes = 1024;

}  // namespace

FileText::FileText(const ListedFile& listed) : listed_(listed) {
  if (!listed.character_set.empty())
    transcoder_.emplace(listed.character_set, Transcoder::Direction::kToUtf8);
}

void FileText::CheckContinues(const OpenFile& file) const {
  if (file.size < position_) throw FileChanged(listed_, "has shrunk");
  const int64_t start = position_ - static_cast<int64_t>(last_bytes_.size());
  if (file.Read(start, last_bytes_.size()) != last_bytes_)
    throw FileChanged(listed_, "was replaced or rewritten");
}

std::optional<std::string> FileText::Next(const OpenFile& file) {
  if (position_ >= file.size) return std::nullopt;
  std::string bytes = file.Read(position_, std::min(kFileBlockBytes, file.size - position_));
  position_ += static_cast<int64_t>(bytes.size());
  last_bytes_.append(bytes, bytes.size() - std::min(bytes.size(), kRememberedBytes));
  last_bytes_.erase(0, last_bytes_.size() - std::min(last_bytes_.size(), kRememberedBytes));
  if (!transcoder_) return bytes;

  std::string text;
  transcoder_->Convert(bytes, text);
  if (transcoder_->failed()) throw BadFile(listed_, transcoder_->Failure().message());
  return text;
}

int64_t MeasureText(const ListedFile& listed, const OpenFile& file, const CancelToken& cancel) {
  if (listed.character_set.empty()) return file.size;
  FileText text(listed);
  int64_t size = 0;
  while (const std::optional<std::string> block = text.Next(file)) {
    cancel.ThrowIfCancelled();
    size += static_cast<int64_t>(block->size());
  }
  return size;
}

}  // namespace freshet
