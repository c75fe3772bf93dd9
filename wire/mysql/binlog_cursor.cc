#include "wire/mysql/binlog_cursor.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include "sql/types/utf8.h"

namespace freshet::mysql {
namespace {

constexpr int kOffsetBits = 40;
constexpr uint32_t kFileNumbers = uint32_t{1} << (63 - kOffsetBits);

}  // namespace

BinlogPosition BinlogPosition::In(std::string_view file, uint64_t offset) {
  uint32_t number = 0;
  if (!absl::SimpleAtoi(std::string(file.substr(file.rfind('.') + 1)), &number) ||
      number >= kFileNumbers) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("the name of binlog file \"{}\" does not end in a number below {}",
                               MakePrintable(file), kFileNumbers));
  }
  return {number, offset};
}

BinlogPosition BinlogPosition::Unpack(int64_t packed) {
  return {static_cast<uint32_t>(packed >> kOffsetBits),
          static_cast<uint64_t>(packed) % (uint64_t{1} << kOffsetBits)};
}

int64_t BinlogPosition::Pack() const {
  return static_cast<int64_t>(uint64_t{file} << kOffsetBits | offset);
}

std::string BinlogPosition::FileName(std::string_view stem) const {
  return fmt::format("{}.{:06}", stem, file);
}

// A request has only 32 bits for its offset, so a later one is reached from the file's start.
BinlogCursor::BinlogCursor(const Endpoint& endpoint, const CancelToken& cancel,
                           std::string_view stem, BinlogPosition from, uint32_t server_id)
    : stream_(endpoint, cancel),
      from_(from),
      start_(from),
      end_{from.file, from.offset > UINT32_MAX ? kFirstEventOffset : from.offset} {
  stream_.Start(from.FileName(stem), static_cast<uint32_t>(end_.offset), server_id);
}

bool BinlogCursor::Await(std::chrono::milliseconds timeout) {
  return payload_.is_open() || stream_.Await(timeout);
}

std::optional<Event> BinlogCursor::Next() {
  while (true) {
    if (payload_.is_open()) {
      if (std::optional<Event> inner = payload_.Next()) return inner;
    }
    const std::optional<Event> event = stream_.Next();
    if (!event) return std::nullopt;
    if (event->type == EventType::kRotate) {
      Rotate(*event);
    } else if (event->is_in_file) {
      Pass(*event);
      if (end_ <= from_) continue;
      if (event->type != EventType::kTransactionPayload) return event;
      payload_.Open(*event);
    }
  }
}

// The server begins each file, and the stream, with a rotation of its own making.
void BinlogCursor::Rotate(const Event& event) {
  const Rotation rotation = ParseRotation(event);
  const BinlogPosition next = BinlogPosition::In(rotation.file, rotation.offset);
  if (next < end_) throw SqlError(SqlState::kUndefinedFile, "the binlog was reset");
  end_ = next;
}

// Offsets wrap at 4 GB, MariaDB leaves some events out, and its later versions give those within a
// transaction no offset.
void BinlogCursor::Pass(const Event& event) {
  start_ = end_;
  end_.offset +=
      event.end_offset == 0 ? event.size : event.end_offset - static_cast<uint32_t>(end_.offset);
}

}  // namespace freshet::mysql
