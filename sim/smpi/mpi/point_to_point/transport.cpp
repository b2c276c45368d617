#include "transport.hpp"

#include "sim/smpi/runtime/process.hpp"

#include <algorithm>

namespace headroom::smpi {

namespace {

const NetworkTransferPtr& transfer_of(Transmission& transmission) {
  if (!transmission.transfer)
    transmission.transfer = run().network->start(transmission.from, transmission.to, transmission.bytes);
  return transmission.transfer;
}

} // namespace

std::shared_ptr<Transmission> Transport::send(Buffer data, Form mode, std::size_t& position) {
  const auto [message, sequence] = run().judge.state().notifications.sent.at(position++);
  if (sequence == 0) return nullptr;

  auto transmission = make_pooled<Transmission>();
  transmission->bytes = data.bytes();
  transmission->lost = run().memory.is_folded(data.address());
  transmission->data = std::move(data);
  transmission->from = message.source;
  transmission->to = message.destination;
  transmission->sender = message.sender;
  transmission->tag = message.tag;
  transmission->synchronous = mode == Form::Synchronous;
  transmission->buffered = mode == Form::Buffered;
  transmission->rendezvous = message.rendezvous && mode != Form::Buffered;
  sent_[sequence] = transmission;
  begun_.push_back(transmission);
  return transmission;
}

std::shared_ptr<Reception> Transport::receive(Buffer data, bool from_nobody, std::size_t& position) {
  auto reception = make_pooled<Reception>();
  reception->data = std::move(data);
  reception->done = from_nobody;
  reception->sequence = run().judge.state().notifications.posted.at(position++);
  if (!from_nobody) posted_[reception->sequence] = reception;
  return reception;
}

void Transport::cancel(Reception& reception) {
  posted_.erase(reception.sequence);
  reception.done = true;
  reception.status.cancelled = 1;
}

Transport::Ranks Transport::carry(Notifications& notifications) {
  Ranks woken(notifications.woken.begin(), notifications.woken.end());
  if (begun_.empty() && notifications.matches.empty()) {
    notifications.clear();
    return woken;
  }
  // Copying can fault in a shared window, and that raises events: so first take what is to be done.
  boost::container::small_vector<std::pair<std::shared_ptr<Transmission>, std::shared_ptr<Reception>>, 2> matched;
  for (const auto& [message, receive] : notifications.matches) {
    auto transmission = sent_.extract(message);
    auto reception = posted_.extract(receive);
    matched.emplace_back(transmission ? std::move(transmission.mapped()) : nullptr,
                         reception ? std::move(reception.mapped()) : nullptr);
  }
  notifications.clear();
  const auto begun = std::exchange(begun_, {});
  for (const auto& [transmission, reception] : matched)
    if (transmission && deliver(*transmission, reception.get())) woken.push_back(transmission->from);
  for (const auto& transmission : begun) buffer_if_eager(*transmission);

  // Starting a transfer lets other ranks run, so the data is in place before.
  for (const auto& transmission : begun)
    if (!transmission->rendezvous) transfer_of(*transmission);
  for (const auto& [transmission, reception] : matched)
    if (transmission && reception) reception->transfer = transfer_of(*transmission);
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
    spare_copies_.give_back(std::move(transmission.copy), transmission.bytes);
  }
  transmission.data = {};
  return !std::exchange(transmission.done, true);
}

void Transport::buffer_if_eager(Transmission& transmission) {
  if (transmission.done || transmission.rendezvous) return;
  if (transmission.buffered || buffered_ + transmission.bytes <= kMostBuffered)
    buffer(transmission);
  else
    has_spared_a_copy_ = true;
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
  transmission.copy = spare_copies_.take(transmission.bytes);
  const Buffer own = Buffer::of_bytes(transmission.copy.get(), transmission.bytes);
  std::exchange(transmission.data, own).copy_to(own, transmission.bytes);
}

void Transport::copy_sends_of(Rank rank) {
  for (const auto& [sequence, transmission] : sent_)
    if (transmission->from == rank && !transmission->done) copy(*transmission);
}

bool Transport::buffer_all(bool rendezvous_too) {
  if (!std::exchange(has_spared_a_copy_, false) && !rendezvous_too) return false;
  bool any = false;
  for (const auto& [sequence, transmission] : sent_) {
    if (transmission->done || transmission->synchronous || (transmission->rendezvous && !rendezvous_too)) continue;
    buffer(*transmission);
    any = true;
  }
  return any;
}

} // namespace headroom::smpi
