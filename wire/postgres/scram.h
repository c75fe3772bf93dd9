// SCRAM-SHA-256 (RFC 5802, RFC 7677) as PostgreSQL uses it: the stored form of a password, and the
// computations that both sides of an exchange share. scram_server.h is the server's side.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace freshet::pg {

inline constexpr std::string_view kScram = "SCRAM-SHA-256";
inline constexpr std::string_view kScramPlus = "SCRAM-SHA-256-PLUS";

// PostgreSQL's own choices.
inline constexpr int kScramIterations = 4096;
inline constexpr size_t kScramSaltBytes = 16;

using ScramKey = std::array<uint8_t, 32>;

// Enough to check a password, and not enough to log in with.
struct ScramVerifier {
  int iterations = kScramIterations;
  std::string salt;
  ScramKey stored_key{};
  ScramKey server_key{};

  // As in pg_authid: SCRAM-SHA-256$<iterations>:<salt>$<stored key>:<server key>.
  static std::optional<ScramVerifier> Parse(std::string_view text);
  std::string ToString() const;

  // For a door that is given the password itself.
  bool Accepts(std::string_view password) const;
};

// With a new random salt.
ScramVerifier MakeScramVerifier(std::string_view password);

// What follows from a password, a salt and a count of iterations.
struct ScramKeys {
  ScramKey client_key;
  ScramKey stored_key;
  ScramKey server_key;
};
ScramKeys DeriveScramKeys(std::string_view password, std::string_view salt, int iterations);

// RFC 4013. As in PostgreSQL, a password that is not UTF-8 or is prohibited stays as it is.
std::string SaslPrep(std::string_view password);

ScramKey Hmac(const ScramKey& key, std::string_view message);
ScramKey Sha256(const ScramKey& key);
ScramKey Xor(ScramKey left, const ScramKey& right);
bool SameKey(const ScramKey& left, const ScramKey& right);  // In constant time.

std::string_view BytesOf(const ScramKey& key);
std::string RandomBytes(size_t count);
std::string ToBase64(std::string_view bytes);
std::optional<std::string> FromBase64(std::string_view text);
std::optional<ScramKey> KeyFromBase64(std::string_view text);

}  // namespace freshet::pg
