// The messages inside a collective call that reach a member before it has entered, and take what any early message
// does.
#include "collectives.hpp"
#include "messaging.hpp"

namespace headroom {

bool Collectives::counts_early_blocks(const CollectiveOp& operation, const CommContext& series) {
  return operation.number >= series.closed + kUncountedCalls;
}

void Collectives::add_early_block(CollectiveOp& operation, int sender, int receiver, std::int64_t bytes) {
  const CollectiveOp::Entry& from = operation[sender];
  const Rank to = operation[receiver].rank;
  if (operation[receiver].present) return;
  operation.early_blocks.resize(operation.entries.size());
  operation.early_blocks[static_cast<std::size_t>(receiver)].push_back(
      messaging_.add_early_block({.source = from.rank,
                                  .destination = to,
                                  .bytes = bytes,
                                  .origin = origin_of(*from.event),
                                  .rendezvous = models_.needs_rendezvous(from.rank, to, bytes),
                                  .sender = sender,
                                  .communicator = from.on.serial}));
}

/// Where the algorithm is unknown, each block goes straight to the member that needs it.
void Collectives::send_blocks_directly(CollectiveOp& operation, int member) {
  const Event& event = *operation[member].event;
  const Form form = event.call->form;
  const auto members = static_cast<int>(operation.entries.size());
  const auto send_to = [&](int receiver) {
    const std::int64_t count = event.send.blocks == operation.entries.size()
                                   ? event.counts(event.send)[static_cast<std::size_t>(receiver)]
                                   : event.send.count;
    if (count * event.send.element_size > 0)
      add_early_block(operation, member, receiver, count * event.send.element_size);
  };
  if (form == Form::Neighbor)
    for (const auto [destination, bytes] : view::Neighborhood::of(event).destinations)
      add_early_block(operation, member, destination, bytes);
  if (!operation[member].has_algorithm) return;
  if (fans_in(form) && operation.root != kNoPeer) send_to(operation.root);
  if (form == Form::Scan && member + 1 < members) send_to(member + 1);
  if ((fans_out(form) && member == operation.root) || (form == Form::Alltoall && event.send.blocks > 0))
    for (int receiver = 0; receiver < members; ++receiver) send_to(receiver);
}

void Collectives::take_early_blocks(CollectiveOp& operation, int member) {
  for (const MessageId block : std::exchange(operation.early_blocks[static_cast<std::size_t>(member)], {}))
    messaging_.take_early_block(block);
}

} // namespace headroom
