#include "actors.hpp"
#include "networks.hpp"
#include "sim/smpi/runtime/process.hpp"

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

  // The layer copies every block of an allgather to every rank by itself, which SMPI's algorithm beats on many ranks.
  [[nodiscard]] bool prefers_smpi(Form form, int members) const override {
    constexpr int kWidestOwnAllgather = 256;
    return form == Form::Allgather && members > kWidestOwnAllgather;
  }

 private:
  static void transfer(std::int64_t bytes) {
    constexpr double kLatency = 1e-6;
    constexpr double kBytesPerSecond = 1e10;
    // Below the precision of SimGrid's clock, but enough for its heap: ranks that wake together do so in rank order.
    constexpr double kRankOrder = 1e-14;
    Process& process = me();
    sleep_simulated(process, kLatency + kRankOrder * process.rank + static_cast<double>(bytes) / kBytesPerSecond);
  }

  int ranks_;
};

} // namespace

std::unique_ptr<Network> make_uniform_network(int ranks) { return std::make_unique<UniformNetwork>(ranks); }

} // namespace headroom::smpi
