#pragma once

#include <atomic>
#include <tuple>

#include "real/record/recorder.hpp"

namespace orrery::recorder {

/// The flavour of an MPI function, as in MPI_Send, MPI_Isend, MPI_Send_init and MPI_Test.
enum class Manner : std::uint8_t { blocking, nonblocking, persistent, polling };

class Invocation;

/// One symbol that the recorder exports.
struct Function {
  const char* symbol;
  /// The name without the P of the profiling interface.
  const char* name;
  void (*handler)(Invocation&);
  Manner manner;
  /// Whether its counts have 64 bits.
  bool is_large;
  std::atomic<void*> real = nullptr;
};

/// One call by the program, as its handler sees it.
class Invocation {
 public:
  /// A call of a GPU's runtime has no `frame`, and its site is the function alone.
  Invocation(Recorder& own_recorder, Function& function, const Arguments& given, const void* frame);

  /// The first arguments, to be named by a structured binding.
  template <std::size_t count>
  std::array<Word, count> first() const {
    std::array<Word, count> words{};
    std::copy_n(arguments.begin(), count, words.begin());
    return words;
  }

  Manner manner() const { return function_.manner; }
  std::string_view symbol() const { return function_.symbol; }
  std::int64_t count_of(Word word) const;
  std::int64_t count_in(Word array, long index) const;

  /// The size of `count` elements. If that is 0 the datatype is not read, as MPI may ignore it.
  static std::int64_t size_bytes(std::int64_t count, Word datatype) {
    return count == 0 ? 0 : count * bytes_of(datatype);
  }

  /// If the program passed MPI_STATUS_IGNORE at `position`, substitutes room for `count` statuses.
  void need_statuses(std::size_t position, long count = 1);

  /// Notes the peer and tag, for the error message if the run is killed in this call.
  void waits_for(const Call& call);

  /// Makes the real call. Returns false if it fails, in which case nothing should be recorded.
  bool forward();

  /// The two halves of that, where others make the real call. The second returns false if the
  /// recording has ended meanwhile.
  void pause() { lock_.unlock(); }
  bool resume(int returned);

  /// Where the data of the buffer in these arguments is.
  recording::Buffer buffer_at(std::initializer_list<std::size_t> positions) const;

  std::int32_t site();

  /// Records the transfer as blocking, nonblocking or persistent, according to manner(). `position`
  /// is just past the arguments of the blocking form, where a request follows.
  void start(Transfer transfer, std::size_t position);
  Request start_request(const Transfer& transfer);
  void end_request(const Request& request, Word status);
  void add(Call call, std::span<const recording::Share> shares = {});
  /// A call of NCCL brings its own site. The times are filled in.
  void add(Call call, recording::GpuCall on_gpu);

  /// Notes a request that starts nothing that is recorded. `position` is as for start().
  void start_unrecorded(std::size_t position);

  /// Keeps the time of the real call at its measured length. Call it before any add().
  void keep(const Unmodelled& as);
  void keep(recording::Tally::Kind kind = recording::Tally::unmodelled_communication) {
    keep({kind, function_.name});
  }

  /// Leaves out of the call's time what timing its work has added.
  void discount(std::int64_t nanoseconds) { recorder.ledger.discount(times_, nanoseconds); }

  void found_nothing() { is_empty_poll_ = true; }

  /// Call this after the handler.
  void finish();

  Recorder& recorder;
  const Abi& abi = recorder.abi;
  Arguments arguments;
  /// MPI's return code, once the real function has been called.
  std::optional<int> result;
  /// True during the real call. An exception then comes from the program's own error handler.
  bool is_forwarding = false;

 private:
  recording::Interval take_time_before(Call& call);

  Function& function_;
  const void* frame_;
  std::unique_lock<std::mutex> lock_{recorder.mutex};
  std::optional<std::int32_t> site_;
  Ledger::Entry times_ =
      recorder.ledger.enter(function_.manner == Manner::polling, frame_ == nullptr);
  std::int64_t earlier_calls_ = recorder.writer.calls();
  std::optional<Unmodelled> kept_;
  bool has_added_ = false;
  bool is_empty_poll_ = false;
};

/// Runs the function's handler while a recording is going on, and otherwise only the real function.
int intercept(Function& function, const Arguments& arguments, const void* frame);

/// The recorder, while a recording is going on. It is never destroyed, since a program may call MPI
/// from its own destructors.
extern std::atomic<Recorder*> active;

/// Keeps nested calls from being recorded: MPI calls itself and the GPU's runtime, and the Fortran
/// bindings call C's.
extern constinit thread_local bool is_inside;

/// Whether this thread has started the recording, or made a call that is in it.
extern constinit thread_local bool takes_part;

/// Ends the recording, and leaves the reason in its folder. The program runs on.
void give_up(const std::exception& error);

int call_real(Function& function, const Arguments& arguments);

}  // namespace orrery::recorder

#define ORRERY_EXPORT_SYMBOL(symbol, name, entry, handler, manner, is_large)                    \
  extern "C" int symbol(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                        Word j, Word k, Word l, Word m, Word n) {                               \
    static constinit Function function{#symbol, name, (handler), Manner::manner, is_large};     \
    return (entry)(function, {a, b, c, d, e, f, g, h, i, j, k, l, m, n},                        \
                   __builtin_frame_address(0));                                                 \
  }

/// The Fortran bindings call the PMPI_ names, so those are intercepted too.
#define ORRERY_EXPORT(symbol, ...)          \
  ORRERY_EXPORT_SYMBOL(symbol, __VA_ARGS__) \
  ORRERY_EXPORT_SYMBOL(P##symbol, __VA_ARGS__)

#define ORRERY_WRAP(name, handler, manner) \
  ORRERY_EXPORT(MPI_##name, "MPI_" #name, intercept, handler, manner, false)

/// For a function that also has a large-count (_c) version since MPI 4.
#define ORRERY_WRAP_BOTH(name, handler, manner) \
  ORRERY_WRAP(name, handler, manner)            \
  ORRERY_EXPORT(MPI_##name##_c, "MPI_" #name, intercept, handler, manner, true)
