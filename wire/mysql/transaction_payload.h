// The events in one of MySQL's compressed transactions, inflated one at a time.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "wire/mysql/binlog_events.h"

struct ZSTD_DCtx_s;

namespace freshet::mysql {

class TransactionPayload {
 public:
  void Open(const Event& event);  // Its bytes must last until Next has given nothing.
  bool is_open() const { return is_open_; }

  std::optional<Event> Next();  // It lasts until the next call.

 private:
  struct Closer {
    void operator()(ZSTD_DCtx_s* context) const;
  };

  // Adds up to `count` bytes to event_, and says whether there were so many.
  bool Fill(size_t count);

  std::unique_ptr<ZSTD_DCtx_s, Closer> context_;
  std::string_view rest_;
  bool is_compressed_ = false;
  bool is_open_ = false;
  std::string event_;
};

}  // namespace freshet::mysql
