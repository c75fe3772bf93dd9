// hashtext, with which applications turn a name into the key of an advisory lock. It gives
// PostgreSQL's values, from Bob Jenkins's lookup3, since they also end up in tables.

#include <array>
#include <bit>

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

using State = std::array<uint32_t, 3>;

constexpr size_t kBlockBytes = 12;

// Adds the bytes as little-endian words. The last word's are moved up by `last_word_shift` bits.
void Absorb(std::string_view block, size_t last_word_shift, State& state) {
  for (size_t i = 0; i < block.size(); ++i) {
    const size_t shift = 8 * (i % 4) + (i >= 8 ? last_word_shift : 0);
    state[i / 4] += uint32_t{static_cast<uint8_t>(block[i])} << shift;
  }
}

void Mix(State& state) {
  size_t turn = 0;
  for (const int rotation : {4, 6, 8, 16, 19, 4}) {
    uint32_t& previous = state[(turn + 2) % 3];
    state[turn % 3] = (state[turn % 3] - previous) ^ std::rotl(previous, rotation);
    previous += state[(turn + 1) % 3];
    ++turn;
  }
}

void Finish(State& state) {
  size_t turn = 2;
  for (const int rotation : {14, 11, 25, 16, 4, 14, 24}) {
    const uint32_t previous = state[(turn + 2) % 3];
    state[turn % 3] = (state[turn % 3] ^ previous) - std::rotl(previous, rotation);
    ++turn;
  }
}

int32_t HashText(std::string_view text) noexcept {
  const uint32_t seed = 0x9E3779B9U + 3'923'095U + static_cast<uint32_t>(text.size());
  State state = {seed, seed, seed};
  for (; text.size() >= kBlockBytes; text.remove_prefix(kBlockBytes)) {
    Absorb(text.substr(0, kBlockBytes), 0, state);
    Mix(state);
  }
  Absorb(text, 8, state);
  Finish(state);
  return static_cast<int32_t>(state[2]);
}

}  // namespace

void RegisterTextHash(FunctionRegistry& registry) { registry.Add<HashText>("hashtext"); }

}  // namespace freshet
