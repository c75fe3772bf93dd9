// Locks on numbers whose meaning is the application's.

#include "sql/functions/advisory_locker.h"
#include "sql/functions/environment.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

using Level = AdvisoryLocker::Level;

AdvisoryLocker& LockerOf(const KernelCall& call) { return EnvironmentOf(call).advisory_locks(); }

template <Level kLevel, bool kShared>
AdvisoryLocker::Request RequestFor(int64_t key) {
  return {.key = key, .shared = kShared, .level = kLevel};
}

template <Level kLevel, bool kShared>
AdvisoryLocker::Request RequestFor(int32_t high, int32_t low) {
  const int64_t key = (int64_t{high} << 32) | static_cast<uint32_t>(low);
  return {.key = key, .is_pair = true, .shared = kShared, .level = kLevel};
}

// `Key` is one bigint or two integers.
template <Level kLevel, bool kShared, typename... Key>
struct Calls {
  static Void Lock(Key... key, const KernelCall& call) {
    LockerOf(call).Lock(RequestFor<kLevel, kShared>(key...));
    return {};
  }
  static bool TryLock(Key... key, const KernelCall& call) {
    return LockerOf(call).TryLock(RequestFor<kLevel, kShared>(key...));
  }
  static bool Unlock(Key... key, const KernelCall& call) {
    return LockerOf(call).Unlock(RequestFor<kLevel, kShared>(key...));
  }
};

Void UnlockAll(const KernelCall& call) {
  LockerOf(call).UnlockAll();
  return {};
}

template <bool kShared, typename... Key>
void RegisterForKey(FunctionRegistry& registry) {
  using OfSession = Calls<Level::kSession, kShared, Key...>;
  using OfTransaction = Calls<Level::kTransaction, kShared, Key...>;
  constexpr Volatility kVolatile = Volatility::kVolatile;
  const std::string suffix = kShared ? "_shared" : "";
  registry.Add<OfSession::Lock>("pg_advisory_lock" + suffix, kVolatile);
  registry.Add<OfSession::TryLock>("pg_try_advisory_lock" + suffix, kVolatile);
  registry.Add<OfSession::Unlock>("pg_advisory_unlock" + suffix, kVolatile);
  registry.Add<OfTransaction::Lock>("pg_advisory_xact_lock" + suffix, kVolatile);
  registry.Add<OfTransaction::TryLock>("pg_try_advisory_xact_lock" + suffix, kVolatile);
}

}  // namespace

void RegisterAdvisoryLocks(FunctionRegistry& registry) {
  RegisterForKey<false, int64_t>(registry);
  RegisterForKey<true, int64_t>(registry);
  RegisterForKey<false, int32_t, int32_t>(registry);
  RegisterForKey<true, int32_t, int32_t>(registry);
  registry.Add<UnlockAll>("pg_advisory_unlock_all", Volatility::kVolatile);
}

}  // namespace freshet
