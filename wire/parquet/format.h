// The numbers of Parquet's enums, as parquet.thrift gives them.
#pragma once

#include <cstdint>
#include <string_view>

namespace freshet::parquet {

inline constexpr std::string_view kMagic = "PAR1";

enum class Physical : int32_t {
  kBoolean = 0,
  kInt32 = 1,
  kInt64 = 2,
  kFloat = 4,
  kDouble = 5,
  kByteArray = 6,
  kFixedBytes = 7,  // We write only those of 16 bytes.
};

enum class Repetition : int32_t { kRequired = 0, kOptional = 1, kRepeated = 2 };
enum class Encoding : int32_t { kPlain = 0, kPlainDictionary = 2, kRle = 3, kRleDictionary = 8 };
enum class Codec : int32_t { kNone = 0, kSnappy = 1, kZstd = 6 };
enum class PageType : int32_t { kData = 0, kDictionary = 2, kDataV2 = 3 };

}  // namespace freshet::parquet
