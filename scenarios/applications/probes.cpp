#include "scenarios/applications/probes.hpp"

#include "scenarios/applications/application.hpp"
#include "scenarios/applications/probe_program.hpp"
#include "scenarios/exchange.hpp"
#include "support/require.hpp"

namespace orrery::scenarios {
namespace {

/// A probe with one send buffer and one receive buffer on each rank.
class MessageProgram : public ProbeProgram {
 public:
  explicit MessageProgram(const Instance& instance)
      : ProbeProgram(instance, std::vector(2, instance.run[arguments::bytes])) {}

 protected:
  void send(long rank, long peer, const Sink& sink, bool control = false) const {
    sink(Send{.peer = peer, .bytes = bytes(0), .from = {buffer(rank, 0)}, .control = control});
  }

  void receive(long rank, long peer, const Sink& sink) const {
    const Place to{buffer(rank, 1)};
    sink(Receive{peer, bytes(0), {&to, 1}});
  }
};

/// A step is a one-way trip. Only round trips can be timed, so a measurement takes twice the steps.
class PingPong final : public MessageProgram {
 public:
  explicit PingPong(const Instance& instance)
      : MessageProgram(instance), real_(instance.purpose != Purpose::model) {
    steps_.period = 2;
    if (!real_) return;
    steps_.count *= 2;
    steps_.share = 0.5;
  }

  void operations(long step, long rank, const Sink& sink) const override {
    rank == step % 2 ? send(rank, 1 - rank, sink, real_ && rank == 1)
                     : receive(rank, 1 - rank, sink);
    sink(Wait::messages);
  }

 private:
  bool real_;
};

/// A step is a window of messages. As in osu_bw, they share one buffer, and an empty reply ends the
/// window. Each rank in the first half sends to one in the second half.
class Stream : public MessageProgram {
 public:
  explicit Stream(const Instance& instance, bool both_ways = false)
      : MessageProgram(instance), both_ways_(both_ways) {
    if (instance.purpose != Purpose::model) {
      window_ = std::min(instance.steps, stream_window);
      steps_.count = (instance.steps + window_ - 1) / window_;
    }
    steps_.share =
        static_cast<double>(instance.steps) / static_cast<double>(steps_.count * window_);
  }

  void operations(long /*step*/, long rank, const Sink& sink) const override {
    const long pairs = run_.ranks() / 2;
    const long peer = (rank + pairs) % run_.ranks();
    for (long message = 0; message < window_; ++message) {
      if (both_ways_ || rank < pairs) send(rank, peer, sink);
      if (both_ways_ || rank >= pairs) receive(rank, peer, sink);
    }
    sink(Wait::messages);
    if (both_ways_) return;
    if (rank < pairs) {
      sink(Receive{.peer = peer, .residence = Residence::host});
    } else {
      sink(Send{.peer = peer, .residence = Residence::host, .control = true});
    }
    sink(Wait::messages);
  }

 private:
  bool both_ways_;
  long window_ = stream_window;
};

/// As osu_bibw, which needs no reply.
class TwoWayStream final : public Stream {
 public:
  explicit TwoWayStream(const Instance& instance) : Stream(instance, true) {}
};

/// As osu_mbw_mr.
class ManyStreams final : public Stream {
 public:
  explicit ManyStreams(const Instance& instance) : Stream(instance) {}
};

class Flows final : public MessageProgram {
 public:
  using MessageProgram::MessageProgram;

  void operations(long /*step*/, long rank, const Sink& sink) const override {
    const long peer = (rank + run_.ranks() / 2) % run_.ranks();
    send(rank, peer, sink);
    receive(rank, peer, sink);
    sink(Wait::messages);
  }
};

class EmptyLaunches final : public ProbeProgram {
 public:
  explicit EmptyLaunches(const Instance& instance) : ProbeProgram(instance, {}) {}

  void operations(long /*step*/, long /*rank*/, const Sink& sink) const override {
    const Call nothing;
    sink(Compute{.call = &nothing});
    sink(Wait::devices);
  }
};

class Copies final : public ProbeProgram {
 public:
  explicit Copies(const Instance& instance)
      : ProbeProgram(instance, std::vector(2, instance.run[arguments::bytes])) {}

  void operations(long /*step*/, long rank, const Sink& sink) const override {
    const Direction direction = run_[arguments::direction];
    Place near{buffer(rank, 0)};
    Place far{buffer(rank, 1),
              direction == Direction::between_devices ? run_.workers_per_rank() - 1 : Place::host};
    if (direction == Direction::to_device) std::swap(near, far);
    sink(Copy{.worker = 0, .direction = direction, .bytes = bytes(0), .to = far, .from = near});
    sink(Wait::devices);
  }
};

template <class Form>
class Probe : public Application {
 public:
  explicit Probe(std::string_view name, std::vector<const Argument*> own = {&arguments::bytes})
      : Application({.name = name,
                     .arguments = std::move(own),
                     .probe = true,
                     .sends_messages = std::is_base_of_v<MessageProgram, Form>}) {}

  std::unique_ptr<Program> program(const Instance& instance) const override {
    return std::make_unique<Form>(instance);
  }

  std::optional<Footprint> footprint(const Run& run) const override {
    return Footprint{.rank_bytes = static_cast<double>(run[arguments::bytes])};
  }

  void complete(Run& run) const override {
    if constexpr (std::is_same_v<Form, Flows> || std::is_same_v<Form, ManyStreams>) {
      require(run.ranks() % 2 == 0,
              "impossible layout: {} pairs the ranks; use an even number, not {}", traits().name,
              run.ranks());
    } else if (traits().sends_messages) {
      require(run.ranks() == 2,
              "impossible layout: {} takes 2 ranks, not {}; use nodes=2 for the network, or "
              "ranks_per_node=2 for one node",
              traits().name, run.ranks());
    }
  }

  Isolated isolated(const Run& run) const override {
    if (std::is_same_v<Form, PingPong>) return OneWayMessage{run[arguments::bytes]};
    return {};
  }
};

}  // namespace

const Application* applications::pingpong() {
  static const Probe<PingPong> one("pingpong");
  return &one;
}

const Application* applications::stream() {
  static const Probe<Stream> one("stream");
  return &one;
}

const Application* applications::two_way_stream() {
  static const Probe<TwoWayStream> one("two_way_stream");
  return &one;
}

const Application* applications::message_rate() {
  static const Probe<ManyStreams> one("message_rate");
  return &one;
}

const Application* applications::flows() {
  static const Probe<Flows> one("flows");
  return &one;
}

const Application* applications::launch() {
  static const Probe<EmptyLaunches> one("launch", {});
  return &one;
}

const Application* applications::copy() {
  static const Probe<Copies> one("copy", {&arguments::bytes, &arguments::direction});
  return &one;
}

}  // namespace orrery::scenarios
