#include "transport.hpp"

#include "sim/smpi/runtime/process.hpp"

#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>

#include <algorithm>

namespace headroom::smpi {

struct Flight {
  simgrid::s4u::CommPtr comm;
};

namespace {

// The generated cluster's cost of a send. A verdict needs the order of events, not their exact times.
constexpr double kLatency = 1e-6;
constexpr double kBytesPerSecond = 1e10;
/// Too little for SimGrid's clock, and enough for its heap: ranks that wake together do so in their order.
constexpr double kRankOrder = 1e-14;

constexpr std::size_t kMostInFlight = 16;
/// Beyond this many bytes of copies, an eager sender lends its buffer and waits as long as others can go on.
constexpr std::int64_t kMostBuffered = std::int64_t{512} << 20;

void sleep_while_sending(std::int64_t bytes) {
  simgrid::s4u::this_actor::sleep_for(kLatency + kRankOrder * me().rank + static_cast<double>(bytes) / kBytesPerSecond);
}

std::shared_ptr<Flight> take_off(Transmission& transmission) {
  if (!transmission.flight) {
    transmission.flight = std::make_shared<Flight>(Flight{simgrid::s4u::Comm::sendto_async(
        transmission.from->host, transmission.to->host, static_cast<std::uint64_t>(transmission.bytes))});
    transmission.from->outbox.push_back(transmission.flight);
  }
  return transmission.flight;
}

} // namespace

void await(const std::shared_ptr<Flight>& flight) {
  if (flight) flight->comm->wait();
}

bool has_landed(const std::shared_ptr<Flight>& flight) { return !flight || flight->comm->test(); }

void Transport::pace(Process& process, const Event& event) {
  const Action action = event.call->action;
  if ((action != Action::Send && action != Action::SendReceive && action != Action::Start) ||
      event.call->timing == Timing::Persistent)
    return;
  if (run().job.generated_platform) {
    if (run().machine.ranks() > 1) sleep_while_sending(std::max<std::int64_t>(event.send.bytes(), 0));
    return;
  }
  for (; process.outbox.size() >= kMostInFlight; process.outbox.pop_front()) await(process.outbox.front());
}

void Transport::note_leg(std::vector<Leg>& legs, Leg leg) {
  if (leg.from == leg.to) return;
  if (!legs.empty() && (run().job.generated_platform || (legs.back().from == leg.from && legs.back().to == leg.to)))
    legs.back().bytes += leg.bytes;
  else
    legs.push_back(leg);
}

void Transport::pass_time(const std::vector<Leg>& legs) {
  const auto host = [](Rank rank) { return run().processes[static_cast<std::size_t>(rank)]->host; };
  if (legs.empty() || run().job.generated_platform) {
    sleep_while_sending(legs.empty() ? 0 : legs[0].bytes);
    return;
  }
  std::vector<simgrid::s4u::CommPtr> under_way;
  for (const auto& [from, to, bytes] : legs)
    under_way.push_back(simgrid::s4u::Comm::sendto_async(host(from), host(to), static_cast<std::uint64_t>(bytes)));
  for (const auto& comm : under_way) comm->wait();
}

std::shared_ptr<Transmission> Transport::send(Process& process, Buffer data, Form mode, std::size_t& position) {
  const Notifications& notifications = run().judge.state().notifications;
  const QueuedMessage letter = notifications.sent.at(position++);
  if (letter.place == 0) return nullptr;
  auto transmission = std::make_shared<Transmission>();
  transmission->bytes = data.bytes();
  transmission->lost = run().memory.is_folded(data.address());
  transmission->data = std::move(data);
  transmission->from = &process;
  transmission->to = run().processes[static_cast<std::size_t>(letter.destination)].get();
  transmission->sender = letter.sender;
  transmission->tag = letter.tag;
  transmission->synchronous = mode == Form::Synchronous;
  transmission->buffered = mode == Form::Buffered;
  transmission->rendezvous = letter.rendezvous && mode != Form::Buffered;
  sent_[letter.place] = transmission;
  begun_.push_back(transmission);
  return transmission;
}

std::shared_ptr<Reception> Transport::receive(Process& process, Buffer data, bool from_nobody, std::size_t& position) {
  auto reception = std::make_shared<Reception>();
  reception->data = std::move(data);
  reception->to = &process;
  reception->done = from_nobody;
  reception->place = run().judge.state().notifications.posted.at(position++);
  if (!from_nobody) posted_[reception->place] = reception;
  return reception;
}

void Transport::cancel(Reception& reception) {
  posted_.erase(reception.place);
  reception.done = true;
  reception.status.cancelled = 1;
}

Transport::Ranks Transport::carry(Notifications& notifications) {
  // Copying can fault in a shared window, and that raises events: so first take what is to be done.
  boost::container::small_vector<std::pair<std::shared_ptr<Transmission>, std::shared_ptr<Reception>>, 2> matched;
  for (const auto& [message, receive] : notifications.matches) {
    auto transmission = sent_.extract(message);
    auto reception = posted_.extract(receive);
    matched.emplace_back(transmission ? transmission.mapped() : nullptr, reception ? reception.mapped() : nullptr);
  }
  Ranks woken(notifications.woken.begin(), notifications.woken.end());
  notifications.clear();
  const auto begun = std::exchange(begun_, {});
  for (const auto& [transmission, reception] : matched)
    if (transmission && deliver(*transmission, reception.get())) woken.push_back(transmission->from->rank);
  for (const auto& transmission : begun)
    if (!transmission->done && !transmission->rendezvous &&
        (transmission->buffered || buffered_ + transmission->bytes <= kMostBuffered))
      buffer(*transmission);
  if (run().job.generated_platform) return woken;

  // Starting a transfer lets other ranks run, so the data is in place before.
  for (const auto& transmission : begun)
    if (!transmission->rendezvous) take_off(*transmission);
  for (const auto& [transmission, reception] : matched)
    if (transmission && reception) reception->flight = take_off(*transmission);
  return woken;
}

bool Transport::deliver(Transmission& transmission, Reception* reception) {
  if (reception != nullptr) {
    const std::int64_t bytes = std::min(transmission.bytes, reception->data.bytes());
    if (!transmission.lost && !run().memory.is_folded(reception->data.address()))
      transmission.data.copy_to(reception->data, bytes);
    reception->status = {transmission.sender, transmission.tag,
                         bytes < transmission.bytes ? MPI_ERR_TRUNCATE : MPI_SUCCESS, 0, 0};
    set_bytes(reception->status, bytes);
    reception->done = true;
  }
  if (transmission.copy) {
    buffered_ -= transmission.bytes;
    run().memory.release_real(transmission.bytes);
  }
  transmission.copy.reset();
  transmission.data = {};
  return !std::exchange(transmission.done, true);
}

void Transport::buffer(Transmission& transmission) {
  transmission.done = true;
  copy(transmission);
}

void Transport::copy(Transmission& transmission) {
  if (transmission.copy) return;
  transmission.lost = transmission.lost || !run().memory.reserve_real(transmission.bytes);
  if (transmission.lost) return;
  buffered_ += transmission.bytes;
  transmission.copy = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(transmission.bytes));
  const Buffer own = Buffer::of_bytes(transmission.copy.get(), transmission.bytes);
  std::exchange(transmission.data, own).copy_to(own, transmission.bytes);
}

bool Transport::buffer_all(bool rendezvous_too) {
  bool any = false;
  for (const auto& [place, transmission] : sent_) {
    if (transmission->done || transmission->synchronous || (transmission->rendezvous && !rendezvous_too)) continue;
    buffer(*transmission);
    any = true;
  }
  return any;
}

} // namespace headroom::smpi
