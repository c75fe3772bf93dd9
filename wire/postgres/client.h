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
  std::string server_name = "PostgreSQL";       // For messages.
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

struct ResultColumn {
  std::string name;
  uint32_t type_oid = 0;
};

// Takes the reply to a statement as it arrives.
class ReplyListener {
 public:
  virtual ~ReplyListener() = default;

  virtual void OnColumns(const std::vector<ResultColumn>& columns) = 0;
  virtual void OnRow(const ResultRow& row) = 0;
  virtual void OnCopyData(std::string_view data) = 0;
  virtual void OnNotice(std::string_view severity, const SqlError& notice) = 0;
  virtual void OnComplete(std::string_view tag) = 0;
  virtual void OnSilence() = 0;  // Nothing has come for a moment.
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

  // Runs a user's statement, for however long it takes. The positions of errors and notices are in
  // `sql`. COPY FROM STDIN is made to fail.
  void Run(std::string_view sql, ReplyListener& listener);
  bool is_in_transaction() const { return is_in_transaction_; }  // After Run.
  bool is_usable() const { return !is_busy_ && !has_ended_; }    // Likewise.

  // Asks the server to give up the statement, whose Run then throws. Any thread may call it.
  void Interrupt() const;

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

  std::string server_;  // "PostgreSQL at host:port"
  std::optional<ClientSocket> socket_;
  std::optional<std::chrono::seconds> patience_ = kConnectPatience;
  Deadline last_heard_;
  int major_version_ = 0;
  std::string cancel_key_;
  bool is_ready_ = false;   // Logged in.
  bool is_busy_ = false;    // With a statement.
  bool has_ended_ = false;  // The server has said so.
  bool is_streaming_ = false;
  bool is_in_transaction_ = false;

  std::vector<char> input_;
  size_t begin_ = 0;  // Of what has arrived and is not consumed.
  size_t end_ = 0;
};

std::string QuoteName(std::string_view name);

// For a session with standard_conforming_strings, and for replication commands.
std::string QuoteText(std::string_view text);

}  // namespace freshet::pg
