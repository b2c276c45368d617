#include "platform_network.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <boost/container/deque.hpp>
#include <simgrid/s4u/Comm.hpp>

namespace headroom::smpi {
namespace {

class LinkTransfer final : public NetworkTransfer {
 public:
  LinkTransfer(simgrid::s4u::Host* from, simgrid::s4u::Host* to, std::int64_t bytes) {
    me().suspend([&] { comm_ = simgrid::s4u::Comm::sendto_async(from, to, static_cast<std::uint64_t>(bytes)); });
  }

  void wait() override {
    me().suspend([&] { comm_->wait(); });
  }

  [[nodiscard]] bool has_arrived() override {
    bool arrived = false;
    me().suspend([&] { arrived = comm_->test(); });
    return arrived;
  }

 private:
  simgrid::s4u::CommPtr comm_;
};

class PlatformNetwork final : public Network {
 public:
  explicit PlatformNetwork(std::vector<simgrid::s4u::Host*> hosts)
      : hosts_(std::move(hosts)), in_flight_(hosts_.size()) {}

  void before_send(std::int64_t /*bytes*/) override {
    constexpr std::size_t kMostInFlight = 16;
    wait_until_fewer_than(kMostInFlight);
  }

  NetworkTransferPtr start(Rank from, Rank to, std::int64_t bytes) override {
    const NetworkTransferPtr transfer = cross({from, to, bytes});
    return in_flight_[static_cast<std::size_t>(from)].emplace_back(transfer);
  }

  void drain() override { wait_until_fewer_than(1); }

  void add_block(std::vector<BlockTransfer>& blocks, BlockTransfer block) const override {
    if (block.from == block.to) return;
    if (!blocks.empty() && blocks.back().from == block.from && blocks.back().to == block.to)
      blocks.back().bytes += block.bytes;
    else
      blocks.push_back(block);
  }

  void pass_time(const std::vector<BlockTransfer>& blocks, std::int64_t /*sent*/) override {
    constexpr double kLeastSeconds = 1e-6; // So that a rank that polls through such calls lets the others run.
    if (blocks.empty()) return me().sleep_for(kLeastSeconds);
    std::vector<NetworkTransferPtr> under_way;
    under_way.reserve(blocks.size());
    for (const BlockTransfer& block : blocks) under_way.push_back(cross(block));
    for (const NetworkTransferPtr& transfer : under_way) transfer->wait();
  }

  [[nodiscard]] bool prefers_smpi() const override { return true; }

 private:
  NetworkTransferPtr cross(const BlockTransfer& block) {
    return std::make_shared<LinkTransfer>(hosts_[static_cast<std::size_t>(block.from)],
                                          hosts_[static_cast<std::size_t>(block.to)], block.bytes);
  }

  void wait_until_fewer_than(std::size_t count) {
    for (auto& own = in_flight_[static_cast<std::size_t>(me().rank)]; own.size() >= count; own.pop_front())
      own.front()->wait();
  }

  std::vector<simgrid::s4u::Host*> hosts_;
  std::vector<boost::container::deque<NetworkTransferPtr>> in_flight_; ///< By sender, oldest first.
};

} // namespace

std::unique_ptr<Network> make_platform_network(std::vector<simgrid::s4u::Host*> hosts) {
  return std::make_unique<PlatformNetwork>(std::move(hosts));
}

} // namespace headroom::smpi
