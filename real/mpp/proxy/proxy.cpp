#include "real/mpp/proxy/proxy.hpp"

#include <cstring>
#include <map>
#include <string_view>

#include "real/machine.hpp"
#include "real/mpp/proxy/messages.hpp"
#include "real/mpp/proxy/protocol.hpp"
#include "real/program.hpp"
#include "support/error.hpp"

namespace orrery::real::mpp {
namespace {

using scenarios::Direction;

struct Region {
  std::byte* address = nullptr;
  long bytes = 0;
  Queue queue = Queue::transfer;
};

struct LocalDevice {
  std::unique_ptr<Device> device;
  std::map<std::byte*, Buffer> allocated{};
  /// Pinned buffers that are not in use, by size: pinning costs more than most copies.
  std::multimap<long, Buffer> staging{};

  Buffer borrow_staging(long bytes) {
    auto spare = staging.extract(bytes);
    return spare ? std::move(spare.mapped()) : Buffer(*device, Memory::host, bytes);
  }
};

void set_text(Reply& reply, std::string_view text) {
  reply.text.at(text.copy(reply.text.data(), reply.text.size() - 1)) = '\0';
}

class Proxy {
 public:
  Proxy(Executor& executor, const scenarios::Run& run, int head_rank)
      : executor_(executor), run_(run), head_(head_rank) {}

  Event take_notices() {
    Messages notices(executor_, notice_tag);
    for (Notice notice;;) {
      notices.receive(head_, notice);
      co_await notices;
      if (notice.kind == EventKind::exit) break;
      executor_.spawn(answer(notice));
    }
  }

 private:
  Event answer(Notice notice) {
    Reply reply{.tag = notice.tag};
    try {
      if (devices_.empty()) open();
      co_await perform(notice, reply);
    } catch (const std::exception& error) {
      const bool bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
      reply.outcome = bad_input ? Outcome::bad_input : Outcome::failed;
      set_text(reply,
               "proxy " + std::to_string(mpi::rank_in(MPI_COMM_WORLD)) + ": " + error.what());
    }
    Messages replies(executor_, reply_tag);
    replies.send_bytes(head_, &reply, offsetof(Reply, text) + std::strlen(reply.text.data()) + 1);
    co_await replies;
  }

  void open() {
    if (run_.on_gpu()) {
      for (auto& gpu : open_devices(run_, 0)) devices_.push_back({std::move(gpu)});
      return;
    }
    for (long core = 0; core < run_.workers_per_node; ++core) {
      devices_.push_back({this_machine().open_cpu(run_, 1)});
    }
  }

  Event perform(Notice notice, Reply& reply) {
    LocalDevice& local = devices_.at(notice.device);
    switch (notice.kind) {
      case EventKind::describe:
        return describe(*local.device, reply);
      case EventKind::allocate:
        return allocate(local, notice.tag, reply);
      case EventKind::release:
        return release(local, notice.tag);
      case EventKind::copy_to_device:
      case EventKind::copy_from_device:
        return copy_with_head(local, notice);
      case EventKind::copy_inside:
        return copy_inside(*local.device, notice.tag);
      case EventKind::send_to_peer:
      case EventKind::receive_from_peer:
        return copy_with_peer(local, notice);
      case EventKind::launch:
        return launch(*local.device, notice.tag);
      case EventKind::synchronize:
        return synchronize(*local.device, notice.tag);
      case EventKind::count_energy:
        return count_energy(reply);
      case EventKind::exit:
        break;
    }
    throw std::runtime_error("an event is of no known kind");
  }

  static Event describe(const Device& device, Reply& reply) {
    Result described;
    describe_hardware(described, device);
    set_text(reply, described.hardware + '\n' + described.libraries);
    co_return;
  }

  Event count_energy(Reply& reply) const {
    set_text(reply, std::to_string(counted_gpu_joules(run_, 0)));
    co_return;
  }

  Event allocate(LocalDevice& local, int tag, Reply& reply) {
    long bytes = 0;
    Memory memory{};
    Messages arguments(executor_, tag);
    arguments.receive(head_, bytes, memory);
    co_await arguments;
    Buffer buffer(*local.device, memory, bytes);
    reply.address = buffer.data();
    local.allocated.emplace(reply.address, std::move(buffer));
  }

  Event release(LocalDevice& local, int tag) {
    std::byte* address = nullptr;
    Memory memory{};
    Messages arguments(executor_, tag);
    arguments.receive(head_, address, memory);
    co_await arguments;
    local.allocated.erase(address);
  }

  Event copy_with_head(LocalDevice& local, Notice notice) {
    Region region;
    Messages messages(executor_, notice.tag);
    messages.receive(head_, region.address, region.bytes, region.queue);
    co_await messages;
    if (notice.kind == EventKind::copy_to_device) {
      co_await receive_fragments(local, region, head_, notice.tag);
      co_return;
    }
    messages.send(head_, region.bytes);
    co_await send_fragments(local, region, head_, notice.tag);
    co_await messages;
  }

  Event copy_with_peer(LocalDevice& local, Notice notice) {
    Region region;
    int peer = 0;
    Messages arguments(executor_, notice.tag);
    arguments.receive(head_, region.address, region.bytes, region.queue, peer);
    co_await arguments;
    Event transfer = notice.kind == EventKind::send_to_peer
                         ? send_fragments(local, region, peer, notice.tag)
                         : receive_fragments(local, region, peer, notice.tag);
    co_await transfer;
  }

  Event copy_inside(Device& device, int tag) {
    Region to;
    int source_device = 0;
    std::byte* from = nullptr;
    Messages arguments(executor_, tag);
    arguments.receive(head_, to.address, to.bytes, to.queue, source_device, from);
    co_await arguments;
    co_await copy(device, to.address, from, to.bytes, Direction::between_devices, to.queue);
  }

  Event copy(Device& device, std::byte* to, const std::byte* from, long bytes, Direction direction,
             Queue queue) {
    return executor_.on_device(device, queue,
                               [=, &device] { device.copy(to, from, bytes, direction, queue); });
  }

  /// A fragment is on the network while the next one leaves the device.
  Event send_fragments(LocalDevice& local, Region region, int rank, int tag) {
    const bool staged = !local.device->shares_host_memory();
    Buffer staging = staged ? local.borrow_staging(region.bytes) : Buffer();
    Messages fragments(executor_, tag);
    for (long index = 0; index < scenarios::fragments(region.bytes); ++index) {
      const scenarios::Range part = fragment_of(index, region.bytes);
      std::byte* data = (staged ? staging.data() : region.address) + part.first;
      if (staged) {
        co_await copy(*local.device, data, region.address + part.first, part.size(),
                      Direction::to_host, region.queue);
      }
      fragments.send_bytes(rank, data, part.size());
    }
    co_await fragments;
    if (staged) local.staging.emplace(region.bytes, std::move(staging));
  }

  Event receive_fragments(LocalDevice& local, Region region, int rank, int tag) {
    const bool staged = !local.device->shares_host_memory();
    Buffer staging = staged ? local.borrow_staging(region.bytes) : Buffer();
    std::byte* landing = staged ? staging.data() : region.address;
    std::vector<Messages> fragments(scenarios::fragments(region.bytes), {executor_, tag});
    for (long index = 0; index < std::ssize(fragments); ++index) {
      const scenarios::Range part = fragment_of(index, region.bytes);
      fragments[index].receive_bytes(rank, landing + part.first, part.size());
    }
    for (long index = 0; index < std::ssize(fragments); ++index) {
      co_await fragments[index];
      if (!staged) continue;
      const scenarios::Range part = fragment_of(index, region.bytes);
      co_await copy(*local.device, region.address + part.first, landing + part.first, part.size(),
                    Direction::to_device, region.queue);
    }
    if (staged) local.staging.emplace(region.bytes, std::move(staging));
  }

  Event launch(Device& device, int tag) {
    Launch launched;
    std::size_t call_bytes = 0;
    std::size_t operand_count = 0;
    Messages arguments(executor_, tag);
    arguments.receive(head_, launched.call.function, call_bytes, operand_count);
    co_await arguments;
    if (call_bytes > sizeof launched.call) throw std::runtime_error("a launch is malformed");

    std::vector<std::byte*> addresses(operand_count);
    std::vector<Extent> extents(operand_count);
    arguments.receive_bytes(head_, &launched.call, call_bytes);
    arguments.receive_bytes(head_, addresses.data(), std::span(addresses).size_bytes());
    arguments.receive_bytes(head_, extents.data(), std::span(extents).size_bytes());
    co_await arguments;

    std::vector<Operand> operands;
    for (std::size_t i = 0; i < operand_count; ++i)
      operands.push_back({addresses[i], extents[i].bytes, extents[i].handle});
    launched.operands = operands;
    Event finished =
        executor_.on_device(device, Queue::compute, [&] { device.launch({&launched, 1}); });
    co_await finished;
  }

  Event synchronize(Device& device, int tag) {
    Queue queue{};
    Messages messages(executor_, tag);
    messages.receive(head_, queue);
    co_await messages;
    messages.send(head_, queue);
    co_await messages;
    Event finished = executor_.on_device(device, queue, [&] {
      device.synchronize(queue);
      device.check_tasks();
    });
    co_await finished;
  }

  Executor& executor_;
  const scenarios::Run& run_;
  int head_;
  std::deque<LocalDevice> devices_;
};

}  // namespace

void serve_head(Executor& executor, const scenarios::Run& run, int head_rank) {
  Proxy proxy(executor, run, head_rank);
  executor.run(proxy.take_notices());
}

}  // namespace orrery::real::mpp
