// What a stranger can send to a PE: a request to connect over verbs, or a datagram during init.
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>

#include "net/verbs/address.hpp"
#include "shm/file_exchange.hpp"
#include "target.hpp"

namespace {

using pgas::shm::FileExchange;

// The fuzzer finds this secret, and so reaches the checks behind it.
void try_request(const std::string& input) {
  using pgas::verbs::ConnectRequest;
  constexpr pgas::verbs::Secret kSecret{1, 2};
  const ConnectRequest request = ConnectRequest::in(input.data(), input.size());
  if (!request.is_from_job(kSecret, 4)) return;
  require(input.size() >= sizeof request && request.secret == kSecret && request.pe >= 0 &&
          request.pe < 4);
}

// The exchange must pass over the junk, and take the one real letter, which it sends to itself.
void try_datagram(const std::string& input) {
  const FileExchange exchange;
  const FileExchange::Address address = exchange.address();
  sockaddr_un name{AF_UNIX, {}};
  std::ranges::copy(address.name, name.sun_path);
  const pgas::File caller(socket(AF_UNIX, SOCK_DGRAM, 0));
  require(sendto(caller.get(), input.data(), input.size(), 0, reinterpret_cast<sockaddr*>(&name),
                 offsetof(sockaddr_un, sun_path) + address.name_length) >= 0);
  exchange.swap(
      7, std::array{caller.get()}, std::array{address},
      [](int pe, const std::vector<pgas::File>& files) { require(pe == 7 && files.size() == 1); });
}

}  // namespace

void try_input(const std::string& input) {
  try_request(input);
  try_datagram(input);
}
