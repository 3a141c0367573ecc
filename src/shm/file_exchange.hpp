#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/os/file.hpp"

namespace pgas::shm {

// Passes open files among the PEs of a node, over a Unix socket that has no name in the file
// system and is open only during start-up.
class FileExchange {
 public:
  static constexpr size_t kMaxFiles = 2;

  // Anyone on the host can find the socket, but only the job's PEs are told the secret.
  struct Address {
    std::array<char, 8> name;
    uint32_t name_length;
    std::array<uint64_t, 2> secret;
  };

  using Receiver = std::function<void(int pe, std::vector<File> files)>;

  FileExchange();

  const Address& address() const noexcept { return address_; }

  // Gives `files` to each of `others`, and returns once each of them has given us theirs.
  void swap(int pe, std::span<const int> files, std::span<const Address> others,
            const Receiver& receive) const;

 private:
  bool try_send(int pe, std::span<const int> files, const Address& to) const;
  bool try_receive(const Receiver& receive) const;

  File socket_;
  Address address_{};
};

}  // namespace pgas::shm
