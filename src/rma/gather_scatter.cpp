// The router's copies of many elements: strided sections, and lists of indices. Between nodes small
// elements always go in packs.
#include <cstring>

#include "rma/router.hpp"

namespace pgas {
namespace {

using Kind = net::Command::Kind;

// How many elements ahead a loop on mapped memory prefetches.
constexpr size_t kPrefetchDistance = 16;

// With `Writes` the prefetch asks for the line to be exclusive, which spares an atomic a second
// trip to the cache that has it.
template <bool Writes>
void for_each_mapped(std::byte* array, const Router::Elements elements, auto visit) {
  const std::span indices = elements.indices;
  for (size_t place = 0; place < indices.size(); ++place) {
    if (place + kPrefetchDistance < indices.size()) {
      __builtin_prefetch(array + indices[place + kPrefetchDistance] * elements.bytes, Writes);
    }
    visit(place, array + indices[place] * elements.bytes);
  }
}

// A record's remote blocks must ascend, so a row that reads backwards is walked from its other end.
net::RowRecord ascending(net::RowRecord row) {
  Strides& shape = row.shape;
  if (row.is_put || static_cast<ptrdiff_t>(shape.source_step) >= 0) return row;
  row.where = row.where + (shape.blocks - 1) * shape.source_step;
  row.local += (shape.blocks - 1) * shape.dest_step;
  shape = {shape.block_bytes, shape.blocks, 0 - shape.dest_step, 0 - shape.source_step};
  return row;
}

net::RowRecord part_of(net::RowRecord row, size_t first, size_t blocks) {
  const Strides& shape = row.shape;
  row.where = row.where + first * (row.is_put ? shape.dest_step : shape.source_step);
  row.local += static_cast<ptrdiff_t>(first * (row.is_put ? shape.source_step : shape.dest_step));
  row.shape.blocks = blocks;
  return row;
}

}  // namespace

// `start` is given the request that says when the local buffer is free.
template <class Start>
void Router::start_and_settle(Target target, bool is_put, Request* request, Start start) {
  Context& context = context_of(target);
  Request own(0);
  start(request != nullptr ? *request : own);
  if (is_put && request != nullptr) {
    context.flows->worker.flush(*context.flows, {&target.pe, 1}, *request);
  }
  await(context, [&] { return own.done(); });
}

void Router::start_block(Context& context, int pe, bool is_put, Location remote,
                         std::span<std::byte> local, Request& request) {
  start(context, pe, {is_put ? Kind::kPut : Kind::kGet, false, remote, local, &request});
}

void Router::start_rows(Context& context, int pe, bool is_put, Location remote, std::byte* local,
                        const Section& section, Request& request) {
  const Strides shape = section.row();
  const size_t bytes = shape.block_bytes;
  const size_t in_a_pack =
      (context.flows->worker.largest_pack() - net::RowRecord::kOverhead) / bytes;
  const size_t in_a_record = std::max<size_t>(in_a_pack, 1);
  size_t blocks_left = section.total_bytes() / bytes;
  section.for_each_row([&](size_t to, size_t from) {
    const net::RowRecord row =
        ascending({is_put, remote + (is_put ? to : from), local + (is_put ? from : to), shape});
    for (size_t first = 0; first < shape.blocks; first += in_a_record) {
      const net::RowRecord part = part_of(row, first, std::min(in_a_record, shape.blocks - first));
      blocks_left -= part.shape.blocks;
      const net::PackOptions options{true, blocks_left > 0, is_put ? nullptr : &request};
      if (section.total_bytes() > bytes && try_pack(context, pe, part, options)) continue;
      for (size_t block = 0; block < part.shape.blocks; ++block) {
        const net::RowRecord alone = part_of(part, block, 1);
        start_block(context, pe, is_put, alone.where, {alone.local, bytes}, request);
      }
    }
  });
}

void Router::put(Target target, Location dest, const std::byte* source, const Section& section,
                 Request* request) {
  const int pe = target.pe;
  if (std::byte* mapped = addresses_.direct(dest, pe)) return section.copy(mapped, source);
  if (on_this_node(pe)) {
    return section.for_each_block([&](size_t to, size_t from) {
      proxy_->put(pe, dest + to, {source + from, section.block_bytes()});
    });
  }
  start_and_settle(target, true, request, [&](Request& sent) {
    start_rows(context_of(target), pe, true, dest, const_cast<std::byte*>(source), section, sent);
  });
}

void Router::get(Target target, std::byte* dest, Location source, const Section& section,
                 Request* request) {
  const int pe = target.pe;
  if (const std::byte* mapped = addresses_.direct(source, pe)) {
    section.copy(dest, mapped);
    return complete_loads();
  }
  if (on_this_node(pe)) {
    return section.for_each_block([&](size_t to, size_t from) {
      proxy_->get(pe, {dest + to, section.block_bytes()}, source + from);
    });
  }
  start_and_settle(target, false, request, [&](Request& arrived) {
    start_rows(context_of(target), pe, false, source, dest, section, arrived);
  });
}

// Each element is a record, whose head is no longer than its index would be.
template <class MakeRecord, class GoAlone>
void Router::start_elements(int pe, size_t count, Request* request, MakeRecord record_at,
                            GoAlone go_alone) {
  net::FlowSet& flows = *default_context_.flows;
  for (size_t place = 0; place < count; ++place) {
    const auto record = record_at(place);
    const bool more = place + 1 < count;
    if (more && flows.worker.try_append(flows, pe, record, request)) continue;
    if (!try_pack(default_context_, pe, record, {true, more, request})) go_alone(record);
  }
}

void Router::gather(int pe, std::byte* dest, const Elements& source, Request* request) {
  const size_t bytes = source.bytes;
  const size_t count = source.indices.size();
  if (std::byte* mapped = addresses_.direct(source.array, pe)) {
    for_each_mapped<false>(mapped, source, [&](size_t place, const std::byte* element) {
      copy_once(dest + place * bytes, {element, bytes});
    });
    return complete_loads();
  }
  const auto record_at = [&](size_t place) {
    return net::GetRecord{source.at(place), {dest + place * bytes, bytes}};
  };
  if (on_this_node(pe)) {
    for (size_t place = 0; place < count; ++place)
      proxy_->get(pe, record_at(place).dest, source.at(place));
    return;
  }
  start_and_settle(pe, false, request, [&](Request& arrived) {
    start_elements(pe, count, &arrived, record_at, [&](const net::GetRecord& it) {
      start_block(default_context_, pe, false, it.where, it.dest, arrived);
    });
  });
}

void Router::scatter(int pe, const Elements& dest, const std::byte* source, Request* request) {
  const size_t bytes = dest.bytes;
  const size_t count = dest.indices.size();
  const auto record_at = [&](size_t place) {
    return net::PutRecord{dest.at(place), {source + place * bytes, bytes}};
  };
  if (std::byte* mapped = addresses_.direct(dest.array, pe)) {
    return for_each_mapped<true>(mapped, dest, [&](size_t place, std::byte* element) {
      copy_once(element, record_at(place).data);
    });
  }
  if (on_this_node(pe)) {
    for (size_t place = 0; place < count; ++place)
      proxy_->put(pe, dest.at(place), record_at(place).data);
    return;
  }
  start_and_settle(pe, true, request, [&](Request& sent) {
    start_elements(pe, count, nullptr, record_at, [&](const net::PutRecord& it) {
      start_block(default_context_, pe, true, it.where,
                  {const_cast<std::byte*>(it.data.data()), bytes}, sent);
    });
  });
}

void Router::scatter(int pe, const Elements& dest, const std::byte* source, const Atomic& operation,
                     Request* request) {
  switch (dest.bytes) {
    case 1:
      return scatter_words<uint8_t>(pe, dest, source, operation, request);
    case 2:
      return scatter_words<uint16_t>(pe, dest, source, operation, request);
    case 4:
      return scatter_words<uint32_t>(pe, dest, source, operation, request);
    default:
      return scatter_words<uint64_t>(pe, dest, source, operation, request);
  }
}

template <class Word>
void Router::scatter_words(int pe, Elements dest, const std::byte* source, Atomic operation,
                           Request* request) {
  const size_t count = dest.indices.size();
  const auto record_at = [=](size_t place) {
    Word operand = 0;
    std::memcpy(&operand, source + place * sizeof operand, sizeof operand);
    return net::AtomicRecord{dest.at(place),
                             {operation.op, sizeof(Word), operation.needs_cpu, operand, 0}};
  };
  if (std::byte* mapped = for_our_cpu(pe, dest.array, operation)) {
    return for_each_mapped<true>(mapped, dest, [=](size_t place, std::byte* element) {
      record_at(place).atomic.apply_to(element, nullptr);
    });
  }
  const auto go_alone = [&](const net::AtomicRecord& it) {
    atomic(pe, it.where, it.atomic, nullptr);
  };
  if (on_this_node(pe)) {
    for (size_t place = 0; place < count; ++place) go_alone(record_at(place));
    // Through the adapter they are not over yet, and a neighbour's transfers get no request.
    if (is_for_the_adapter(dest.array, operation)) flush({&default_context_, {&pe, 1}});
    return;
  }
  start_and_settle(pe, true, request,
                   [&](Request&) { start_elements(pe, count, nullptr, record_at, go_alone); });
}

}  // namespace pgas
