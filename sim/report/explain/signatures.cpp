#include "signatures.hpp"

#include <array>

namespace headroom::report {
namespace {

constexpr LibraryGuess kMpichFamily{"MPICH, or a derivative such as Intel MPI, Cray MPICH or MVAPICH"};
constexpr LibraryGuess kMpich2{"MPICH2", "mpich2-1.0.5"};
constexpr LibraryGuess kOpenMpi{"Open MPI", "openmpi"};
constexpr LibraryGuess kIntel{"Intel MPI 2019 or later", "intel"};
constexpr LibraryGuess kCrayXt{"Cray MPICH on an XT", "cray-xt"};
constexpr LibraryGuess kCrayEx{"Cray MPICH on an EX, over Slingshot 11", "cray-ex"};
constexpr LibraryGuess kMpt{"SGI or HPE MPT", "sgi-mpt"};
constexpr LibraryGuess kSpectrum{"IBM Spectrum MPI", "spectrum"};
constexpr LibraryGuess kPsm{"one that runs over PSM or PSM2, such as Open MPI", "openmpi-4.1.4-psm2"};
constexpr LibraryGuess kAny{};
constexpr bool kVague = true;

constexpr std::string_view kIds = "context-ids-exhausted";
constexpr std::string_view kFragmented = "context-ids-fragmented";
constexpr std::string_view kRequests = "requests-exhausted";
constexpr std::string_view kDatatypes = "datatypes-exhausted";
constexpr std::string_view kGroups = "groups-exhausted";
constexpr std::string_view kEager = "eager-buffers-exhausted";
constexpr std::string_view kBsend = "bsend-buffer-exhausted";
constexpr std::string_view kShared = "shared-memory-exhausted";
constexpr std::string_view kInt32 = "int32-overflow";
constexpr std::string_view kMemory = "node-memory-exhausted";
constexpr std::string_view kTag = "tag-too-large";
constexpr std::string_view kAttach = "window-attach-exhausted";
constexpr std::string_view kDescriptors = "file-descriptors-exhausted";
constexpr std::string_view kMappings = "memory-mappings-exhausted";

constexpr std::string_view kWindowsToo = "Windows and open files hold a context id too, as communicators do.";
constexpr std::string_view kFlood = "Messages arrive faster than they are received.";
constexpr std::string_view kNotMemory = "A pool of fixed size is empty; the node may have plenty of memory.";
constexpr std::string_view kInternalIds = "Open MPI says no more than this when its communicator ids run out.";

constexpr auto kSignatures = std::to_array<ErrorSignature>({
    {kIds,
     "because of fragmentation (0/2048 free",
     {"MPICH 3.0.4", "mpich-3.0.4"},
     "Nothing is fragmented: no id is free, and this release prints that text whatever the cause."},
    {kIds, "because of fragmentation (0/", kMpichFamily, "Nothing is fragmented: no id is free."},
    {kIds, "Too many communicators (0/", kMpichFamily, kWindowsToo},
    {kFragmented, "Cannot allocate context ID because of fragmentation (#/", kMpichFamily,
     "Each rank has free ids, but none is free on all of them."},
    {kIds, "Too many communicators (#/", kMpichFamily,
     "This rank has free ids. Either another rank has none, or no id is free on all (context-ids-fragmented)."},
    {kFragmented, "Cannot allocate context ID because of fragmentation", kMpichFamily, "", kVague},
    {kIds, "Too many communicators", kMpichFamily, kWindowsToo},
    {kIds, "communicator IDs have been used", kSpectrum},
    {kIds, "MPI_COMM_MAX & run out of", kMpt},
    {kIds,
     "ch4_impl.h & map_entry != NULL",
     {"MPICH 4.0", "mpich-4.0.2"},
     "MPI_Win_allocate and MPI_Win_allocate_shared end so when no context id is left."},
    {kIds, "An error occurred in MPI_Comm_ & MPI_ERR_INTERN", kOpenMpi, kInternalIds},
    {kIds, "An error occurred in MPI_Cart_ & MPI_ERR_INTERN", kOpenMpi, kInternalIds},
    {kIds, "An error occurred in MPI_Graph_ & MPI_ERR_INTERN", kOpenMpi, kInternalIds},
    {kIds, "An error occurred in MPI_Dist_graph_ & MPI_ERR_INTERN", kOpenMpi, kInternalIds},
    {kIds, "An error occurred in MPI_Intercomm_ & MPI_ERR_INTERN", kOpenMpi, kInternalIds},

    {kRequests, "mpir_request.h & req != NULL", {"MPICH 3.4 to 4.2, or a derivative", "mpich-4.0.2"}},
    {kRequests,
     "Assertion failed & sreq != NULL",
     {"MPICH2", "mpich2-1.3.1"},
     "One-sided calls hold a request each until their epoch ends."},
    {kRequests, "Assertion failed & req != NULL", kMpichFamily},
    {kRequests, "failure occurred while attempting to send an eager message & Out of memory", kMpich2,
     "The request pool is empty. MPICH2 1.0.5 leaks requests inside its collectives, so the program may be right."},
    {kRequests, "Failed to allocate memory for an unexpected message", kMpichFamily,
     "Each message that waits for its receive holds a request."},
    {kRequests,
     "MPI_Isend: Internal MPI error",
     {"MPICH up to 3.0, or a derivative such as Cray's"},
     "Look for nonblocking calls whose requests are never completed."},
    {kRequests, "MPID_Recv & Out of memory", kMpich2, kNotMemory},
    {kRequests, "run out of request entries", kMpt},
    {kRequests, "MPI_REQUEST_MAX & run out of", kMpt},
    {kRequests, "MQ irecv request descriptors", kPsm, "Unread eager messages use these up, as open receives do."},
    {kRequests, "MQ isend request descriptors", kPsm},

    {kDatatypes, "run out of internal datatype entries", kMpt},
    {kDatatypes, "MPI_TYPE_MAX & run out of", kMpt},
    {kDatatypes, "MPI_Type_ & Out of memory", kMpichFamily, kNotMemory},
    {kDatatypes, "MPID_Type_ & Out of memory", kMpichFamily, kNotMemory},
    {kGroups, "MPI_GROUP_MAX & run out of", kMpt},
    {kGroups, "MPI_Group_ & Out of memory", kMpichFamily, kNotMemory},
    {kGroups, "MPIR_Group_ & Out of memory", kMpichFamily, kNotMemory},

    {kEager, "out of unexpected buffer space", kCrayXt, kFlood},
    {kEager, "Try increasing the value of env var MPICH_UNEX_BUFFER_SIZE", kCrayXt, kFlood},
    {kEager, "An event was dropped on the UNEX EQ handle", kCrayXt, kFlood},
    {kEager, "LE resources not recovered during flow control", kCrayEx,
     "The network card's match entries ran out. Their number is not known; FI_CXI_RX_MATCH_MODE=hybrid lifts it."},
    {kEager, "Flow control triggered due to failure to append LE", kCrayEx,
     "The network card's match entries ran out. Their number is not known; FI_CXI_RX_MATCH_MODE=hybrid lifts it."},
    {kEager, "OFI is failing to make progress on posting a receive", kCrayEx,
     "The completion queue is full. Its size is not known; FI_CXI_DEFAULT_CQ_SIZE sets it."},
    {kEager, "Out of memory (unable to allocate # bytes)", kMpichFamily,
     "The heap is exhausted, most often by messages that arrive faster than they are received."},
    {kBsend, "Insufficient space in Bsend buffer", kMpichFamily},
    {kBsend, "bsend & MPI_ERR_BUFFER", kOpenMpi},

    {kShared,
     "unable to attach to shared memory - MapViewOfFile",
     {"Intel MPI 5.0 on Windows", "intel-5.0.1-windows"},
     "A shared window of 4 GiB or more fails there: its size does not fit in 32 bits (int32-overflow)."},
    {kShared, "It appears as if there is not enough space for", kOpenMpi},
    {kMappings, "win_shm_alloc_impl & unable to allocate shared memory", kIntel,
     "Each shared window takes two mappings. A full /dev/shm (shared-memory) may give this text too."},
    {kMappings, "System call: mmap & Cannot allocate memory", kOpenMpi},
    {kMappings, "failed during shared memory initialization & Cannot allocate memory", kOpenMpi},
    {"registrations-exhausted", "failed to register pointer with selected BTL", {"Open MPI", "openmpi-4.0-aries"}},
    {"collective-segments-exhausted", "shm_numa_layout[my_numa_node].base_addr", kIntel},

    {kInt32, "count <= INT_MAX", kMpichFamily},
    {kInt32, "Negative count, value is", kMpichFamily},
    {kInt32, "MPI_ERR_COUNT: invalid count argument", kOpenMpi},
    {kInt32, "overflowed integer range", kSpectrum},
    {kInt32, "but expected -2147483648", {"MPICH before 2018, or a derivative", "mpich-3.1.4"}},
    {kTag, "Invalid tag, value is", kMpichFamily},
    {kTag, "Invalid tag, error stack", kMpichFamily},
    {kTag, "MPI_ERR_TAG: invalid tag", kOpenMpi},
    {kAttach, "MPI_ERR_RMA_ATTACH", kOpenMpi},
    {kAttach, "MPI_Win_attach & MPI_ERR_INTERN", kOpenMpi},

    {kDescriptors, "The accept(3) system call failed on a TCP socket", kOpenMpi},
    {kDescriptors, "mca_sharedfp_sm_file_open: Error, unable to open file", kOpenMpi},
    {kDescriptors, "accept of socket fd failed", {"Intel MPI over TCP"}},
    {kDescriptors, "unable to create a socket", kMpichFamily},
    {kDescriptors, "Too many open files", kAny},
    {kMemory, "oom-kill", kAny},
    {kMemory, "Out of memory: Kill", kAny},

    {kShared, "Bus error", kAny, "This is how a first touch ends when /dev/shm is full.", kVague},
    {kShared, "SIGBUS", kAny, "This is how a first touch ends when /dev/shm is full.", kVague},
    {kShared, "unable to allocate shared memory", kMpichFamily, "", kVague},
    {kMemory, "killed by signal 9", kAny, "The kernel kills so when memory runs out, and so do batch systems.", kVague},
    {kMemory, "signal 9 (Killed)", kAny, "The kernel kills so when memory runs out, and so do batch systems.", kVague},
    {kMemory, "Killed (signal 9)", kAny, "The kernel kills so when memory runs out, and so do batch systems.", kVague},
    {kMappings, "Cannot allocate memory (errno 12)", kOpenMpi, "Each window takes a mapping.", kVague},
    {kInt32,
     "MPIR_Scatter & Out of memory",
     {"MPICH2", "mpich2-1.0.6"},
     "The size of a temporary buffer, the block times the ranks, is kept in an int.",
     kVague},
    {kRequests, "Internal MPI error!", kMpichFamily, "", kVague},
    {kRequests, "MPI & Out of memory", kMpichFamily, "MPICH says this of an empty pool too.", kVague},
    {kIds, "MPI_ERR_INTERN: internal error", kOpenMpi, kInternalIds, kVague},
    {kBsend, "MPI_ERR_BUFFER: invalid buffer pointer", kOpenMpi, "", kVague},
});

constexpr auto kLibraryHints = std::to_array<LibraryHint>({
    {"/16384 free on this process", {"Intel MPI 2017", "intel-2017.2"}},
    {"/32768 free on this process", kIntel},
    {"/4096 free on this process", {"Cray MPICH", "cray"}},
    {"/2048 free on this process", {"MPICH 3.1 or later, or a derivative such as MVAPICH", "mpich"}},
    {"I_MPI_", {"Intel MPI", "intel"}},
    {"ch4/src/intel", kIntel},
    {"_pmiu_daemon", {"Cray MPICH on an XE or XC", "cray-xc"}},
    {"MPICH ERROR [Rank", kCrayEx},
    {"MV2_", {"MVAPICH", "mvapich"}},
    {"MPT ERROR", kMpt},
    {"An error occurred in MPI_", kOpenMpi},
    {"mpirun noticed that process rank", kOpenMpi},
    {"BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES", kMpichFamily},
});

} // namespace

std::span<const ErrorSignature> signatures() { return kSignatures; }
std::span<const LibraryHint> library_hints() { return kLibraryHints; }

} // namespace headroom::report
