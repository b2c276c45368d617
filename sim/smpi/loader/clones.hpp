// The ranks' copies of a set of images. The dynamic linker loads rank 0's. Its lists would make thousands of copies
// quadratic, so every other rank gets a clone of that one, as it was before any of its code ran.
#pragma once

#include "image.hpp"
#include "models/api/event.hpp"

#include <array>
#include <atomic>
#include <deque>
#include <optional>

namespace headroom::smpi::loader {

/// How much of the kernel's limit on memory mappings a job can spend on each rank.
enum class Mappings : std::uint8_t {
  Plenty, ///< Code is read-only, and stacks have guards.
  Few,    ///< One for each clone.
  None,   ///< The clones share one, and so each has its own pages of code.
};

class Clones {
 public:
  struct Place {
    Rank rank;
    std::size_t image;
    Address offset;
  };

  /// Writes the images to `files`, and loads the last, which needs the others. Throws std::runtime_error.
  Clones(std::deque<Image>& images, const std::vector<std::string>& files, int dlopen_flags, int ranks,
         Mappings mappings);

  /// The program's and the Fortran runtime's, as far as they are loaded.
  static inline std::array<std::atomic<const Clones*>, 2> all{};

  /// Once for each rank. Throws std::runtime_error.
  void make(Rank rank);
  [[nodiscard]] bool is_made(Rank rank) const { return made_[static_cast<std::size_t>(rank)] != 0; }

  [[nodiscard]] const Image& image(std::size_t index) const { return images_[index]; }
  [[nodiscard]] Address base(Rank rank, std::size_t image) const;
  [[nodiscard]] std::optional<Place> find(Address address) const;
  /// The same place in another rank's copy. Any other address stays as it is.
  [[nodiscard]] void* moved_to(Rank rank, const void* address) const;
  /// Rank 0's, in the order of the images. Each is also a handle for dlsym.
  [[nodiscard]] const std::vector<link_map*>& loaded() const { return loaded_; }

 private:
  void load(const std::vector<std::string>& files, int dlopen_flags);
  void lay_out(int ranks);
  void take_snapshot();
  void map_clone(Address start) const;
  void copy_clone(Address start) const;

  std::deque<Image>& images_;
  Mappings mappings_;
  std::vector<link_map*> loaded_;
  std::vector<Address> offsets_; ///< Of each image in a clone,
  std::vector<Address> sizes_;   ///< and its extent.
  Address stride_ = 0;
  Address arena_ = 0; ///< Where rank 1's clone starts.
  int snapshot_ = -1; ///< A file with one clone's bytes,
  const std::byte* snapshot_bytes_ = nullptr;
  std::vector<Address> pointers_; ///< in which these words count from the clone's start.
  std::vector<char> made_;
};

} // namespace headroom::smpi::loader
