// What binds a SCRAM login to its TLS connection.
#pragma once

#include <string>

struct x509_st;

namespace freshet::pg {

// RFC 5929's tls-server-end-point. A signature without a hash, such as Ed25519's, has none.
std::string EndPointOf(x509_st* certificate);

}  // namespace freshet::pg
