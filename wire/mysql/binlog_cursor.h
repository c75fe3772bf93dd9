// Walks a server's binlog from file to file and into compressed transactions, and says where each
// event lies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "wire/mysql/binlog_stream.h"
#include "wire/mysql/transaction_payload.h"

namespace freshet::mysql {

struct BinlogPosition {
  // Throws 0A000 if the file's name does not end in a number below 2^23.
  static BinlogPosition In(std::string_view file, uint64_t offset);

  // One number, which rises with the position.
  static BinlogPosition Unpack(int64_t packed);
  int64_t Pack() const;

  std::string FileName(std::string_view stem) const;  // "binlog.000007"

  auto operator<=>(const BinlogPosition&) const = default;

  uint32_t file = 0;
  uint64_t offset = kFirstEventOffset;
};

class BinlogCursor {
 public:
  // `cancel` outlives this. With a `server_id` of 0 it displaces no other reader, and fails at the
  // end of the log.
  BinlogCursor(const Endpoint& endpoint, const CancelToken& cancel, std::string_view stem,
               BinlogPosition from, uint32_t server_id);

  // As for BinlogStream, but an event lasts only until the next call. Rotations and heartbeats are
  // left out. Throws 58P01 also if the log turns back to an earlier file.
  bool Await(std::chrono::milliseconds timeout);
  std::optional<Event> Next();

  // Of the last event, or of the compressed transaction that held it.
  BinlogPosition start() const { return start_; }
  BinlogPosition end() const { return std::max(end_, from_); }

 private:
  void Rotate(const Event& event);
  void Pass(const Event& event);

  BinlogStream stream_;
  TransactionPayload payload_;
  BinlogPosition from_;
  BinlogPosition start_;
  BinlogPosition end_;
};

}  // namespace freshet::mysql
