#pragma once

#include <span>
#include <vector>

#include "debug/mode.hpp"

namespace pgas::debug {

// Collective, once the program's traffic is complete. On PE 0, calls take(pe, elements) for each PE
// in turn, and holds only one PE's elements at a time.
template <class T, class Take>
void gather(const JobParts& parts, std::span<const T> own, Take take) {
  am::Messenger& messenger = parts.messenger();
  am::Channel& channel = messenger.own_channel();
  if (parts.router.pe() != 0) {
    const am::SendDescriptor message{am::Kind::kTagged, channel.number, 0, {}, std::as_bytes(own)};
    messenger.send(channel, 0, message, am::Messenger::BlockingMode::kWait);
    return;
  }
  take(0, own);
  for (int pe = 1; pe < parts.router.n_pes(); ++pe) {
    const Request::Pattern from_it{pe, 0, 0};
    std::optional<pgas_receipt> receipt;
    parts.router.waiter().until(
        [&] { return (receipt = messenger.probe(channel, from_it)).has_value(); });
    std::vector<T> theirs(receipt->bytes / sizeof(T));
    Request request(1);
    messenger.start_receive(channel, from_it, std::as_writable_bytes(std::span(theirs)), request);
    parts.router.waiter().until([&] { return request.done(); });
    take(pe, std::span<const T>(theirs));
  }
}

}  // namespace pgas::debug
