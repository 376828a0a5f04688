#include "Solver/Solver.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace gpubounds;

namespace {

constexpr const char *Impossible = "(declare-const x Int)(assert (< x x))";

TEST(Solver, AnswersAndForgetsEachQuery) {
  Solver Z3({SOLVER_PATH});
  EXPECT_EQ(Z3.check(Impossible).Result, Answer::Unsat);
  Answer A = Z3.check("(declare-const x Int)(assert (= x " +
                          smtNumber(-pow2(70)) + "))",
                      {"x"});
  EXPECT_EQ(A.Result, Answer::Sat);
  EXPECT_EQ(A.Values, std::vector<Wide>{-pow2(70)});
  EXPECT_EQ(Z3.problem(), "");
}

TEST(Solver, SurvivesAMalformedQuery) {
  Solver Z3({SOLVER_PATH});
  EXPECT_EQ(Z3.check("(assert false) (assert (").Result, Answer::Unknown);
  EXPECT_EQ(Z3.check("(assert true)").Result, Answer::Sat);
}

TEST(Solver, GivesUpAtItsResourceLimit) {
  Solver Z3({SOLVER_PATH, 2000});
  Answer A = Z3.check("(declare-const x Int)(declare-const y Int)"
                      "(declare-const z Int)"
                      "(assert (= (+ (* x x x) (* y y y) (* z z z)) 33))");
  EXPECT_EQ(A.Result, Answer::Unknown);
  EXPECT_EQ(Z3.problem(), "");
}

TEST(Solver, NamesAMissingWorker) {
  Solver Z3({"/no/such/worker"});
  EXPECT_EQ(Z3.check(Impossible).Result, Answer::Unknown);
  EXPECT_NE(Z3.problem().find("/no/such/worker"), std::string::npos);
}

/// Puts a shell script in the worker's place.
class BrokenWorker : public testing::Test {
protected:
  SolverOptions script(const std::string &Body, unsigned TimeoutMs = 10000) {
    std::ofstream(Path) << "#!/bin/sh\n" << Body << "\n";
    std::filesystem::permissions(Path, std::filesystem::perms::owner_all);
    return {Path, 1000, TimeoutMs};
  }
  SolverOptions replying(const std::string &Reply) {
    return script("printf '" + Reply + "\\0'; exec sleep 60");
  }
  void TearDown() override {
    std::filesystem::remove(Path);
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a worker was left behind";
  }

  std::string Path = testing::TempDir() + "worker" + std::to_string(getpid());
};

TEST_F(BrokenWorker, GetsLessAfterGivingUpOnce) {
  // It gives up on a query that says so, and else answers with its limit.
  Solver Z3(script(R"(exec bash -c 'while read -r -d "" Q; do
    [[ $Q == *hard* ]] && printf "unknown\0" || printf "sat ${Q%% *}\0"; done')"));
  Z3.bePatientOnce();
  auto LimitFor = [&](const char *Query) {
    return Z3.check(Query, {"x"}).Values;
  };
  EXPECT_EQ(LimitFor("first"), std::vector<Wide>{1000});
  Z3.check("hard");
  Z3.check("also hard");
  EXPECT_EQ(LimitFor("second"), std::vector<Wide>{100});
  EXPECT_EQ(LimitFor("first"), std::vector<Wide>{1000});
}

TEST_F(BrokenWorker, HangingIsKilled) {
  Solver Z3(script("exec sleep 60", 50));
  EXPECT_EQ(Z3.check(Impossible).Result, Answer::Unknown);
  EXPECT_NE(Z3.problem(), "");
}

TEST_F(BrokenWorker, DyingRaisesNoSignal) {
  Solver Z3(script("exit 1"));
  EXPECT_EQ(Z3.check(std::string(4 << 20, ' ')).Result, Answer::Unknown);
  EXPECT_NE(Z3.problem(), "");
}

TEST_F(BrokenWorker, RubbishIsUnknown) {
  EXPECT_EQ(Solver(replying("sat 7")).check("", {"x"}).Result, Answer::Sat);
  for (const char *Reply : {"", "unsatisfied", "sat", "sat 1 2", "sat 1x",
                            "sat 99999999999999999999999999999999999999999"})
    EXPECT_EQ(Solver(replying(Reply)).check("", {"x"}).Result, Answer::Unknown)
        << Reply;
}

} // namespace
