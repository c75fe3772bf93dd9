// A connection to MySQL or MariaDB, over TCP alone. It reads no option file, and sends no local
// file.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/cancel_token.h"

struct st_mysql;
struct st_mysql_res;

namespace freshet::mysql {

enum class TlsMode : uint8_t {
  kDisabled,
  kPreferred,  // If the server offers it.
  kRequired,
  kVerified,  // The certificate must be trusted, and must name the host.
};

struct Endpoint {
  std::string host;
  uint16_t port = 3306;
  std::string user;
  std::string password;
  TlsMode tls = TlsMode::kPreferred;
  std::string root_certificate;  // A file, for kVerified. Empty for the system's.
};

// The number of the error with which a server says that it cannot send its binlog.
inline constexpr unsigned kBinlogReadError = 1236;

using TextRow = std::vector<std::string>;  // NULL is empty.

// Used by one thread at a time. A failure throws: 28P01 for a refused login, 42501 for a missing
// privilege, 42P01 for a missing table, 55P03 for a lock that was not had in time, and otherwise
// 08006.
class Connection {
 public:
  // `cancel` outlives this. Any wait for the server fails after `patience` of silence.
  Connection(const Endpoint& endpoint, const CancelToken& cancel,
             std::chrono::seconds patience = std::chrono::seconds(15));
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  bool is_mariadb() const;
  unsigned long version() const;  // 80402 for 8.4.2.
  unsigned last_error() const;
  std::string_view last_state() const;  // The SQLSTATE that the server gave with it.
  std::string last_message() const;
  uint64_t changed_rows() const;  // By the last statement.
  void set_patience(std::chrono::seconds patience) { patience_ = patience; }

  void Execute(std::string_view statement);
  std::vector<TextRow> Query(std::string_view statement);
  TextRow QueryRow(std::string_view statement);  // The first. Throws if there is none.

  // For a result of any size, which must be read to its end before the next statement.
  void StartQuery(std::string_view statement);
  bool NextRow();
  std::optional<std::string_view> field(size_t index) const {
    if (row_[index] == nullptr) return std::nullopt;
    return std::string_view(row_[index], lengths_[index]);
  }

  // After this, the connection serves only NextEvent, whose result lasts until the next call.
  void RequestBinlog(const std::string& file, uint32_t offset, uint32_t server_id);
  std::string_view NextEvent();

  // From any thread: makes the present wait and all later ones fail.
  void Interrupt() const;

 private:
  struct Closer {
    void operator()(st_mysql* handle) const;
    void operator()(st_mysql_res* result) const;
  };

  static int Wait(int socket, char is_read, int library_timeout);
  void Configure(const Endpoint& endpoint);
  st_mysql* Enter();
  [[noreturn]] void Fail() const;

  const CancelToken& cancel_;
  std::chrono::seconds patience_;
  std::string address_;
  bool timed_out_ = false;

  std::unique_ptr<st_mysql, Closer> handle_;
  int socket_ = -1;  // A duplicate, since the library closes its own at any error.
  std::unique_ptr<st_mysql_res, Closer> result_;
  char** row_ = nullptr;
  const unsigned long* lengths_ = nullptr;
};

std::string QuoteName(std::string_view name);

// For a session whose sql_mode has NO_BACKSLASH_ESCAPES.
void AppendQuotedText(std::string_view text, std::string& out);
std::string QuoteText(std::string_view text);

// The name of a collation's character set; empty if the number is unknown.
std::string_view CharsetOfCollation(unsigned collation);

}  // namespace freshet::mysql
