#include "messaging.hpp"

namespace headroom {
namespace {

Rank in_world(const Object& on, Rank peer) { return peer < 0 ? peer : peers_of(on)[static_cast<std::size_t>(peer)]; }

Envelope envelope_of(const Record& receive) { return {receive.seat.team->serial, receive.peer, receive.tag}; }

Rank local_rank(const Seat& seat) {
  const auto first_side = static_cast<int>(seat.team->sides[0]->ranks.size());
  return seat.member < first_side ? seat.member : seat.member - first_side;
}

void describe(Record& request, Direction direction, const Transfer& transfer) {
  request.direction = direction;
  request.peer = in_world(request, transfer.peer);
  request.tag = transfer.tag;
  request.size = transfer.bytes();
}

} // namespace

Messaging::Messaging(const ModelSet& models, Ownership& objects, Signals& signals, int ranks)
    : models_(models), objects_(objects), signals_(signals), mailboxes_(static_cast<std::size_t>(ranks)) {}

void Messaging::send(Record& request, const Event& event) {
  describe(request, Direction::Send, event.send);
  if (request.peer == kNoPeer) {
    request.sent_at_once = true;
    signals_.sent.emplace_back();
    objects_.announce(request);
    return;
  }
  Letter& letter = write(request, event);
  in_hand_ = &letter;
  models_.send(letter);
  in_hand_ = nullptr;
  request.sent_at_once = !letter.rendezvous;
  if (!signals_.refused) objects_.announce(request);
  if (signals_.refused) {
    discard(letter);
    return;
  }
  signals_.sent.push_back(letter);
  if (letter.rendezvous && event.call->form != Form::Buffered) {
    begin(request);
    request.message = letter.id;
    letter.request = request.id;
    letter.held = event.call->form != Form::Synchronous;
    held_ += letter.held ? 1 : 0;
  }
  arrive(letter);
}

Letter& Messaging::write(const Record& request, const Event& event) {
  if (unused_.empty()) {
    unused_.push_back(static_cast<MessageId>(letters_.size()));
    letters_.emplace_back();
  }
  Letter& letter = letters_[unused_.back()];
  static_cast<Message&>(letter) = {.id = unused_.back(),
                                   .source = request.rank,
                                   .destination = request.peer,
                                   .tag = request.tag,
                                   .bytes = request.size,
                                   .origin = request.origin,
                                   .rendezvous = event.call->form == Form::Synchronous ||
                                                 models_.needs_rendezvous(request.rank, request.peer, request.size)};
  unused_.pop_back();
  letter.team = request.seat.team->serial;
  letter.place = ++places_;
  letter.sender = local_rank(request.seat);
  letter.sending = true;
  return letter;
}

void Messaging::arrive(Letter& letter) {
  Mailbox& box = mailbox(letter.destination);
  if (const auto posted = box.posted.oldest_accepting(letter.envelope())) {
    box.posted.erase(posted->envelope, posted->place);
    Record& receive = objects_[posted->id];
    deliver(letter, receive);
    finish(receive);
    return;
  }
  letter.unexpected = true;
  models_.unexpected(letter);
  if (signals_.refused) {
    discard(letter);
    return;
  }
  letter.queued = true;
  if (const Form mode = letter.origin.call->form; mode != Form::Synchronous && mode != Form::Buffered)
    largest_send_ = std::max(largest_send_, letter.bytes);
  box.unexpected.insert({letter.envelope(), letter.place, letter.id});
  signals_.woken.push_back(letter.destination);
  if (!letter.rendezvous) finish_send(letter);
}

void Messaging::receive(Record& request, const Event& event) {
  describe(request, Direction::Receive, event.receive);
  signals_.posted.push_back(request.turn = ++places_);
  Mailbox& box = mailbox(request.rank);
  if (request.peer == kAnySource) {
    request.wildcard = ++box.wildcards;
    Wildcard& wildcard = box.open_wildcards[request.wildcard];
    wildcard.request = request.id;
    request.peer = wildcard.source;
  }
  const auto found = request.peer == kNoPeer ? std::nullopt : box.unexpected.oldest_accepted_by(envelope_of(request));
  if (found) deliver(letters_[found->id], request);
  objects_.announce(request);
  if (found || request.peer == kNoPeer || signals_.refused) return;
  begin(request);
  box.posted.insert({envelope_of(request), request.turn, request.id});
}

void Messaging::receive_probed(Record& request, Record& probed) {
  Letter& letter = letters_[std::exchange(probed.message, kNoMessage)];
  request.direction = Direction::Receive;
  request.peer = letter.source;
  signals_.posted.push_back(request.turn = ++places_);
  deliver(letter, request);
  objects_.announce(request);
}

void Messaging::deliver(Letter& letter, Record& receive) {
  signals_.matches.push_back({letter.place, receive.turn});
  if (receive.wildcard != 0) {
    mailbox(receive.rank).open_wildcards.erase(receive.wildcard);
    signals_.choices.push_back({receive.rank, receive.wildcard, letter.source});
  }
  if (Mailbox& box = mailbox(receive.rank); !box.unexpected.empty()) box.newest_received[letter.source] = letter.place;
  if (!letter.unexpected) models_.match(letter);
  discard(letter);
}

void Messaging::finish_send(Letter& letter) {
  if (std::exchange(letter.sending, false)) models_.send_done(letter);
  if (letter.request == kNoObject) return;
  held_ -= letter.held ? 1 : 0;
  Record& request = objects_[std::exchange(letter.request, kNoObject)];
  request.message = kNoMessage;
  finish(request);
}

void Messaging::discard(Letter& letter) {
  reserve(letter);
  if (letter.unexpected) models_.match(letter);
  if (letter.held && letter.request == kNoObject) --released_;
  finish_send(letter);
  unused_.push_back(letter.id);
  letter = {};
}

bool Messaging::withdraw(Record& request) {
  if (!request.pending) return false;
  if (request.direction == Direction::Send) {
    discard(letters_[request.message]);
    return true;
  }
  Mailbox& box = mailbox(request.rank);
  box.posted.erase(envelope_of(request), request.turn);
  box.open_wildcards.erase(request.wildcard);
  finish(request);
  return true;
}

const Letter* Messaging::probe(const Record& communicator, const Transfer& wanted) const {
  const auto found = mailboxes_[static_cast<std::size_t>(communicator.rank)].unexpected.oldest_accepted_by(
      {communicator.serial, in_world(communicator, wanted.peer), wanted.tag});
  return found ? &letters_[found->id] : nullptr;
}

const Letter* Messaging::near_miss(const Record& receive) const {
  const auto found = mailboxes_[static_cast<std::size_t>(receive.rank)].unexpected.oldest_accepted_by(
      {receive.seat.team->serial, receive.peer, kAnyTag});
  return found ? &letters_[found->id] : nullptr;
}

const Letter* Messaging::passed_over(const Origin& send, Rank destination) const {
  const Letter* oldest = nullptr;
  std::int64_t balance = 0;
  for (const Letter& letter : letters_) {
    if (!letter.queued || letter.origin != send || (destination != kNoPeer && letter.destination != destination))
      continue;
    const auto& newest = mailboxes_[static_cast<std::size_t>(letter.destination)].newest_received;
    const auto later = newest.find(letter.source);
    balance += later != newest.end() && later->second > letter.place ? 1 : -1;
    if (oldest == nullptr || letter.place < oldest->place) oldest = &letter;
  }
  return balance > 0 ? oldest : nullptr;
}

void Messaging::reserve(const Letter& letter) {
  if (std::exchange(letters_[letter.id].queued, false))
    mailbox(letter.destination).unexpected.erase(letter.envelope(), letter.place);
}

void Messaging::choose(const Signals::Choice& choice) {
  Mailbox& box = mailbox(choice.rank);
  if (choice.wildcard > box.wildcards) {
    box.open_wildcards[choice.wildcard].source = choice.source;
    return;
  }
  const auto open = box.open_wildcards.find(choice.wildcard);
  if (open == box.open_wildcards.end()) return;
  Record& request = objects_[open->second.request];
  box.posted.erase(envelope_of(request), request.turn);
  request.peer = choice.source;
  box.posted.insert({envelope_of(request), request.turn, request.id});
}

void Messaging::force_rendezvous() {
  if (in_hand_ != nullptr) in_hand_->rendezvous = true;
}

void Messaging::release_held() {
  for (Letter& letter : letters_)
    if (letter.held && letter.request != kNoObject) {
      ++released_;
      finish_send(letter);
    }
}

void Messaging::begin(Record& request) {
  request.pending = true;
  ++request.references;
}

void Messaging::finish(Record& request) {
  request.pending = false;
  signals_.woken.push_back(request.rank);
  objects_.release(request.id);
}

} // namespace headroom
