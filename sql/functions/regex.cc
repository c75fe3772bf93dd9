#include "sql/functions/regex.h"

#include <re2/re2.h>

#include <string>
#include <vector>

#include "sql/functions/characters.h"
#include "sql/functions/compiled.h"
#include "sql/functions/regex_syntax.h"

namespace freshet {
namespace {

RE2::Options OptionsFor(const TranslatedRegex& translated) {
  RE2::Options options(RE2::Quiet);
  options.set_longest_match(!translated.prefers_shortest);
  return options;
}

}  // namespace

struct Regex::Impl {
  explicit Impl(const TranslatedRegex& translated)
      : program(translated.text, OptionsFor(translated)),
        prefers_shortest(translated.prefers_shortest),
        can_split_character(translated.can_split_character) {
    if (!program.ok()) ThrowRegexTooComplex();
    groups.resize(program.NumberOfCapturingGroups() + 1);
  }

  bool Capture(std::string_view text, size_t start, size_t end, RE2::Anchor anchor) {
    return program.Match(text, start, end, anchor, groups.data(), static_cast<int>(groups.size()));
  }

  // RE2 has no shortest match, but its first one starts at the same place and is seldom longer.
  void Shorten(std::string_view text) {
    const size_t start = groups[0].data() - text.data();
    const auto ends_by = [&](size_t end) {
      return program.Match(text, start, end, RE2::ANCHOR_START, nullptr, 0);
    };
    size_t low = start;
    size_t high = start + groups[0].size();
    if (low == high || !ends_by(--high)) return;
    while (low < high) {
      const size_t middle = (low + high) / 2;
      if (ends_by(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    Capture(text, start, high, RE2::ANCHOR_BOTH);
  }

  RE2 program;
  bool prefers_shortest;
  bool can_split_character;
  std::vector<re2::StringPiece> groups;
};

const Regex& Regex::Of(std::string_view pattern, std::string_view flags) {
  thread_local std::string source;
  return Compiled<Regex>(source.assign(flags).append("/").append(pattern));
}

Regex::Regex(std::string_view source) {
  const size_t slash = source.find('/');
  impl_ = std::make_unique<Impl>(TranslateRegex(source.substr(slash + 1), source.substr(0, slash)));
}

Regex::~Regex() = default;

size_t Regex::group_count() const { return impl_->groups.size() - 1; }

bool Regex::Matches(std::string_view text) const {
  if (impl_->can_split_character) return Find(text, 0);
  return impl_->program.Match(text, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

bool Regex::Find(std::string_view text, size_t start) const {
  if (text.data() == nullptr) text = "";  // A null pointer marks a group that took no part.
  while (start <= text.size() && impl_->Capture(text, start, text.size(), RE2::UNANCHORED)) {
    start = Match().data() - text.data();
    if (start == text.size() || !IsContinuationByte(text[start])) {
      if (impl_->prefers_shortest) impl_->Shorten(text);
      return true;
    }
    ++start;
  }
  return false;
}

std::optional<std::string_view> Regex::Group(size_t number) const {
  if (number > group_count() || impl_->groups[number].data() == nullptr) return std::nullopt;
  return std::string_view(impl_->groups[number].data(), impl_->groups[number].size());
}

std::string_view Regex::Match() const { return {impl_->groups[0].data(), impl_->groups[0].size()}; }

}  // namespace freshet
