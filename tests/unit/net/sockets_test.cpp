#include "net/tcp/sockets.hpp"

#include <gmock/gmock.h>
#include <netinet/in.h>

#include "core/bytes.hpp"
#include "core/os/file.hpp"
#include "core/os/ip.hpp"

namespace pgas {
namespace {

File bound_socket() {
  File bound = File::adopt(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket");
  sockaddr_in loopback{};
  loopback.sin_family = AF_INET;
  loopback.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  EXPECT_EQ(bind(bound.get(), reinterpret_cast<sockaddr*>(&loopback), sizeof loopback), 0);
  return bound;
}

uint16_t port_of(const File& socket) { return htons(local_end_of(socket.get())->second); }

TEST(Sockets, OfAWorkerAreNewAndNamedInItsAddress) {
  const File old = bound_socket();
  const auto earlier = tcp_sockets();
  const File workers = bound_socket();
  const File programs = bound_socket();
  const uint16_t of_the_old = port_of(old);
  const uint16_t of_the_worker = port_of(workers);
  EXPECT_THAT(sockets_of_worker(bytes_of(of_the_old), earlier), testing::IsEmpty());
  EXPECT_THAT(sockets_of_worker(bytes_of(of_the_worker), earlier),
              testing::ElementsAre(workers.get()));
}

TEST(Sockets, OfAWorkerMayHaveTheDescriptorOfOneThatWasClosed) {
  File socket = bound_socket();
  const int descriptor = socket.get();
  const auto earlier = tcp_sockets();
  socket = {};
  socket = bound_socket();
  ASSERT_EQ(socket.get(), descriptor);
  const uint16_t address = port_of(socket);
  EXPECT_THAT(sockets_of_worker(bytes_of(address), earlier), testing::ElementsAre(descriptor));
}

}  // namespace
}  // namespace pgas
