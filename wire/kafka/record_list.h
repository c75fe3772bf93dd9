// Records that are written in place, one after another, and then sent without another copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::kafka {

struct RecordList {
  // Part of `bytes`.
  struct Extent {
    size_t start = 0;
    size_t size = 0;
  };
  struct Entry {
    size_t size() const { return (key ? key->size : 0) + (value ? value->size : 0); }

    std::optional<Extent> key;
    std::optional<Extent> value;  // Nothing for a tombstone.
  };
  struct Header {
    Extent name;
    std::optional<Extent> value;
  };
  struct Details {
    int64_t timestamp_millis = 0;  // 0 for the time of sending.
    size_t first_header = 0;
    size_t header_count = 0;
  };

  std::string_view at(Extent extent) const { return {bytes.data() + extent.start, extent.size}; }

  std::string bytes;
  std::vector<Entry> entries;
  std::vector<Details> details;  // One for each entry, or none.
  std::vector<Header> headers;
};

}  // namespace freshet::kafka
