#include "Solver/Worker.h"
#include "Support/Channel.h"

#include <cstdlib>
#include <malloc.h>
#include <poll.h>
#include <sstream>
#include <sys/mman.h>
#include <thread>
#include <z3++.h>

namespace gpubounds {
namespace {

class Session {
public:
  /// A request is a line with the resource limit and the wanted constants,
  /// and then the query.
  std::string answer(const std::string &Request) {
    std::istringstream Header(Request.substr(0, Request.find('\n')));
    unsigned Limit = 0;
    Header >> Limit;
    z3::expr_vector Assertions =
        Context.parse_string(Request.c_str() + Request.find('\n') + 1);
    // A new one each time, so that no answer depends on earlier ones. The
    // default solver runs tactics that ignore their limits.
    z3::solver Core(Context, z3::solver::simple());
    Core.set("rlimit", Limit);
    for (const z3::expr &Assertion : Assertions)
      Core.add(Assertion);
    z3::check_result Result = Core.check();
    std::string Reply = Result == z3::unsat ? "unsat" : "unknown";
    if (Result == z3::sat) {
      Reply = "sat";
      z3::model Model = Core.get_model();
      for (std::string Name; Header >> Name;) {
        z3::expr Value = Model.eval(Context.int_const(Name.c_str()), true);
        Reply += std::string(" ") + Z3_get_numeral_string(Context, Value);
      }
    }

    return Reply;
  }

private:
  z3::context Context;
};

/// Z3 may be deep in a query when the client is killed.
void exitWhenOrphaned(int Socket) {
  pollfd Closed{Socket, POLLRDHUP, 0};
  while (poll(&Closed, 1, -1) < 0)
    ;
  std::_Exit(0);
}

/// A context starts by filling 16 MB of tables. Faulting those in by small
/// pages takes longer than most files' queries do. This is only advice.
void preferHugePages() {
  constexpr size_t HugePage = 2 << 20, Bytes = 10 * HugePage;
  mallopt(M_MMAP_THRESHOLD, Bytes + 2 * HugePage);
  mallopt(M_TRIM_THRESHOLD, 4 * Bytes);
  if (void *Heap = std::aligned_alloc(HugePage, Bytes)) {
    madvise(Heap, Bytes, MADV_HUGEPAGE);
    std::free(Heap);
  }
}

} // namespace

void serveSolver(int Socket) {
  preferHugePages();
  std::thread(exitWhenOrphaned, Socket).detach();
  // This complete procedure for nonlinear reals does not count its work.
  z3::set_param("smt.arith.nl.nra", false);
  std::optional<Session> Current;
  while (std::optional<std::string> Request = receiveMessage(Socket, -1)) {
    std::string Reply;
    try {
      if (!Current)
        Current.emplace();
      Reply = Current->answer(*Request);
    } catch (const z3::exception &Error) {
      Reply = std::string("error ") + Error.msg();
      Current.reset();
    }
    if (!sendMessage(Socket, Reply, -1))
      break;
  }
}

std::string z3Version() { return Z3_get_full_version(); }

} // namespace gpubounds
