// Parquet's mix of runs and bit-packing, for levels and for indexes into a dictionary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::parquet {

// `width` is the bits of each value, up to 32.
void AppendHybrid(std::span<const uint8_t> values, int width, std::string& out);
void AppendHybrid(std::span<const uint32_t> values, int width, std::string& out);

// With no header, and padded to a multiple of eight values.
void AppendBitPacked(std::span<const uint8_t> values, int width, std::string& out);

// Throws if `in` holds fewer than `count`.
std::vector<uint32_t> ReadHybrid(std::string_view in, int width, size_t count);

}  // namespace freshet::parquet
