// Reads a few sparse columns of integers and strings from anyone's Parquet file, without fetching
// the rest. It takes plain and dictionary pages of both versions, with snappy, zstd or neither.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/parquet/thrift.h"

namespace freshet::parquet {

// Gives that many bytes of a file, or fewer at its end. A negative offset counts from the end.
using RangeSource = std::function<std::string(int64_t offset, size_t bytes)>;

struct LeafValue {
  int64_t place = 0;  // Among the leaf's values and NULLs. It is the row, outside lists and maps.
  int64_t number = 0;
  std::string text;
};

using LeafValues = std::vector<LeafValue>;  // Without the NULLs.

// Throws SqlError for what is damaged, too large or not supported.
class LeafReader {
 public:
  explicit LeafReader(RangeSource source);
  LeafReader(const LeafReader&) = delete;
  LeafReader& operator=(const LeafReader&) = delete;

  // The leaf at a dotted `path`, or the one of that `index` below it: a map's keys are 0 and its
  // values 1. Empty if there is none.
  LeafValues Read(std::string_view path, size_t index = 0) const;

 private:
  struct Leaf {
    std::string path;  // With a dot after each name.
    uint32_t repetition = 0;
    uint32_t definition = 0;
  };

  std::string Fetch(int64_t offset, int64_t bytes) const;
  void FindLeaves(const Leaf& parent, int64_t children, size_t& next, int depth);

  RangeSource source_;
  std::string footer_bytes_;
  ThriftValue footer_;
  std::vector<Leaf> leaves_;
};

}  // namespace freshet::parquet
