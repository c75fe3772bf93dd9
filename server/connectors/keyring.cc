// A sealed value is a version byte, a random nonce, the ciphertext and its tag.
#include "server/connectors/keyring.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>
#include <utility>

#include "server/connectors/durable_file.h"
#include "sql/types/sql_error.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

constexpr char kSealVersion = 1;
constexpr int kNonceBytes = 12;
constexpr int kTagBytes = 16;
constexpr size_t kLeastKeyFileBytes = 32;
constexpr size_t kMaxKeyFileBytes = 4096;

using Cipher = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

unsigned char* Unsigned(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

std::string Random(int count) {
  std::string bytes(count, '\0');
  FRESHET_CHECK(RAND_bytes(Unsigned(bytes), count) == 1, "there is no source of randomness");
  return bytes;
}

// Encrypts or decrypts `text` in place, and makes or checks `tag`. False if the tag is wrong.
bool RunCipher(bool encrypts, std::string key, std::string nonce, std::string& text,
               std::string& tag) {
  const Cipher owner(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* cipher = owner.get();
  int length = static_cast<int>(text.size());
  return EVP_CipherInit(cipher, EVP_aes_256_gcm(), Unsigned(key), Unsigned(nonce), encrypts) == 1 &&
         EVP_CipherUpdate(cipher, Unsigned(text), &length, Unsigned(text), length) == 1 &&
         (encrypts ||
          EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, kTagBytes, tag.data()) == 1) &&
         EVP_CipherFinal(cipher, Unsigned(text) + length, &length) == 1 &&
         (!encrypts ||
          EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, kTagBytes, tag.data()) == 1);
}

SqlError KeyFileFailure(std::string_view verb, const std::filesystem::path& path) {
  return {SqlState::kIoError, fmt::format("could not {} the secret key file \"{}\": {}", verb,
                                          path.string(), std::generic_category().message(errno))};
}

// It is whole and durable before anything is sealed with it.
void CreateKeyFile(const std::filesystem::path& path) {
  const std::string text = absl::BytesToHexString(Random(SHA256_DIGEST_LENGTH)) + '\n';
  if (!WriteFileDurably(path, text)) throw KeyFileFailure("create", path);
}

}  // namespace

Keyring::Keyring(std::filesystem::path key_file, bool may_create) : key_file_(std::move(key_file)) {
  if (!may_create) Key(/*create=*/false);
}

std::string Keyring::Key(bool create) {
  const std::lock_guard lock(mutex_);
  if (!key_.empty()) return key_;
  if (create && !std::filesystem::exists(key_file_)) CreateKeyFile(key_file_);
  std::ifstream file(key_file_, std::ios::binary);
  if (!file) throw KeyFileFailure("read", key_file_);
  std::string text(kMaxKeyFileBytes + 1, '\0');
  text.resize(file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount());
  absl::StripAsciiWhitespace(&text);  // An editor may add or change the line ending.
  if (text.size() < kLeastKeyFileBytes || text.size() > kMaxKeyFileBytes) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("the secret key file \"{}\" must hold {} to {} bytes",
                               key_file_.string(), kLeastKeyFileBytes, kMaxKeyFileBytes))
        .WithHint("Make one with: openssl rand -hex 32");
  }
  key_.resize(SHA256_DIGEST_LENGTH);
  SHA256(Unsigned(text), text.size(), Unsigned(key_));
  return key_;
}

std::string Keyring::Seal(std::string_view secret) {
  const std::string nonce = Random(kNonceBytes);
  std::string text(secret);
  std::string tag(kTagBytes, '\0');
  FRESHET_CHECK(RunCipher(/*encrypts=*/true, Key(/*create=*/true), nonce, text, tag),
                "could not encrypt");
  return kSealVersion + nonce + text + tag;
}

std::string Keyring::Open(std::string_view sealed) {
  constexpr size_t kHeaderBytes = 1 + kNonceBytes;
  if (sealed.size() >= kHeaderBytes + kTagBytes && sealed[0] == kSealVersion) {
    std::string text(sealed.substr(kHeaderBytes, sealed.size() - kHeaderBytes - kTagBytes));
    std::string tag(sealed.substr(sealed.size() - kTagBytes));
    const std::string nonce(sealed.substr(1, kNonceBytes));
    if (RunCipher(/*encrypts=*/false, Key(/*create=*/false), nonce, text, tag)) return text;
  }
  throw SqlError(
      SqlState::kObjectNotInPrerequisiteState,
      fmt::format("could not decrypt a secret with the key in \"{}\"", key_file_.string()))
      .WithHint("Start the server with the key that it was stored under, or set it again.");
}

}  // namespace freshet
