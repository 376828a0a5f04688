#include "Runtime/Report/ScriptTensors.h"
#include "Support/Symbols.h"

#include <array>
#include <future>
#include <thread>

namespace gpubounds {

std::string ScriptTensors::describe(uint64_t Pointer) {
  constexpr std::chrono::seconds Patience(1);
  Describer Own = Ask;
  if (!Own)
    return "";
  // The thread that has the interpreter's lock may be waiting for this one.
  std::packaged_task<std::string()> Question([Own, Pointer] {
    std::array<char, 256> Text{};
    Own(Pointer, Text.data(), Text.size());
    return std::string(Text.data());
  });
  std::future<std::string> Answer = Question.get_future();
  std::thread(std::move(Question)).detach();
  if (Answer.wait_for(Patience) == std::future_status::ready)
    return Answer.get();
  Ask = nullptr;
  return "";
}

void ScriptTensors::leaveInterpreter() const {
  int (*HasLock)() = nullptr;
  void *(*Release)() = nullptr;
  if (Ask && findSymbol(HasLock, "PyGILState_Check") &&
      findSymbol(Release, "PyEval_SaveThread") && HasLock())
    Release();
}

} // namespace gpubounds
