#include "wire/mysql/binlog_stream.h"

#include <pthread.h>
#include <zlib.h>

#include "wire/mysql/byte_reader.h"

namespace freshet::mysql {
namespace {

constexpr size_t kChecksumBytes = 4;
constexpr size_t kReadAheadBytes = size_t{1} << 20;

// The checksum setting says that we understand them, and that the first, made-up event has none.
// The heartbeat is in nanoseconds. Capability 4 has MariaDB send its GTID events as they are.
constexpr std::string_view kReplicaSettings =
    "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', "
    "@master_heartbeat_period = 1000000000, @source_heartbeat_period = 1000000000, "
    "@mariadb_slave_capability = 4, net_write_timeout = 3600";

}  // namespace

std::string_view ChecksumChecker::Check(std::string_view event) {
  const Event parsed = Event::Parse(event);
  if (parsed.size != event.size()) ThrowDamaged("its size is not what its header says");
  const bool describes_format = parsed.type == EventType::kFormatDescription;
  if (!describes_format && !has_checksums_) return event;
  if (parsed.body().size() < kChecksumBytes + size_t{describes_format})
    ThrowDamaged("it has no checksum");
  const std::string_view checked = event.substr(0, event.size() - kChecksumBytes);
  if (describes_format) {
    has_checksums_ = checked.back() != 0;
  } else if (crc32_z(0, reinterpret_cast<const Bytef*>(checked.data()), checked.size()) !=
             ByteReader(event.substr(checked.size())).Little(kChecksumBytes)) {
    ThrowDamaged("its checksum is wrong");
  }
  return checked;
}

BinlogStream::BinlogStream(const Endpoint& endpoint, const CancelToken& cancel)
    : connection_(endpoint, cancel) {}

BinlogStream::~BinlogStream() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  connection_.Interrupt();
  thread_.join();
}

void BinlogStream::Start(const std::string& file, uint32_t offset, uint32_t server_id) {
  connection_.Execute(kReplicaSettings);
  connection_.RequestBinlog(file, offset, server_id);
  thread_ = std::thread([this] { Receive(); });
}

void BinlogStream::Receive() {
  pthread_setname_np(pthread_self(), "binlog");
  std::exception_ptr failure;
  try {
    ReceiveEvents();
  } catch (const SqlError& error) {
    // MySQL gives the same number to a stream that another has displaced.
    const bool is_unreadable = connection_.last_error() == kBinlogReadError &&
                               error.message().find("same server") == std::string::npos;
    failure = std::make_exception_ptr(
        is_unreadable ? SqlError(SqlState::kUndefinedFile, error.message()) : error);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  failure_ = failure;
  changed_.notify_all();
}

void BinlogStream::ReceiveEvents() {
  ChecksumChecker checker;
  while (true) {
    const std::string_view event = checker.Check(connection_.NextEvent());
    const auto size = static_cast<uint32_t>(event.size());
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_closing_ || received_.size() < kReadAheadBytes; });
    if (is_closing_) return;
    if (received_.empty()) changed_.notify_all();
    received_.append(reinterpret_cast<const char*>(&size), sizeof size).append(event);
  }
}

bool BinlogStream::Await(std::chrono::milliseconds timeout) {
  if (!unread_.empty()) return true;
  taken_.clear();
  if (taken_.capacity() > 4 * kReadAheadBytes) taken_.shrink_to_fit();
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, timeout, [this] { return !received_.empty() || failure_; });
  if (received_.empty() && failure_) std::rethrow_exception(failure_);
  taken_.swap(received_);
  unread_ = taken_;
  changed_.notify_all();
  return !unread_.empty();
}

std::optional<Event> BinlogStream::Next() {
  if (unread_.empty()) return std::nullopt;
  ByteReader in(unread_);
  const std::string_view bytes = in.Take(in.Little(sizeof(uint32_t)));
  unread_ = in.rest();
  return Event::Parse(bytes);
}

}  // namespace freshet::mysql
