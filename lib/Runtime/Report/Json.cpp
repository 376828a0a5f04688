#include "Runtime/Report/Json.h"

#include <nlohmann/json.hpp>

namespace gpubounds {

Json::Json(const std::string &String)
    : Text(nlohmann::json(String).dump(
          -1, ' ', /*ensure_ascii=*/true,
          nlohmann::json::error_handler_t::replace)) {}

void Json::append(std::string_view Item) {
  if (Text.size() > 2 && !Item.empty())
    Text.insert(Text.size() - 1, ",");
  Text.insert(Text.size() - 1, Item);
}

Json &Json::set(const char *Key, const Json &Value) {
  append(Json(std::string(Key)).Text + ":" + Value.Text);
  return *this;
}

Json &Json::merge(const Json &Other) {
  append(std::string_view(Other.Text).substr(1, Other.Text.size() - 2));
  return *this;
}

} // namespace gpubounds
