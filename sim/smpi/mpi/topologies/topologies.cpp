// Cartesian, graph and distributed-graph topologies. Ranks are never reordered.
#include "sim/smpi/mpi/collectives/shared_state.hpp"
#include "sim/smpi/mpi/communicators/communicator.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>
#include <numeric>

namespace headroom::smpi {
namespace {

using Numbers = std::vector<int>;

Numbers numbers(const int* first, int count) { return count > 0 ? Numbers(first, first + count) : Numbers{}; }

bool has_weights(const int* weights) { return weights != MPI_UNWEIGHTED; }

void give_numbers(const Numbers& values, int room, int* place) {
  std::copy_n(values.begin(), std::min<std::ptrdiff_t>(std::ssize(values), std::max(room, 0)), place);
}

const Topology* topology_of(MPI_Comm comm, int kind) {
  const auto& topology = communicator(comm).topology;
  return topology && topology->kind == kind ? topology.get() : nullptr;
}

int construct_with(MPI_Comm parent, Topology topology, MPI_Comm* made) {
  const int error = construct(parent, made);
  if (*made != MPI_COMM_NULL) communicator(*made).topology = std::make_shared<Topology>(std::move(topology));
  return error;
}

std::int64_t cells_of(const Numbers& dims) {
  return std::accumulate(dims.begin(), dims.end(), std::int64_t{1}, std::multiplies{});
}

Numbers coordinates_of(const Topology& grid, int rank) {
  Numbers coordinates(grid.dims.size());
  for (std::size_t i = grid.dims.size(); i-- > 0; rank /= grid.dims[i]) coordinates[i] = rank % grid.dims[i];
  return coordinates;
}

/// MPI_PROC_NULL beyond an edge that does not wrap.
int rank_at(const Topology& grid, const int* coordinates) {
  int rank = 0;
  for (std::size_t i = 0; i < grid.dims.size(); ++i) {
    const int wrapped = (coordinates[i] % grid.dims[i] + grid.dims[i]) % grid.dims[i];
    if (wrapped != coordinates[i] && grid.periods[i] == 0) return MPI_PROC_NULL;
    rank = rank * grid.dims[i] + wrapped;
  }
  return rank;
}

Numbers graph_neighbors(const Topology& graph, int rank) {
  const auto node = static_cast<std::size_t>(rank);
  return {graph.edges.begin() + (node == 0 ? 0 : graph.index[node - 1]), graph.edges.begin() + graph.index[node]};
}

bool are_ranks(const Numbers& ranks, int size) {
  return std::ranges::all_of(ranks, [&](int rank) { return rank >= 0 && rank < size; });
}

Numbers weights_of(const int* weights, int count) {
  return !has_weights(weights) ? Numbers{} : numbers(weights, count);
}

} // namespace

std::vector<std::pair<int, int>> Process::grid_of(MPI_Comm comm) {
  std::vector<std::pair<int, int>> axes;
  if (const Topology* grid = topology_of(comm, MPI_CART))
    for (const int coordinate : coordinates_of(*grid, communicator(comm).rank))
      axes.emplace_back(grid->dims[axes.size()], coordinate);
  return axes;
}

capture::Neighbors Process::neighbors_of(MPI_Comm comm) {
  const Communicator& known = communicator(comm);
  if (!known.topology) return {};
  const Topology& topology = *known.topology;
  if (topology.kind == MPI_DIST_GRAPH) return {topology.sources, topology.destinations};
  Numbers neighbors = topology.kind == MPI_GRAPH ? graph_neighbors(topology, known.rank) : Numbers{};
  for (std::size_t axis = 0; axis < topology.dims.size(); ++axis)
    for (const int step : {-1, 1}) {
      Numbers place = coordinates_of(topology, known.rank);
      place[axis] += step;
      neighbors.push_back(rank_at(topology, place.data()));
    }
  return {neighbors, neighbors};
}

int Topo_test(MPI_Comm comm, int* status) {
  *status = communicator(comm).topology ? communicator(comm).topology->kind : MPI_UNDEFINED;
  return MPI_SUCCESS;
}

int Cart_create(MPI_Comm comm_old, int ndims, const int* dims, const int* periods, int /*reorder*/,
                MPI_Comm* comm_cart) {
  Topology grid{MPI_CART, numbers(dims, ndims), numbers(periods, ndims)};
  if (ndims < 0 || std::ranges::any_of(grid.dims, [](int extent) { return extent <= 0; })) return MPI_ERR_DIMS;
  if (cells_of(grid.dims) > communicator(comm_old).size()) return MPI_ERR_ARG;
  return construct_with(comm_old, std::move(grid), comm_cart);
}

int Cart_sub(MPI_Comm comm, const int* remain_dims, MPI_Comm* newcomm) {
  const Topology* grid = topology_of(comm, MPI_CART);
  if (grid == nullptr) return MPI_ERR_TOPOLOGY;
  Topology rest{MPI_CART};
  for (std::size_t i = 0; i < grid->dims.size(); ++i) {
    if (remain_dims[i] == 0) continue;
    rest.dims.push_back(grid->dims[i]);
    rest.periods.push_back(grid->periods[i]);
  }
  return construct_with(comm, std::move(rest), newcomm);
}

int Cartdim_get(MPI_Comm comm, int* ndims) {
  const Topology* grid = topology_of(comm, MPI_CART);
  if (grid == nullptr) return MPI_ERR_TOPOLOGY;
  *ndims = static_cast<int>(grid->dims.size());
  return MPI_SUCCESS;
}

int Cart_get(MPI_Comm comm, int maxdims, int* dims, int* periods, int* coords) {
  const Topology* grid = topology_of(comm, MPI_CART);
  if (grid == nullptr) return MPI_ERR_TOPOLOGY;
  give_numbers(grid->dims, maxdims, dims);
  give_numbers(grid->periods, maxdims, periods);
  return Cart_coords(comm, communicator(comm).rank, maxdims, coords);
}

int Cart_rank(MPI_Comm comm, const int* coords, int* rank) {
  const Topology* grid = topology_of(comm, MPI_CART);
  if (grid == nullptr) return MPI_ERR_TOPOLOGY;
  *rank = rank_at(*grid, coords);
  return *rank == MPI_PROC_NULL ? MPI_ERR_ARG : MPI_SUCCESS;
}

int Cart_coords(MPI_Comm comm, int rank, int maxdims, int* coords) {
  const Topology* grid = topology_of(comm, MPI_CART);
  if (grid == nullptr) return MPI_ERR_TOPOLOGY;
  if (!are_ranks({rank}, communicator(comm).size())) return MPI_ERR_RANK;
  give_numbers(coordinates_of(*grid, rank), maxdims, coords);
  return MPI_SUCCESS;
}

int Cart_shift(MPI_Comm comm, int direction, int disp, int* rank_source, int* rank_dest) {
  const Topology* grid = topology_of(comm, MPI_CART);
  if (grid == nullptr) return MPI_ERR_TOPOLOGY;
  if (direction < 0 || direction >= std::ssize(grid->dims)) return MPI_ERR_ARG;
  Numbers place = coordinates_of(*grid, communicator(comm).rank);
  place[static_cast<std::size_t>(direction)] += disp;
  *rank_dest = rank_at(*grid, place.data());
  place[static_cast<std::size_t>(direction)] -= 2 * disp;
  *rank_source = rank_at(*grid, place.data());
  return MPI_SUCCESS;
}

int Cart_map(MPI_Comm comm, int ndims, const int* dims, const int* /*periods*/, int* newrank) {
  return Graph_map(comm, static_cast<int>(cells_of(numbers(dims, ndims))), nullptr, nullptr, newrank);
}

int Graph_map(MPI_Comm comm, int nnodes, const int* /*index*/, const int* /*edges*/, int* newrank) {
  if (nnodes > communicator(comm).size()) return MPI_ERR_ARG;
  *newrank = communicator(comm).rank < nnodes ? communicator(comm).rank : MPI_UNDEFINED;
  return MPI_SUCCESS;
}

int Graph_create(MPI_Comm comm_old, int nnodes, const int* index, const int* edges, int /*reorder*/,
                 MPI_Comm* comm_graph) {
  if (nnodes < 0 || nnodes > communicator(comm_old).size()) return MPI_ERR_ARG;
  Topology graph{
      .kind = MPI_GRAPH, .index = numbers(index, nnodes), .edges = numbers(edges, nnodes > 0 ? index[nnodes - 1] : 0)};
  if (!std::ranges::is_sorted(graph.index) || (nnodes > 0 && index[0] < 0) || !are_ranks(graph.edges, nnodes))
    return MPI_ERR_ARG;
  return construct_with(comm_old, std::move(graph), comm_graph);
}

int Graphdims_get(MPI_Comm comm, int* nnodes, int* nedges) {
  const Topology* graph = topology_of(comm, MPI_GRAPH);
  if (graph == nullptr) return MPI_ERR_TOPOLOGY;
  *nnodes = static_cast<int>(graph->index.size());
  *nedges = static_cast<int>(graph->edges.size());
  return MPI_SUCCESS;
}

int Graph_get(MPI_Comm comm, int maxindex, int maxedges, int* index, int* edges) {
  const Topology* graph = topology_of(comm, MPI_GRAPH);
  if (graph == nullptr) return MPI_ERR_TOPOLOGY;
  give_numbers(graph->index, maxindex, index);
  give_numbers(graph->edges, maxedges, edges);
  return MPI_SUCCESS;
}

int Graph_neighbors_count(MPI_Comm comm, int rank, int* nneighbors) {
  const int error = Graph_neighbors(comm, rank, 0, nullptr);
  if (error == MPI_SUCCESS) *nneighbors = static_cast<int>(graph_neighbors(*communicator(comm).topology, rank).size());
  return error;
}

int Graph_neighbors(MPI_Comm comm, int rank, int maxneighbors, int* neighbors) {
  const Topology* graph = topology_of(comm, MPI_GRAPH);
  if (graph == nullptr) return MPI_ERR_TOPOLOGY;
  if (!are_ranks({rank}, communicator(comm).size())) return MPI_ERR_RANK;
  give_numbers(graph_neighbors(*graph, rank), maxneighbors, neighbors);
  return MPI_SUCCESS;
}

int Dist_graph_create_adjacent(MPI_Comm comm_old, int indegree, const int* sources, const int* sourceweights,
                               int outdegree, const int* destinations, const int* destweights, MPI_Info /*info*/,
                               int /*reorder*/, MPI_Comm* comm_dist_graph) {
  Topology graph{.kind = MPI_DIST_GRAPH,
                 .sources = numbers(sources, indegree),
                 .source_weights = weights_of(sourceweights, indegree),
                 .destinations = numbers(destinations, outdegree),
                 .destination_weights = weights_of(destweights, outdegree),
                 .weighted = has_weights(sourceweights) || has_weights(destweights)};
  const int size = communicator(comm_old).size();
  if (!are_ranks(graph.sources, size) || !are_ranks(graph.destinations, size)) return MPI_ERR_RANK;
  return construct_with(comm_old, std::move(graph), comm_dist_graph);
}

// Any rank may name any edge, so each leaves its edges with their two ends before the members meet.
int Dist_graph_create(MPI_Comm comm_old, int n, const int* sources, const int* degrees, const int* destinations,
                      const int* weights, MPI_Info /*info*/, int /*reorder*/, MPI_Comm* comm_dist_graph) {
  const int size = communicator(comm_old).size();
  const auto edges_of = shared_state<std::map<int, Topology>>(me().open_call().work.collective); // By rank.
  const Numbers counts = numbers(degrees, n);
  if (!are_ranks(numbers(sources, n), size) ||
      !are_ranks(numbers(destinations, std::accumulate(counts.begin(), counts.end(), 0)), size))
    return MPI_ERR_RANK;
  for (int i = 0, edge = 0; i < n; ++i)
    for (const int last = edge + degrees[i]; edge < last; ++edge) {
      const int weight = !has_weights(weights) ? 1 : weights[edge];
      (*edges_of)[sources[i]].destinations.push_back(destinations[edge]);
      (*edges_of)[sources[i]].destination_weights.push_back(weight);
      (*edges_of)[destinations[edge]].sources.push_back(sources[i]);
      (*edges_of)[destinations[edge]].source_weights.push_back(weight);
    }
  const int error = construct(comm_old, comm_dist_graph);
  Topology graph = std::move((*edges_of)[communicator(comm_old).rank]);
  graph.kind = MPI_DIST_GRAPH;
  graph.weighted = has_weights(weights);
  if (error == MPI_SUCCESS) communicator(*comm_dist_graph).topology = std::make_shared<Topology>(std::move(graph));
  return error;
}

int Dist_graph_neighbors_count(MPI_Comm comm, int* indegree, int* outdegree, int* weighted) {
  const Topology* graph = topology_of(comm, MPI_DIST_GRAPH);
  if (graph == nullptr) return MPI_ERR_TOPOLOGY;
  *indegree = static_cast<int>(graph->sources.size());
  *outdegree = static_cast<int>(graph->destinations.size());
  *weighted = static_cast<int>(graph->weighted);
  return MPI_SUCCESS;
}

int Dist_graph_neighbors(MPI_Comm comm, int maxindegree, int* sources, int* sourceweights, int maxoutdegree,
                         int* destinations, int* destweights) {
  const Topology* graph = topology_of(comm, MPI_DIST_GRAPH);
  if (graph == nullptr) return MPI_ERR_TOPOLOGY;
  give_numbers(graph->sources, maxindegree, sources);
  give_numbers(graph->destinations, maxoutdegree, destinations);
  if (graph->weighted && has_weights(sourceweights)) give_numbers(graph->source_weights, maxindegree, sourceweights);
  if (graph->weighted && has_weights(destweights)) give_numbers(graph->destination_weights, maxoutdegree, destweights);
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
