#include "measurements.hpp"

#include "wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

namespace headroom::probe {
namespace {

/// A probe that takes one handle after another.
struct Pool {
  std::string probe;
  std::string model;
  std::string key;
  std::string call;
  std::string offset_key{};
};

std::string whole(std::int64_t number) { return fmt::format(R"(\b{}\b)", number); }

/// MPICH and its derivatives name the size of their table: "(0/2048 free on this process".
std::optional<std::int64_t> slots_named_in(const std::string& error) {
  const std::size_t at = error.rfind("(0/");
  long long slots = 0;
  if (at == std::string::npos || std::sscanf(error.c_str() + at, "(0/%lld free", &slots) != 1) return std::nullopt;
  return slots;
}

class Prober {
 public:
  Prober(Bench& bench, const std::function<void(const Measurement&)>& progress) : bench_(bench), progress_(progress) {}

  /// The quick probes come first, and leave their time to the others.
  Measurements run() {
    site();
    tags();
    react("int32", "negative_count", bench_.run("negative_count"), "MPI_Send", {{R"(-12345\b)", "{value}"}});
    bsend();
    eager();
    count({"regions", "window-attach", "regions", "MPI_Win_attach"});
    count({"datatypes", "datatypes", "cap", "MPI_Type_contiguous", "reserved"});
    count({"groups", "groups", "cap", "MPI_Group_incl", "reserved"});
    const Record ids = count({"ids", "context-ids", "slots", "MPI_Comm_dup", "reserved"});
    take(ids, "per_window", "context-ids", "per_window", "the ids that MPI_Win_create takes from rank 0");
    take(ids, "per_file", "context-ids", "per_file", "the ids that MPI_File_open takes from rank 0");
    count({"requests", "requests", "cap", "MPI_Irecv"});
    return found_;
  }

 private:
  void add(Measurement measurement) {
    progress_(measurement);
    found_.values.push_back(std::move(measurement));
  }

  void take(const Record& record, const std::string& fact, const std::string& model, const std::string& key,
            const std::string& evidence) {
    if (const auto number = record.number(fact)) return add({model, key, *number, evidence});
    found_.missed.push_back(model + "." + key);
  }

  void react(const std::string& model, const std::string& key, const Record& record, const std::string& call,
             const Fields& fields) {
    if (const auto reaction = reaction_of(record, call, fields))
      add({model, key, std::vector{*reaction},
           fmt::format("seen in {}{}", call, record.has("error") ? ", in the words of MPI_Error_string" : "")});
  }

  void site() {
    const Record& record = bench_.library();
    found_.version = record.text("version");
    found_.one_node = record.number("one_node") == 1;
    take(record, "descriptors", "file-descriptors", "cap", "RLIMIT_NOFILE of a rank");
    take(record, "mappings", "memory-mappings", "cap", "vm.max_map_count of a rank's node");
  }

  void tags() {
    const Record record = bench_.run("tags");
    take(record, "bound", "tags", "bound", "MPI_TAG_UB");
    if (const auto bound = record.number("bound"))
      react("tags", "too_large", record, "MPI_Send", {{whole(*bound + 1), "{tag}"}});
  }

  void bsend() {
    const Record record = bench_.run("bsend");
    take(record, "overhead", "bsend", "overhead", "MPI_BSEND_OVERHEAD");
    if (record.has("slack")) take(record, "slack", "bsend", "slack", "the least buffer that takes one message");
    if (const auto room = record.number("room"))
      react("bsend", "exhausted", record, "MPI_Bsend",
            {{whole(record.number("bytes").value_or(0)), "{bytes}"}, {whole(*room), "{limit}"}});
  }

  void eager() {
    const Record record = bench_.run("eager");
    eager(record, "peer", found_.one_node ? "local" : "remote");
    eager(record, "self", "self");
  }

  void eager(const Record& record, const std::string& fact, const std::string& path) {
    if (const auto bytes = record.number(fact))
      add({"eager", path + "_limit", *bytes,
           fmt::format("a send of {} bytes ends before its receive is posted, and one of a byte more does not", *bytes),
           path + "_header"});
    else if (const auto least = record.number(fact + "_at_least"))
      add({"eager", path + "_limit", *least,
           fmt::format("a send of {} bytes ends before its receive is posted; no limit was found", *least), "",
           std::nullopt, path + "_at_least"});
    else
      found_.missed.push_back("eager." + path + "_limit");
  }

  /// A crash or a hang may have other causes, so it is the limit only if it comes twice at the same call.
  Record count(const Pool& pool) {
    Record record = bench_.run(pool.probe);
    const std::int64_t made = record.successes;
    if (made == 0) {
      found_.missed.push_back(pool.model + "." + pool.key);
      return record;
    }
    const std::string succeed = fmt::format("{} calls of {} succeed", made, pool.call);
    if (!record.has("error") && !(record.died() && dies_again(pool, made))) {
      const std::string why = record.has("cap") ? "the probe reached its cap on " + record.text("cap")
                              : record.died()   ? "the job then died, but not twice at the same call"
                                                : "no more were tried";
      add({pool.model, pool.key, made, succeed + "; " + why, "", std::nullopt, "at_least"});
      return record;
    }
    Measurement limit{pool.model, pool.key, made, succeed + ", and the next does not", pool.offset_key};
    Fields fields;
    if (const auto slots = slots_named_in(record.text("error")); slots >= made) {
      limit.offset = *slots - made;
      fields.emplace_back(R"(\(0/\d+ free)", "({free}/{slots} free");
    }
    add(limit);
    react(pool.model, "exhausted", record, pool.call, fields);
    return record;
  }

  bool dies_again(const Pool& pool, std::int64_t made) {
    const Record again = bench_.run(pool.probe);
    return again.died() && again.successes == made;
  }

  Bench& bench_;
  const std::function<void(const Measurement&)>& progress_;
  Measurements found_;
};

} // namespace

const Measurement* Measurements::find(const std::string& model, const std::string& key) const {
  const auto found =
      std::ranges::find_if(values, [&](const auto& one) { return one.model == model && one.key == key; });
  return found == values.end() ? nullptr : &*found;
}

Measurements measure(Bench& bench, const std::function<void(const Measurement&)>& progress) {
  return Prober(bench, progress).run();
}

} // namespace headroom::probe
