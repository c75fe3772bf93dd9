#include "sql/dataflow/spilling_queue.h"

#include <cstring>
#include <utility>

#include "storage/runtime/check.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

using ItemLength = uint32_t;
constexpr size_t kItemFraming = 2 * sizeof(ItemLength);
constexpr size_t kQueuePageBytes = 1024;

size_t ItemLengthAt(const std::string& items, size_t place) {
  ItemLength length = 0;
  std::memcpy(&length, items.data() + place, sizeof length);
  return length;
}

std::string_view ItemAt(const std::string& items, size_t place) {
  return {items.data() + place + sizeof(ItemLength), ItemLengthAt(items, place)};
}

size_t LastItemPlace(const std::string& items) {
  return items.size() - kItemFraming - ItemLengthAt(items, items.size() - sizeof(ItemLength));
}

std::string QueuePageKey(const QueuePages& pages, uint64_t number) {
  std::string key(pages.key);
  AppendVarint(pages.queue, key);
  AppendBigEndian(number, key);
  return key;
}

std::string TakeQueuePage(const QueuePages& pages, uint64_t number) {
  const std::string key = QueuePageKey(pages, number);
  std::optional<std::string> page = pages.writer.Head().Get(key);
  FRESHET_CHECK(page.has_value(), "page {} of a queue is missing", number);
  pages.writer.run().Delete(key);
  return std::move(*page);
}

}  // namespace

void SpillingQueue::PushBack(std::string_view item) {
  if (2 * back_begin_ > back_.size()) back_.erase(0, std::exchange(back_begin_, 0));
  const auto length = static_cast<ItemLength>(item.size());
  const std::string_view framing(reinterpret_cast<const char*>(&length), sizeof length);
  back_.append(framing).append(item).append(framing);
}

std::string_view SpillingQueue::Front(const QueuePages& pages) {
  if (!has_front() && has_pages()) {
    front_ = TakeQueuePage(pages, first_page_++);
    front_begin_ = 0;
  }
  return has_front() ? ItemAt(front_, front_begin_) : ItemAt(back_, back_begin_);
}

std::string_view SpillingQueue::Back(const QueuePages& pages) {
  if (back_begin_ == back_.size()) {
    back_begin_ = has_pages() ? 0 : std::exchange(front_begin_, 0);
    back_ = has_pages() ? TakeQueuePage(pages, --end_page_) : std::exchange(front_, {});
  }
  return ItemAt(back_, LastItemPlace(back_));
}

void SpillingQueue::PopFront() {
  if (has_front()) {
    front_begin_ += kItemFraming + ItemLengthAt(front_, front_begin_);
  } else {
    back_begin_ += kItemFraming + ItemLengthAt(back_, back_begin_);
  }
}

void SpillingQueue::PopBack() { back_.resize(LastItemPlace(back_)); }

void SpillingQueue::ListItems(std::vector<std::string_view>& items) const {
  items.clear();
  for (size_t place = back_begin_; place < back_.size();
       place += kItemFraming + items.back().size())
    items.push_back(ItemAt(back_, place));
}

void SpillingQueue::Spill(const QueuePages& pages) {
  while (back_.size() - back_begin_ > 2 * kQueuePageBytes) {
    size_t end = back_begin_;
    while (end - back_begin_ < kQueuePageBytes) end += kItemFraming + ItemLengthAt(back_, end);
    pages.writer.run().Put(QueuePageKey(pages, end_page_++),
                           std::string_view(back_).substr(back_begin_, end - back_begin_));
    pages.writer.StageIfLarge();
    back_begin_ = end;
  }
  back_.erase(0, std::exchange(back_begin_, 0));
  if (back_.capacity() > 8 * kQueuePageBytes) back_.shrink_to_fit();
}

void SpillingQueue::Save(std::string& out) const {
  AppendSized(std::string_view(front_).substr(front_begin_), out);
  AppendSized(std::string_view(back_).substr(back_begin_), out);
  AppendVarint(first_page_, out);
  AppendVarint(end_page_, out);
}

void SpillingQueue::Load(const char*& in) {
  front_ = ReadSized(in);
  back_ = ReadSized(in);
  first_page_ = ReadVarint(in);
  end_page_ = ReadVarint(in);
}

}  // namespace freshet
