// Turns text in one of MySQL's character sets into a text value.
#pragma once

#include <iconv.h>

#include <memory>
#include <string>
#include <string_view>

namespace freshet::mysql {

bool IsReadableCharset(std::string_view charset);
bool HasFourByteCharacters(std::string_view charset);

class TextConverter {
 public:
  explicit TextConverter(std::string_view charset);  // A readable one.

  // NUL, and bytes that stand for no character, become U+FFFD. The result points into `bytes`, or
  // lasts until the next call.
  std::string_view Convert(std::string_view bytes);

  bool has_replaced() const { return has_replaced_; }  // In the last call.

 private:
  struct Closer {
    void operator()(iconv_t converter) const { iconv_close(converter); }
  };

  void Transcode(std::string_view bytes);

  std::unique_ptr<void, Closer> converter_;
  bool is_utf8_;
  bool is_latin1_;
  size_t unit_bytes_;
  bool has_replaced_ = false;
  std::string text_;
};

}  // namespace freshet::mysql
