// Writes JSON. The runtime cannot use LLVM's writer, and nlohmann's header is
// too slow to compile in each file that makes a report.
#pragma once

#include "Support/Expr.h"

#include <string_view>

namespace gpubounds {

/// One value, already in text.
class Json {
public:
  Json(Wide Number) : Text(toString(Number)) {}
  /// Bytes that are not UTF-8 become U+FFFD.
  Json(const std::string &String);
  template <size_t Size>
  Json(const char (&String)[Size]) : Json(std::string(String)) {}
  template <class T> Json(const std::vector<T> &Values) : Text("[]") {
    for (const T &Value : Values)
      append(Json(Value).Text);
  }

  static Json object() { return Json(); }
  /// Adds a member to an object.
  Json &set(const char *Key, const Json &Value);
  /// Adds all the members of another.
  Json &merge(const Json &Other);

  const std::string &text() const { return Text; }

private:
  Json() : Text("{}") {}
  void append(std::string_view Item);

  std::string Text;
};

} // namespace gpubounds
