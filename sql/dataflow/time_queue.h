// Weighted items that wait, durably, for their times. Used by one thread at a time.
//
// Stored form: (time, order) -> a bag of items. What is released in the step that added it is never
// stored, and the rest goes as one range of keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dataflow/state_writer.h"
#include "sql/types/arena.h"

namespace freshet {

class TimeQueue {
 public:
  TimeQueue(const JobContext& context, storage::KeyspaceId keyspace);

  // Items of one time are released by `order`. Equal items cancel only if that is equal too.
  void Add(int64_t time, std::string_view order, std::string_view item, int64_t weight);

  // For items in no order. Spreads those of one time over keys, so that no bag grows large.
  void Add(int64_t time, std::string_view item, int64_t weight);

  // Takes out, in order, all items whose times are before `end`, and stages the others. An item
  // lasts only for its call, which may add later ones.
  using Visit = std::function<void(int64_t time, std::string_view item, int64_t weight)>;
  void Release(int64_t end, const Visit& visit);

  void Stage();

 private:
  struct Added {
    int64_t time;
    std::string_view key;
    std::string_view item;
    int64_t weight;
  };

  const JobContext& context_;
  storage::KeyspaceId keyspace_;
  StateWriter writer_;
  std::vector<Added> added_;
  Arena bytes_;
  int64_t earliest_ = INT64_MIN;  // Nothing that is stored is before this.
  std::string key_;               // Scratch.
};

// Eight bytes that sort as the times do.
void AppendTimeKey(int64_t time, std::string& key);
int64_t ReadTimeKey(std::string_view key);

}  // namespace freshet
