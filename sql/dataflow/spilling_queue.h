// A durable queue of byte strings that is part of a key's state. Only its two ends are, so a step
// writes a few kilobytes however long the queue is.
//
// Stored form: (key, queue, number) -> a page from its middle, which is written once and read once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dataflow/state_writer.h"

namespace freshet {

struct QueuePages {
  StateWriter& writer;
  std::string_view key;
  uint32_t queue;  // Tells a key's queues apart.
};

// An item's view lasts until the queue is changed.
class SpillingQueue {
 public:
  bool empty() const { return !has_front() && !has_pages() && back_begin_ == back_.size(); }
  size_t bytes() const { return front_.capacity() + back_.capacity(); }

  void PushBack(std::string_view item);
  std::string_view Front(const QueuePages& pages);
  std::string_view Back(const QueuePages& pages);

  // These follow a Front or a Back.
  void PopFront();
  void PopBack();

  // Of a queue that has never spilled.
  void ListItems(std::vector<std::string_view>& items) const;

  // Writes the middle out. The writer must be staged before the queue is next read.
  void Spill(const QueuePages& pages);

  void Save(std::string& out) const;
  void Load(const char*& in);

 private:
  bool has_front() const { return front_begin_ < front_.size(); }
  bool has_pages() const { return first_page_ < end_page_; }

  // Each item has its length before and after it.
  std::string front_;  // A page that was read back.
  std::string back_;
  size_t front_begin_ = 0;
  size_t back_begin_ = 0;
  uint64_t first_page_ = 0;
  uint64_t end_page_ = 0;
};

}  // namespace freshet
