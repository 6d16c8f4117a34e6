#pragma once

#include <stdexcept>
#include <string>

namespace abreast::pgas {

// Something that UPC leaves undefined, or the end of the job. `code` is the one that JavaScript sees.
class Error : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Error(const char* code, const Parts&... parts)
      : std::runtime_error((std::string() + ... + text(parts))), code(code) {}

  const char* const code;

 private:
  static std::string text(const std::string& part) { return part; }
  static std::string text(long long part) { return std::to_string(part); }
};

}  // namespace abreast::pgas
