#include "wire/postgres/scram.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <unicode/usprep.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <vector>

#include "sql/types/sql_error.h"

namespace freshet::pg {
namespace {

const uint8_t* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

void Check(bool succeeded, std::string_view what) {
  if (!succeeded) throw SqlError(SqlState::kInternalError, fmt::format("could not {}", what));
}

// ICU's way: a call with no room tells how much is needed. Does nothing once `status` has failed.
template <typename Text, typename Convert>
Text Converted(UErrorCode& status, const Convert& convert) {
  Text text(static_cast<size_t>(std::max(convert(nullptr, 0), 0)), 0);
  if (status == U_BUFFER_OVERFLOW_ERROR) status = U_ZERO_ERROR;
  convert(text.data(), static_cast<int32_t>(text.size()));
  return text;
}

}  // namespace

std::optional<ScramVerifier> ScramVerifier::Parse(std::string_view text) {
  const std::vector<std::string> parts = absl::StrSplit(std::string(text), absl::ByAnyChar("$:"));
  if (parts.size() != 5) return std::nullopt;
  int iterations = 0;
  const std::optional<std::string> salt = FromBase64(parts[2]);
  const std::optional<ScramKey> stored_key = KeyFromBase64(parts[3]);
  const std::optional<ScramKey> server_key = KeyFromBase64(parts[4]);
  if (!absl::SimpleAtoi(parts[1], &iterations) || iterations < 1) return std::nullopt;
  if (!salt || !stored_key || !server_key) return std::nullopt;

  ScramVerifier verifier{iterations, *salt, *stored_key, *server_key};
  if (verifier.ToString() != text) return std::nullopt;
  return verifier;
}

std::string ScramVerifier::ToString() const {
  return fmt::format("{}${}:{}${}:{}", kScram, iterations, ToBase64(salt),
                     ToBase64(BytesOf(stored_key)), ToBase64(BytesOf(server_key)));
}

bool ScramVerifier::Accepts(std::string_view password) const {
  return SameKey(DeriveScramKeys(password, salt, iterations).stored_key, stored_key);
}

ScramVerifier MakeScramVerifier(std::string_view password) {
  std::string salt = RandomBytes(kScramSaltBytes);
  const ScramKeys keys = DeriveScramKeys(password, salt, kScramIterations);
  return {kScramIterations, std::move(salt), keys.stored_key, keys.server_key};
}

ScramKeys DeriveScramKeys(std::string_view password, std::string_view salt, int iterations) {
  const std::string prepared = SaslPrep(password);
  ScramKey salted;
  Check(PKCS5_PBKDF2_HMAC(prepared.data(), static_cast<int>(prepared.size()), Unsigned(salt),
                          static_cast<int>(salt.size()), iterations, EVP_sha256(),
                          static_cast<int>(salted.size()), salted.data()) == 1,
        "hash a password");
  const ScramKey client_key = Hmac(salted, "Client Key");
  return {client_key, Sha256(client_key), Hmac(salted, "Server Key")};
}

std::string SaslPrep(std::string_view password) {
  const auto length = [](const auto& text) { return static_cast<int32_t>(text.size()); };
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUStringPrepProfilePointer profile(
      usprep_openByType(USPREP_RFC4013_SASLPREP, &status));
  Check(U_SUCCESS(status), "load the SASLprep profile");

  const auto wide = Converted<std::u16string>(status, [&](char16_t* out, int32_t room) {
    int32_t needed = 0;
    u_strFromUTF8(out, room, &needed, password.data(), length(password), &status);
    return needed;
  });
  const auto prepared = Converted<std::u16string>(status, [&](char16_t* out, int32_t room) {
    return usprep_prepare(profile.getAlias(), wide.data(), length(wide), out, room, USPREP_DEFAULT,
                          nullptr, &status);
  });
  auto narrow = Converted<std::string>(status, [&](char* out, int32_t room) {
    int32_t needed = 0;
    u_strToUTF8(out, room, &needed, prepared.data(), length(prepared), &status);
    return needed;
  });
  if (U_FAILURE(status) || narrow.empty()) return std::string(password);
  return narrow;
}

ScramKey Hmac(const ScramKey& key, std::string_view message) {
  ScramKey result;
  Check(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), Unsigned(message),
             message.size(), result.data(), nullptr) != nullptr,
        "compute an HMAC");
  return result;
}

ScramKey Sha256(const ScramKey& key) {
  ScramKey result;
  Check(SHA256(key.data(), key.size(), result.data()) != nullptr, "compute a hash");
  return result;
}

ScramKey Xor(ScramKey left, const ScramKey& right) {
  for (size_t i = 0; i < left.size(); ++i) left[i] ^= right[i];
  return left;
}

bool SameKey(const ScramKey& left, const ScramKey& right) {
  return CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

std::string_view BytesOf(const ScramKey& key) {
  return {reinterpret_cast<const char*>(key.data()), key.size()};
}

std::string RandomBytes(size_t count) {
  std::string bytes(count, '\0');
  Check(RAND_bytes(reinterpret_cast<uint8_t*>(bytes.data()), static_cast<int>(count)) == 1,
        "generate random bytes");
  return bytes;
}

std::string ToBase64(std::string_view bytes) { return absl::Base64Escape(std::string(bytes)); }

std::optional<std::string> FromBase64(std::string_view text) {
  std::string bytes;
  // Abseil also takes spaces and missing padding, which SCRAM does not.
  if (!absl::Base64Unescape(std::string(text), &bytes) || ToBase64(bytes) != text) {
    return std::nullopt;
  }
  return bytes;
}

std::optional<ScramKey> KeyFromBase64(std::string_view text) {
  const std::optional<std::string> bytes = FromBase64(text);
  ScramKey key;
  if (!bytes || bytes->size() != key.size()) return std::nullopt;
  std::ranges::copy(*bytes, key.begin());
  return key;
}

}  // namespace freshet::pg
