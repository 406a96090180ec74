#include "real/record/openings.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "real/record/invocation.hpp"
#include "real/record/missing_names.hpp"

// A recording lasts from the first MPI_Init or MPI_Session_init until all of them are finalised.
// Without MPI, it lasts from the first communicator of NCCL until the process exits.

namespace orrery::recorder {
namespace {

std::mutex starting;
bool has_started = false;

void start(const char* folder, recording::Header header, const Abi& abi,
           std::vector<Opening> openings) {
  if (std::exchange(has_started, true)) {
    throw std::runtime_error(
        "it starts MPI again after ending it; keep one session open throughout");
  }
  const char* run = std::getenv(recording::run_variable);
  header.run = run != nullptr ? run : "";
  active = new Recorder(folder, header, abi, std::move(openings));
  takes_part = true;
  // A child must not write into its parent's file.
  if (::pthread_atfork(nullptr, nullptr, [] { active = nullptr; }) != 0) throw std::bad_alloc();
}

void end_opening(Invocation& call, const Opening& opening) {
  if (std::erase(call.recorder.openings, opening) == 0 || !call.recorder.openings.empty()) return;
  active = nullptr;
  require_cuda_traced();
  call.recorder.gpus.collect(true);
  call.recorder.ledger.write_tallies(call.recorder.writer);
  call.add({.operation = Operation::finalize});
  call.recorder.files.close();
}

// This completes the file early in MPI_Finalize, during which the launcher may end other ranks.
int end_world() {
  static constinit Function function{"", "MPI_Finalize",
                                     [](Invocation& call) {
                                       call.result = 0;
                                       end_opening(call, {});
                                     },
                                     Manner::blocking, false};
  return active == nullptr ? 0 : intercept(function, {}, __builtin_frame_address(0));
}

void end_session(Invocation& call) {
  end_opening(call, {call.abi.handle_in(call.arguments[0], 0)});
}

/// `session` points to the handle of a new session, or is 0.
void add_opening(const char* folder, Word session) {
  const std::lock_guard lock(starting);
  const std::optional<Abi> abi = abi_in_use();
  if (!abi) {
    throw std::runtime_error(
        "the program's MPI is neither Open MPI nor of MPICH's family, and lacks the standard ABI; "
        "link it with one of those");
  }
  const Opening opening{session == 0 ? std::nullopt : std::optional(abi->handle_in(session, 0))};
  if (Recorder* recorder = active) {
    const std::lock_guard own_lock(recorder->mutex);
    if (recorder->abi.library == nullptr)
      throw std::runtime_error("it starts MPI after NCCL; call MPI_Init first");
    if (std::ranges::count(recorder->openings, opening) > 0) return;
    recorder->openings.push_back(opening);
  } else {
    const Group all(opening, *abi);
    start(folder, {"", all.own_rank(), all.size(), abi->library, library_version()}, *abi,
          {opening});
  }
  if (!opening.session) call_when_finalising(end_world, *abi);
}

template <bool is_session>
int initialise(Function& function, const Arguments& arguments, const void* /*frame*/) {
  // MPI_Init may be built on another of these functions.
  static thread_local bool is_initialising = false;
  if (is_initialising) return call_real(function, arguments);
  is_initialising = true;
  const int result = call_real(function, arguments);
  is_initialising = false;
  try {
    static std::once_flag once;
    std::call_once(once, withdraw_missing_names);
    const char* folder = std::getenv(recording::folder_variable);
    if (result == 0 && folder != nullptr) add_opening(folder, is_session ? arguments[2] : 0);
  } catch (const std::exception& error) {
    give_up(error);
  }
  return result;
}

}  // namespace

void start_without_mpi(recording::Header header) {
  const std::lock_guard lock(starting);
  const char* folder = std::getenv(recording::folder_variable);
  if (has_started || folder == nullptr) return;
  start(folder, std::move(header), {}, {Opening()});
  if (std::atexit([] { end_world(); }) != 0) throw std::bad_alloc();
}

ORRERY_EXPORT(MPI_Init, "", initialise<false>, nullptr, blocking, false)
ORRERY_EXPORT(MPI_Init_thread, "", initialise<false>, nullptr, blocking, false)
ORRERY_EXPORT(MPI_Session_init, "", initialise<true>, nullptr, blocking, false)
ORRERY_WRAP(Session_finalize, end_session, blocking)

}  // namespace orrery::recorder
