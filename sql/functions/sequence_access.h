// What nextval and its like ask of their session. A sequence is named by its OID.
#pragma once

#include <cstdint>

namespace freshet {

// Each checks the privileges of the current role. No rollback undoes Next or Set.
class SequenceAccess {
 public:
  virtual ~SequenceAccess() = default;

  virtual int64_t Next(uint32_t sequence) = 0;
  virtual void Set(uint32_t sequence, int64_t value, bool is_called) = 0;

  // What this session last got from that sequence, and from any.
  virtual int64_t Current(uint32_t sequence) = 0;
  virtual int64_t Last() = 0;
};

}  // namespace freshet
