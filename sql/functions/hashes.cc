// Cryptographic hashes and random UUIDs, from OpenSSL.

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <memory>

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/functions/string_result.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr char kMd5[] = "MD5";
constexpr char kSha1[] = "SHA1";
constexpr char kSha224[] = "SHA224";
constexpr char kSha256[] = "SHA256";
constexpr char kSha384[] = "SHA384";
constexpr char kSha512[] = "SHA512";

// Looking an algorithm up costs more than hashing a short value, so a batch does it once.
template <const char* kName>
class Hasher {
 public:
  // Lasts until the next call.
  Text Hash(Text bytes) {
    unsigned size = 0;
    if (context_ == nullptr || EVP_DigestInit_ex2(context_.get(), algorithm_.get(), nullptr) != 1 ||
        EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) != 1 ||
        EVP_DigestFinal_ex(context_.get(), digest_, &size) != 1) {
      throw SqlError(SqlState::kInternalError,
                     fmt::format("could not compute {} hash: OpenSSL failure", kName));
    }
    return {reinterpret_cast<const char*>(digest_), size};
  }

 private:
  std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> algorithm_{EVP_MD_fetch(nullptr, kName, nullptr),
                                                        EVP_MD_free};
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  unsigned char digest_[EVP_MAX_MD_SIZE] = {};
};

template <const char* kName>
Bytea Digest(Bytea value, Arena& arena, Scratch<Hasher<kName>>& hasher) {
  return {arena.Copy(hasher.Hash(value.bytes))};
}

Text Md5(Text bytes, Arena& arena, Scratch<Hasher<kMd5>>& hasher) {
  std::string& result = ResultBuffer();
  AppendHex(hasher.Hash(bytes), result);
  return arena.Copy(result);
}

Uuid RandomUuid(Arena& arena) {
  unsigned char bytes[kUuidBytes];
  if (RAND_bytes(bytes, sizeof bytes) != 1)
    throw SqlError(SqlState::kInternalError, "could not generate random values");
  bytes[6] = (bytes[6] & 0x0f) | 0x40;  // Version 4.
  bytes[8] = (bytes[8] & 0x3f) | 0x80;  // The variant of RFC 4122.
  return {arena.Copy({reinterpret_cast<const char*>(bytes), sizeof bytes})};
}

}  // namespace

void RegisterHashFunctions(FunctionRegistry& registry) {
  for (const TypeId type : {TypeId::kText, TypeId::kBytea})
    registry.AddAs<Md5>("md5", {type}, TypeId::kText);
  registry.Add<Digest<kSha1>>("flink_sha1").Internal();
  registry.Add<Digest<kSha224>>("sha224");
  registry.Add<Digest<kSha256>>("sha256");
  registry.Add<Digest<kSha384>>("sha384");
  registry.Add<Digest<kSha512>>("sha512");
  registry.Add<RandomUuid>("gen_random_uuid", Volatility::kVolatile);
  registry.Add<RandomUuid>("flink_random_uuid", Volatility::kVolatile).Internal();
}

}  // namespace freshet
