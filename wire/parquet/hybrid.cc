#include "wire/parquet/hybrid.h"

#include <algorithm>
#include <cstring>

#include "storage/runtime/varint.h"
#include "wire/parquet/thrift.h"

namespace freshet::parquet {
namespace {

constexpr size_t kGroup = 8;  // Values are packed in groups of so many.

size_t GroupsOf(size_t values) { return (values + kGroup - 1) / kGroup; }

template <typename T>
void Pack(std::span<const T> values, int width, std::string& out) {
  const size_t start = out.size();
  out.resize(start + GroupsOf(values.size()) * width);
  char* next = out.data() + start;
  uint64_t pending = 0;
  int bits = 0;
  for (const T value : values) {
    pending |= uint64_t{value} << bits;
    for (bits += width; bits >= 8; bits -= 8, pending >>= 8) *next++ = static_cast<char>(pending);
  }
  if (bits > 0) *next = static_cast<char>(pending);
}

template <typename T>
void EncodeHybrid(std::span<const T> values, int width, std::string& out) {
  size_t written = 0;
  const auto pack_up_to = [&](size_t end) {
    if (end == written) return;
    AppendVarint(GroupsOf(end - written) << 1 | 1, out);
    Pack(values.subspan(written, end - written), width, out);
  };
  // Only the last packed group may be short, so a run begins where a group would.
  for (size_t start = 0; start < values.size();) {
    size_t end = start + 1;
    while (end < values.size() && values[end] == values[start]) ++end;
    if (end - start < kGroup) {
      start += kGroup;
      continue;
    }
    pack_up_to(start);
    AppendVarint((end - start) << 1, out);
    const uint32_t value = values[start];
    out.append(reinterpret_cast<const char*>(&value), (width + 7) / 8);
    written = start = end;
  }
  pack_up_to(values.size());
}

void Unpack(std::string_view& in, int width, size_t count, std::vector<uint32_t>& values) {
  const char* next = TakeBytes(in, (count * width + 7) / 8).data();
  uint64_t pending = 0;
  for (int bits = 0; count > 0; --count, bits -= width, pending >>= width) {
    for (; bits < width; bits += 8) pending |= uint64_t{static_cast<uint8_t>(*next++)} << bits;
    values.push_back(static_cast<uint32_t>(pending & ((uint64_t{1} << width) - 1)));
  }
}

}  // namespace

void AppendHybrid(std::span<const uint8_t> values, int width, std::string& out) {
  EncodeHybrid(values, width, out);
}

void AppendHybrid(std::span<const uint32_t> values, int width, std::string& out) {
  EncodeHybrid(values, width, out);
}

void AppendBitPacked(std::span<const uint8_t> values, int width, std::string& out) {
  Pack(values, width, out);
}

std::vector<uint32_t> ReadHybrid(std::string_view in, int width, size_t count) {
  if (width > 32) throw Damaged("its indexes are too wide");
  std::vector<uint32_t> values;
  while (values.size() < count) {
    const uint64_t header = TakeVarint(in);
    const size_t wanted = count - values.size();
    const size_t length = std::min<uint64_t>(header >> 1, wanted);
    if ((header & 1) != 0) {
      Unpack(in, width, std::min(length * kGroup, wanted), values);
      continue;
    }
    const std::string_view bytes = TakeBytes(in, (width + 7) / 8);
    uint32_t value = 0;
    std::memcpy(&value, bytes.data(), bytes.size());
    values.insert(values.end(), length, value);
  }
  return values;
}

}  // namespace freshet::parquet
