#include "wire/postgres/tls_end_point.h"

#include <openssl/x509.h>

#include <array>

namespace freshet::pg {

std::string EndPointOf(X509* certificate) {
  int hash = NID_undef;
  X509_get_signature_info(certificate, &hash, nullptr, nullptr, nullptr);
  const EVP_MD* digest =
      hash == NID_md5 || hash == NID_sha1 ? EVP_sha256() : EVP_get_digestbynid(hash);
  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  unsigned int size = 0;
  if (digest == nullptr || X509_digest(certificate, digest, bytes.data(), &size) != 1) return {};
  return {bytes.begin(), bytes.begin() + size};
}

}  // namespace freshet::pg
