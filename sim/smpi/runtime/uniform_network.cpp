#include "network.hpp"
#include "process.hpp"

namespace headroom::smpi {
namespace {

class UniformNetwork final : public Network {
 public:
  explicit UniformNetwork(int ranks) : ranks_(ranks) {}

  void before_send(std::int64_t bytes) override {
    if (ranks_ > 1) transfer(bytes);
  }
  NetworkTransferPtr start(Rank /*from*/, Rank /*to*/, std::int64_t /*bytes*/) override { return nullptr; }
  void drain() override {}

  void add_block(std::vector<BlockTransfer>& blocks, BlockTransfer block) const override {
    if (block.from == block.to) return;
    if (blocks.empty())
      blocks.push_back(block);
    else
      blocks.back().bytes += block.bytes;
  }

  // A rank that only sends takes time too. Most receivers enter meanwhile, which saves copying its blocks.
  void pass_time(const std::vector<BlockTransfer>& blocks, std::int64_t sent) override {
    transfer(blocks.empty() ? sent : blocks.front().bytes);
  }

  [[nodiscard]] bool prefers_smpi() const override { return false; }

 private:
  static void transfer(std::int64_t bytes) {
    constexpr double kLatency = 1e-6;
    constexpr double kBytesPerSecond = 1e10;
    // Below the precision of the clock, but enough for its heap: ranks that wake together do so in rank order.
    constexpr double kRankOrder = 1e-14;
    Process& process = me();
    process.sleep_for(kLatency + kRankOrder * process.rank + static_cast<double>(bytes) / kBytesPerSecond);
  }

  int ranks_;
};

} // namespace

std::unique_ptr<Network> make_uniform_network(int ranks) { return std::make_unique<UniformNetwork>(ranks); }

} // namespace headroom::smpi
