// Following pointers through host code leaves its control flow and its stack alone.
// RUN: %build -std=c++20 -O0 -w -I%prefix/include %s -o %t && %t 2>&1 | count 0
// RUN: %build -std=c++20 -O2 -w -I%prefix/include %s -o %t && %t 2>&1 | count 0

#include "../Inputs/Helpers.h"

#include <coroutine>
#include <csetjmp>
#include <gpubounds/gpubounds.h>

KERNEL add(int *Y, int At) { ++Y[At]; }

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> Handle;
};

Task addTwice(int *First, int *Second) {
  int *Y = First;
  add<<<1, 1>>>(Y, 10);
  co_await std::suspend_always{};
  Y = Second;
  co_await std::suspend_always{};
  add<<<1, 1>>>(Y, 10);
}

Task assignLater(int *&Variable, int *Y) {
  Variable = Y;
  co_return;
}

void complete(Task Running) {
  while (!Running.Handle.done())
    Running.Handle.resume();
  Running.Handle.destroy();
}

void coroutine() {
  int *Y = zeros(100), *Chosen;
  complete(addTwice(Y, Y));
  Task Waiting = assignLater(Chosen, Y);
  Chosen = GPUBOUNDS_PART(Y, 1);
  complete(Waiting);
  add<<<1, 1>>>(Chosen, 10);
  REQUIRE(fetch(Y + 10) == 3);
}

std::jmp_buf Back;
[[gnu::noinline]] void jumpBack() { std::longjmp(Back, 1); }

void jump() {
  int *Y = zeros(100), *volatile Chosen = GPUBOUNDS_PART(Y, 1);
  if (!setjmp(Back))
    Chosen = Y, jumpBack();
  add<<<1, 1>>>(Chosen, 10);
  REQUIRE(fetch(Y + 10) == 1);
}

struct View { int *Y; long Depth; };
char *Deepest;

[[gnu::noinline]] void descend(const View &V) {
  if (V.Depth)
    return descend({V.Y, V.Depth - 1});
  Deepest = static_cast<char *>(__builtin_frame_address(0));
  add<<<1, 1>>>(V.Y, 10);
}

[[gnu::noinline]] static void loop(int *Y, long Rounds) {
  if (Rounds)
    return loop(Y, Rounds - 1);
  add<<<1, 1>>>(Y, 10);
}

void recursion() {
  int *Y = zeros(100);
  descend({Y + 1, 0});
  char *Top = Deepest;
  descend({Y + 1, 1000});
  REQUIRE(Top - Deepest <= 1000 * 256);
#ifdef __OPTIMIZE__
  loop(Y, opaque(10'000'000));
  REQUIRE(fetch(Y + 10) == 1);
#endif
  REQUIRE(fetch(Y + 11) == 2);
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(coroutine), SCENARIO(jump), SCENARIO(recursion)});
}
