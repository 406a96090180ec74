#pragma once

#include <atomic>
#include <tuple>

#include "real/record/recorder.hpp"

namespace orrery::recorder {

/// How a function's name begins or ends: MPI_Send, MPI_Isend or MPI_Send_init.
enum class Manner : std::uint8_t { blocking, nonblocking, persistent, polling };

class Invocation;

/// One exported name.
struct Function {
  const char* symbol;
  /// Without the P of the profiling interface.
  const char* name;
  void (*handler)(Invocation&);
  Manner manner;
  /// Its counts have 64 bits.
  bool is_large;
  std::atomic<void*> real = nullptr;
};

/// One call of the program, as its handler sees it.
class Invocation {
 public:
  Invocation(Recorder& own_recorder, Function& function, const Arguments& given, const void* frame);

  /// The first arguments, to be named by a structured binding.
  template <std::size_t count>
  std::array<Word, count> first() const {
    std::array<Word, count> words{};
    std::copy_n(arguments.begin(), count, words.begin());
    return words;
  }

  Manner manner() const { return function_.manner; }
  std::int64_t count_of(Word word) const;
  std::int64_t count_in(Word array, long index) const;

  /// Of a count and a datatype, which MPI may ignore if the count is 0.
  static std::int64_t size_bytes(std::int64_t count, Word datatype) {
    return count == 0 ? 0 : count * bytes_of(datatype);
  }

  /// Gives MPI room for that many statuses where the program ignores them.
  void need_statuses(std::size_t position, long count = 1);

  /// For the message about a run that is killed in this call.
  void waits_for(const Call& call);

  /// Makes the real call. False if that fails, and nothing is to be recorded.
  bool forward();

  /// In the function's manner. Its own arguments end before `position`, where a request follows.
  void start(Transfer transfer, std::size_t position);
  Request start_request(const Transfer& transfer);
  void end_request(const Request& request, Word status);
  void add(Call call, std::span<const recording::Share> shares = {});

  void set_outcome(Stopwatch::Outcome outcome) { outcome_ = outcome; }

  /// After the handler.
  void finish();

  Recorder& recorder;
  const Abi& abi = recorder.abi;
  Arguments arguments;
  /// MPI's return code, once it was called.
  std::optional<int> result;
  /// An exception is then the program's own, from its error handler.
  bool is_forwarding = false;

 private:
  Function& function_;
  const void* frame_;
  std::unique_lock<std::mutex> lock_{recorder.mutex};
  std::optional<std::int32_t> site_;
  Stopwatch::Outcome outcome_ = Stopwatch::Outcome::done;
};

/// Runs the function's handler while a recording is going on, and otherwise only the real function.
int intercept(Function& function, const Arguments& arguments, const void* frame);

/// The handlers of MPI_Init, which has none to run, and of MPI_Finalize.
inline constexpr void (*initialise)(Invocation&) = nullptr;
void finalise(Invocation& call);

}  // namespace orrery::recorder

#define ORRERY_EXPORT_SYMBOL(symbol, name, handler, manner, is_large)                           \
  extern "C" int symbol(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                        Word j, Word k, Word l, Word m, Word n) {                               \
    static constinit Function function{#symbol, name, (handler), Manner::manner, is_large};     \
    return intercept(function, {a, b, c, d, e, f, g, h, i, j, k, l, m, n},                      \
                     __builtin_frame_address(0));                                               \
  }

/// Fortran's bindings call the profiling names, so those are taken over too.
#define ORRERY_WRAP(name, handler, manner)                               \
  ORRERY_EXPORT_SYMBOL(MPI_##name, "MPI_" #name, handler, manner, false) \
  ORRERY_EXPORT_SYMBOL(PMPI_##name, "MPI_" #name, handler, manner, false)

/// For a function that has a twin with large counts since MPI 4.
#define ORRERY_WRAP_BOTH(name, handler, manner)                             \
  ORRERY_WRAP(name, handler, manner)                                        \
  ORRERY_EXPORT_SYMBOL(MPI_##name##_c, "MPI_" #name, handler, manner, true) \
  ORRERY_EXPORT_SYMBOL(PMPI_##name##_c, "MPI_" #name, handler, manner, true)
