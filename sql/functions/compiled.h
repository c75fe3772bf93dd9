// Keeps what was compiled from a pattern or a name, so that a kernel can ask for it in every row.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace freshet {

// What one thread keeps of each kind. Reaching either limit forgets all.
inline constexpr size_t kMaxCompiledCount = 256;
inline constexpr size_t kMaxCompiledSourceBytes = size_t{1} << 20;

// The T that is constructed from `source`. It lasts until this thread next asks for a T.
template <typename T>
const T& Compiled(std::string_view source) {
  struct Cache {
    std::map<std::string, T, std::less<>> entries;
    const std::pair<const std::string, T>* latest = nullptr;
    size_t source_bytes = 0;
  };
  thread_local Cache cache;
  if (cache.latest != nullptr && cache.latest->first == source) return cache.latest->second;

  auto found = cache.entries.find(source);
  if (found == cache.entries.end()) {
    if (cache.entries.size() >= kMaxCompiledCount || cache.source_bytes >= kMaxCompiledSourceBytes)
      cache = {};
    found = cache.entries.try_emplace(std::string(source), source).first;
    cache.source_bytes += source.size();
  }
  cache.latest = &*found;
  return found->second;
}

}  // namespace freshet
