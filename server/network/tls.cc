#include "server/network/tls.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <new>
#include <span>
#include <system_error>
#include <utility>

#include "sql/types/sql_error.h"
#include "wire/postgres/tls_end_point.h"

namespace freshet {
namespace {

constexpr size_t kMaxKeptOutputBytes = size_t{256} << 10;

// The first error of the thread's queue is the cause of the rest. This empties the queue.
std::string TakeError() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::system_category().message(ERR_GET_REASON(code));
  if (ERR_GET_LIB(code) == ERR_LIB_PEM || ERR_GET_LIB(code) == ERR_LIB_OSSL_DECODER)
    return "it holds none in the PEM format";
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "unknown error";
}

SqlError CannotLoad(std::string_view what, const std::filesystem::path& file,
                    std::string_view reason) {
  return {SqlState::kConfigFileError,
          fmt::format("could not load the TLS {} \"{}\": {}", what, file.string(), reason)};
}

void LoadKey(SSL_CTX* context, const TlsFiles& files) {
  // OpenSSL would otherwise ask at the terminal.
  bool needs_passphrase = false;
  SSL_CTX_set_default_passwd_cb_userdata(context, &needs_passphrase);
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void* asked) {
    *static_cast<bool*>(asked) = true;
    return -1;
  });
  const bool loaded =
      SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) == 1;
  SSL_CTX_set_default_passwd_cb(context, nullptr);
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
  if (loaded && SSL_CTX_check_private_key(context) == 1) return;

  const bool is_another = loaded || ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_X509;
  std::string reason = TakeError();
  if (is_another) reason = fmt::format("it does not belong to \"{}\"", files.certificate.string());
  if (needs_passphrase) reason = "it is protected by a passphrase";
  throw CannotLoad("key", files.key, reason);
}

class StringInput {
 public:
  explicit StringInput(std::string& text) : text_(text) {}

  std::span<char> Space() { return space_; }
  void Received(size_t bytes) { text_.append(space_.data(), bytes); }

 private:
  std::string& text_;
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> space_;
};

}  // namespace

// A BIO over the stream's own bytes. OpenSSL's memory BIO would copy them, and keep its buffers.
struct TlsStream::Callbacks {
  static TlsStream& StreamOf(BIO* bio) { return *static_cast<TlsStream*>(BIO_get_data(bio)); }

  static int Read(BIO* bio, char* into, size_t room, size_t* count) {
    std::string_view& received = StreamOf(bio).received_;
    BIO_clear_retry_flags(bio);
    if (received.empty()) BIO_set_retry_read(bio);
    *count = received.copy(into, room);
    received.remove_prefix(*count);
    return *count > 0 ? 1 : 0;
  }

  static int Write(BIO* bio, const char* bytes, size_t size, size_t* count) {
    BIO_clear_retry_flags(bio);
    try {
      StreamOf(bio).output_.append(bytes, size);
    } catch (const std::bad_alloc&) {
      return 0;
    }
    *count = size;
    return 1;
  }

  static long Control(BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
    return command == BIO_CTRL_FLUSH ? 1 : 0;
  }

  static int ChooseProtocol(SSL* ssl, const unsigned char** chosen, unsigned char* chosen_size,
                            const unsigned char* offered, unsigned offered_size, void* /*unused*/) {
    const std::string_view own = StreamOf(SSL_get_rbio(ssl)).protocols_;
    if (own.empty()) return SSL_TLSEXT_ERR_NOACK;
    const int result =
        SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size,
                              reinterpret_cast<const unsigned char*>(own.data()),
                              static_cast<unsigned>(own.size()), offered, offered_size);
    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
  }

  static const BIO_METHOD* Method() {
    static const BIO_METHOD* const method = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "bytes");
      if (made == nullptr) throw std::bad_alloc();
      BIO_meth_set_read_ex(made, Read);
      BIO_meth_set_write_ex(made, Write);
      BIO_meth_set_ctrl(made, Control);
      return made;
    }();
    return method;
  }
};

struct TlsIdentity::Loaded {
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context{SSL_CTX_new(TLS_server_method()),
                                                       SSL_CTX_free};
  std::string end_point;
};

TlsIdentity::TlsIdentity(TlsFiles files) : files_(std::move(files)) { Reload(); }

void TlsIdentity::Reload() {
  ERR_clear_error();
  auto loaded = std::make_shared<Loaded>();
  SSL_CTX* context = loaded->context.get();
  if (context == nullptr) throw std::bad_alloc();

  // As in PostgreSQL, whose clients expect neither resumption nor renegotiation.
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context,
                      SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_alpn_select_cb(context, TlsStream::Callbacks::ChooseProtocol, nullptr);

  if (SSL_CTX_use_certificate_chain_file(context, files_.certificate.c_str()) != 1)
    throw CannotLoad("certificate", files_.certificate, TakeError());
  loaded->end_point = pg::EndPointOf(SSL_CTX_get0_certificate(context));
  LoadKey(context, files_);

  const std::lock_guard guard(mutex_);
  loaded_ = std::move(loaded);
}

std::shared_ptr<const TlsIdentity::Loaded> TlsIdentity::Current() const {
  const std::lock_guard guard(mutex_);
  return loaded_;
}

TlsStream::TlsStream(const TlsIdentity& identity, std::string_view protocols)
    : identity_(identity.Current()),
      ssl_(SSL_new(identity_->context.get()), SSL_free),
      protocols_(protocols) {
  BIO* bio = ssl_ != nullptr ? BIO_new(Callbacks::Method()) : nullptr;
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl_.get(), bio, bio);
  SSL_set_accept_state(ssl_.get());
}

TlsStream::~TlsStream() = default;

template <typename Input>
bool TlsStream::DecryptInto(std::string_view received, Input& input) {
  received_ = received;
  ERR_clear_error();
  int result = 1;
  do {
    const std::span<char> space = input.Space();
    size_t count = 0;
    result = SSL_read_ex(ssl_.get(), space.data(), space.size(), &count);
    input.Received(count);
    is_established_ = is_established_ || SSL_is_init_finished(ssl_.get()) == 1;
  } while (result == 1 && (!received_.empty() || SSL_has_pending(ssl_.get()) == 1));
  received_ = {};

  const int error = SSL_get_error(ssl_.get(), result);
  if (error == SSL_ERROR_NONE || error == SSL_ERROR_WANT_READ) return true;
  if (error != SSL_ERROR_ZERO_RETURN) {
    has_failed_ = true;
    spdlog::warn("a TLS connection failed: {}", TakeError());
  }
  return false;
}

bool TlsStream::Decrypt(std::string_view received, pg::InputBuffer& input) {
  return DecryptInto(received, input);
}

bool TlsStream::Decrypt(std::string_view received, std::string& input) {
  StringInput appending(input);
  return DecryptInto(received, appending);
}

void TlsStream::Encrypt(std::string_view bytes) {
  if (bytes.empty() || !is_established_ || has_failed_) return;
  size_t count = 0;
  if (SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &count) == 1) return;
  has_failed_ = true;
  throw SqlError(SqlState::kIoError, "could not encrypt data for the client: " + TakeError());
}

void TlsStream::Close() {
  if (is_established_ && !has_failed_) SSL_shutdown(ssl_.get());
}

void TlsStream::ClearOutput() {
  output_.clear();
  if (output_.capacity() > kMaxKeptOutputBytes) ReleaseMemory();
}

Encryption TlsStream::Describe() const {
  return {.version = SSL_get_version(ssl_.get()),
          .cipher = SSL_get_cipher_name(ssl_.get()),
          .bits = SSL_get_cipher_bits(ssl_.get(), nullptr),
          .end_point = identity_->end_point};
}

}  // namespace freshet
