// The pages of one leaf in one row group.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/arena.h"
#include "wire/parquet/format.h"
#include "wire/parquet/statistics.h"
#include "wire/parquet/thrift.h"

struct ZSTD_CCtx_s;

namespace freshet::parquet {

// Where a value stands in its row, as in the Dremel paper.
struct Levels {
  uint8_t repetition = 0;  // The depth of the list that it continues; 0 begins a row.
  uint8_t definition = 0;  // How many of the optional and repeated fields on its path are there.
};

// What the leaves of a file share while they make a page.
class PageWorkshop {
 public:
  PageWorkshop();

  // The result lasts until the next call.
  std::string_view Compress(std::string_view bytes);

  std::string page;
  std::vector<uint32_t> indexes;

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> zstd_;
  std::string compressed_;
};

// Values gather in the plain encoding. A full page is turned into indexes into a dictionary, until
// one comes that this does not suit; it and the rest of the chunk stay plain.
class ChunkWriter {
 public:
  ChunkWriter(std::vector<std::string> path, Physical physical, Levels greatest);

  void AddNull(Levels levels) {
    AddLevels(levels);
    statistics_.AddNull();
  }

  // It fits the physical type, which may also be kBoolean or kFixedBytes.
  void AddInteger(Levels levels, Int128 value) {
    AddLevels(levels);
    statistics_.AddInteger(value);
    AppendInteger(value, plain_);
  }

  void AddFloat(Levels levels, double value) {
    AddLevels(levels);
    statistics_.AddFloat(value);
    AppendFloat(value, plain_);
  }

  void AddBytes(Levels levels, std::string_view value) {
    AddLevels(levels);
    statistics_.AddBytes(value);
    AppendRaw(static_cast<uint32_t>(value.size()), plain_);
    plain_ += value;
  }

  // Between rows only.
  void EndPageIfFull(PageWorkshop& workshop);

  // Appends the chunk to `file`, begins another, and returns the footer's ColumnChunk.
  ThriftStruct EndChunk(PageWorkshop& workshop, std::string& file, int64_t& uncompressed_bytes);

  size_t memory_bytes() const;
  const Statistics& ended_statistics() const { return ended_statistics_; }

 private:
  struct Dictionary {
    absl::flat_hash_map<std::string_view, uint32_t> indexes;
    std::vector<std::string_view> entries;  // In the plain encoding.
    size_t bytes = 0;
    bool is_closed = false;
    Arena arena;
  };

  template <typename T>
  static void AppendRaw(T value, std::string& out) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void AppendInteger(Int128 value, std::string& out) const {
    if (physical_ == Physical::kInt64) return AppendRaw(static_cast<int64_t>(value), out);
    if (physical_ == Physical::kInt32) return AppendRaw(static_cast<int32_t>(value), out);
    if (physical_ == Physical::kBoolean) return AppendRaw(static_cast<uint8_t>(value), out);
    AppendRaw(__builtin_bswap64(static_cast<uint64_t>(value >> 64)), out);
    AppendRaw(__builtin_bswap64(static_cast<uint64_t>(value)), out);
  }

  void AppendFloat(double value, std::string& out) const {
    if (physical_ == Physical::kDouble) return AppendRaw(value, out);
    AppendRaw(static_cast<float>(value), out);
  }

  void AddLevels(Levels levels) {
    if (greatest_.repetition > 0) repetitions_.push_back(levels.repetition);
    definitions_.push_back(levels.definition);
  }

  size_t PlainSize(const char* value) const;
  bool FindIndexes(std::vector<uint32_t>& indexes);
  Encoding AppendValues(PageWorkshop& workshop);
  void EndPage(PageWorkshop& workshop);
  void AppendPage(PageType type, const ThriftStruct& details, PageWorkshop& workshop,
                  std::string& out);
  ThriftStruct DescribeStatistics() const;

  std::vector<std::string> path_;
  Physical physical_;
  Levels greatest_;

  // Of the open page. A boolean takes a byte here.
  std::vector<uint8_t> repetitions_;
  std::vector<uint8_t> definitions_;
  std::string plain_;

  // Of the open chunk.
  std::string pages_;
  Dictionary dictionary_;
  Statistics statistics_;
  int64_t uncompressed_bytes_ = 0;

  Statistics ended_statistics_;
};

}  // namespace freshet::parquet
