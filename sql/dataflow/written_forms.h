// The value of a group key whose type has several forms. A group of 2.5 and 2.50 shows the form
// that came first, and the other once no row is written that way.
#pragma once

#include <string>
#include <vector>

#include "sql/functions/aggregate.h"

namespace freshet {

class WrittenForms final : public Accumulator {
 public:
  explicit WrittenForms(Type type) : type_(type) {}

  void Resize(size_t groups) override { forms_.resize(groups); }
  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> weights) override;

  // Only of groups that have rows.
  Column Results(std::span<const uint32_t> groups, RowErrors* errors) const override;

  void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const override;
  void Load(std::span<const uint32_t> groups, std::span<const char*> ins) override;
  size_t bytes() const override {
    return forms_.capacity() * sizeof(std::vector<Form>) + form_bytes_;
  }

 private:
  struct Form {
    std::string row;
    int64_t weight;
  };

  void Add(uint32_t group, std::string_view row, int64_t weight);

  Type type_;
  std::vector<std::vector<Form>> forms_;  // By group.
  size_t form_bytes_ = 0;
};

}  // namespace freshet
