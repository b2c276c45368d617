// MPI_Dims_create. SMPI's grids are less even than those of real libraries, and a program's messages follow the grid.
#include "sim/smpi/own_calls.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace headroom::smpi {
namespace {

bool is_more_even(const std::vector<int>& one, const std::vector<int>& other) {
  const int gain = (other.front() - other.back()) - (one.front() - one.back());
  return gain != 0 ? gain > 0 : std::lexicographical_compare(other.rbegin(), other.rend(), one.rbegin(), one.rend());
}

/// Of all ways to factor a number, largest factor first, finds one with the least spread. Of two such, MPICH
/// takes the one whose smallest factors are larger.
class FactorSearch {
 public:
  FactorSearch(int cells, std::size_t dimensions) : tried_(dimensions) {
    for (int low = 1; low <= cells / low; ++low)
      if (cells % low == 0) divisors_.insert(divisors_.end(), {low, cells / low});
    std::ranges::sort(divisors_);
    divisors_.erase(std::unique(divisors_.begin(), divisors_.end()), divisors_.end());
    extend(0, cells, cells);
  }

  std::vector<int> best;

 private:
  void extend(std::size_t position, int rest, int most) { // NOLINT(misc-no-recursion): one level for each factor.
    if (rest == 1) {
      std::ranges::fill(std::span(tried_).subspan(position), 1);
      if (best.empty() || is_more_even(tried_, best)) best = tried_;
      return;
    }
    if (position == tried_.size()) return;
    for (const int factor : std::span(divisors_).subspan(1)) {
      if (factor > most) return;
      tried_[position] = factor;
      if (rest % factor == 0 && (best.empty() || tried_.front() - factor <= best.front() - best.back()))
        extend(position + 1, rest / factor, factor);
    }
  }

  std::vector<int> divisors_;
  std::vector<int> tried_;
};

} // namespace

int Dims_create(int nnodes, int ndims, int* dims) {
  if (nnodes < 1) return MPI_ERR_ARG;
  if (ndims < 0) return MPI_ERR_DIMS;
  std::vector<int*> open;
  for (int& extent : std::span(dims, static_cast<std::size_t>(ndims))) {
    if (extent < 0 || (extent > 0 && nnodes % extent != 0)) return MPI_ERR_DIMS;
    if (extent == 0) open.push_back(&extent);
    nnodes /= std::max(extent, 1);
  }
  if (open.empty()) return nnodes == 1 ? MPI_SUCCESS : MPI_ERR_DIMS;
  const FactorSearch search(nnodes, open.size());
  for (std::size_t i = 0; i < open.size(); ++i) *open[i] = search.best[i];
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
