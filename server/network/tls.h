// TLS as a filter on bytes. It touches no socket, so it never waits.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "server/transaction/session_activity.h"
#include "wire/postgres/input_buffer.h"

struct ssl_st;

namespace freshet {

// Both in PEM. They may be one file.
struct TlsFiles {
  std::filesystem::path certificate;  // The server's own, and then any that lead to the root.
  std::filesystem::path key;
};

// The server's certificate and key. Thread-safe.
class TlsIdentity {
 public:
  explicit TlsIdentity(TlsFiles files);  // Throws as Reload does.

  // Reads the files again, for new connections. Throws SqlError and changes nothing if they will
  // not do.
  void Reload();

 private:
  friend class TlsStream;
  struct Loaded;

  std::shared_ptr<const Loaded> Current() const;

  TlsFiles files_;
  mutable std::mutex mutex_;  // Guards `loaded_`.
  std::shared_ptr<const Loaded> loaded_;
};

// The server's end of one connection. Used by one thread at a time.
class TlsStream {
 public:
  // `protocols` is a literal that lists those for ALPN, the best first, each after its length.
  explicit TlsStream(const TlsIdentity& identity, std::string_view protocols = {});
  ~TlsStream();
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;

  // Takes all of `received`, which must not lie in `input`. False if the peer has closed the stream
  // or broken its rules.
  bool Decrypt(std::string_view received, pg::InputBuffer& input);
  bool Decrypt(std::string_view received, std::string& input);  // Appends.

  // These do nothing before the handshake has ended, or after a failure.
  void Encrypt(std::string_view bytes);
  void Close();

  // What the calls above have made for the peer.
  std::string_view output() const { return output_; }
  void ClearOutput();
  void ReleaseMemory() { output_.shrink_to_fit(); }

  bool is_established() const { return is_established_; }
  Encryption Describe() const;  // Once it is.

 private:
  friend class TlsIdentity;
  struct Callbacks;

  template <typename Input>
  bool DecryptInto(std::string_view received, Input& input);

  std::shared_ptr<const TlsIdentity::Loaded> identity_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  std::string_view protocols_;
  std::string_view received_;  // What OpenSSL is yet to read, during Decrypt.
  std::string output_;
  bool is_established_ = false;
  bool has_failed_ = false;
};

}  // namespace freshet
