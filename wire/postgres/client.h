// A blocking connection to a PostgreSQL server: queries, COPY OUT, and the two-way copy that
// carries replication.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/cancel_token.h"
#include "wire/postgres/client_socket.h"
#include "wire/postgres/input_buffer.h"

namespace freshet::pg {

inline constexpr std::chrono::seconds kConnectPatience{10};
inline constexpr std::chrono::seconds kUsualPatience{15};

// As libpq's sslmode.
enum class TlsMode : uint8_t { kDisable, kPrefer, kRequire, kVerifyCa, kVerifyFull };

struct ClientOptions {
  std::string host;
  uint16_t port = 5432;
  std::string user;
  std::string password;
  std::string database;
  TlsMode tls = TlsMode::kPrefer;
  std::string root_certificates;                // As TlsChecks::roots.
  std::map<std::string, std::string> settings;  // For the start-up packet.
};

// A row of a query's result, in text.
struct ResultRow {
  bool IsNull(size_t column) const { return !values.at(column); }
  std::string Text(size_t column) const { return values.at(column).value_or(""); }
  bool Bool(size_t column) const { return values.at(column) == "t"; }
  int64_t Integer(size_t column) const;  // 0 for NULL.
  uint32_t Oid(size_t column) const { return static_cast<uint32_t>(Integer(column)); }

  std::vector<std::optional<std::string>> values;
};

// Used by one thread. The server's errors are thrown with their own states, and the connection can
// be used after them. After any other, which is 08006, 08P01 or a cancel, it cannot.
class Client {
 public:
  // `cancel` outlives this.
  Client(const ClientOptions& options, const CancelToken& cancel);

  // Asks the server to give up a statement that is still running.
  ~Client();

  // How long the server may be silent when an answer is due. None is for ever.
  void set_patience(std::optional<std::chrono::seconds> patience) { patience_ = patience; }

  int major_version() const { return major_version_; }

  // The rows of all the statements in `sql`.
  std::vector<ResultRow> Query(std::string_view sql);
  ResultRow QueryRow(std::string_view sql);  // Throws unless there is exactly one.

  // Of one statement, whose parameters are given in their binary form.
  std::vector<ResultRow> Query(std::string_view sql, std::span<const std::string> parameters);

  // For COPY ... TO STDOUT and START_REPLICATION.
  void StartCopy(std::string_view sql);

  // The next message of the copy, which lasts until the next call. Nothing at its end.
  std::optional<std::string_view> NextCopyData();

  // Whether a whole message is at hand, and whether one is by `deadline`.
  bool HasMessage() const { return MissingBytes() == 0; }
  bool AwaitMessage(Deadline deadline);

  void SendCopyData(std::string_view data) { Send('d', data); }

  // When bytes last arrived.
  Deadline last_heard() const { return last_heard_; }

 private:
  void Connect(const ClientOptions& options, const CancelToken& cancel);
  void NegotiateTls(const ClientOptions& options, Deadline deadline);
  void LogIn(const ClientOptions& options);

  void Send(char type, std::string_view body);
  size_t MissingBytes() const;
  void MakeRoom(size_t missing_bytes);
  Frame NextMessage();
  Frame NextReply();
  std::vector<ResultRow> ReadUntilReady();
  SqlError Lost(const SqlError& cause) const;

  std::string address_;
  std::optional<ClientSocket> socket_;
  std::optional<std::chrono::seconds> patience_ = kConnectPatience;
  Deadline last_heard_;
  int major_version_ = 0;
  std::string cancel_key_;
  bool is_ready_ = false;  // Logged in.
  bool is_busy_ = false;   // With a statement.
  bool is_streaming_ = false;

  std::vector<char> input_;
  size_t begin_ = 0;  // Of what has arrived and is not consumed.
  size_t end_ = 0;
};

std::string QuoteName(std::string_view name);

// For a session with standard_conforming_strings, and for replication commands.
std::string QuoteText(std::string_view text);

}  // namespace freshet::pg
