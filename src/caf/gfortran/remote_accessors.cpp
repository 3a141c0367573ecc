#include "caf/gfortran/remote_accessors.hpp"

#include <mutex>
#include <utility>

#include "caf/buffer.hpp"
#include "caf/gfortran/accessor_service.hpp"
#include "caf/gfortran/dialect.hpp"

namespace pgas::caf::gfortran {
namespace {

int procedure = 0;

// Guards what the Accessors have learnt.
std::mutex learning;

class Request {
 public:
  Request(const Coindexed& object, Action action, const Value& value = {}, size_t value_bytes = 0)
      : object_(object),
        value_(value),
        header_{
            .object = object.token->coarray.location_on(object.pe) + object.offset(),
            .object_length = object.length != nullptr ? *object.length : 0,
            .value_length = value.length != nullptr ? *value.length : 0,
            .value_bytes = value_bytes,
            .coarray_bytes = object.token->coarray.bytes() - object.offset(),
            .element_bytes = object.token->element_bytes,
            .subscript_bytes = static_cast<uint32_t>(object.subscript_bytes),
            .accessor = object.accessor,
            .object_descriptor_bytes = static_cast<uint16_t>(used_bytes(object.descriptor).size()),
            .value_descriptor_bytes = static_cast<uint16_t>(assigned_descriptor(action).size()),
            .vectors = 0,
            .action = action,
            .object_is_character = object.token->type == BasicType::kCharacter,
            .wants_reply = true} {
    image().ordering.before_message();
  }

  // Waits for the owner only while it may still ask for a vector.
  void post() {
    if (!may_have_vectors() || has_run()) {
      header_.wants_reply = false;
      send([](const Messages::Request& request) { image().messages.post(request); });
    } else {
      call();
    }
  }

  std::pair<ReplyHeader, Messages::Reply> call(std::span<std::byte> room = {}) {
    while (true) {
      Messages::Reply reply;
      send([&](const Messages::Request& request) { reply = image().messages.call(request, room); });
      ReplyHeader header;
      std::memcpy(&header, reply.header.data(), sizeof header);
      if (may_have_vectors()) learn_from(header);
      if (header.outcome == ReplyHeader::Outcome::kNotAllocated) {
        throw Error("a component is not allocated or not associated on image {}",
                    object_.image_index);
      }
      if (header.outcome == ReplyHeader::Outcome::kDone) return {header, std::move(reply)};
    }
  }

 private:
  static Bytes used_bytes(const Descriptor* descriptor) noexcept {
    return descriptor != nullptr ? descriptor->used_bytes() : Bytes();
  }
  Bytes assigned_descriptor(Action action) const noexcept {
    return used_bytes(action == Action::kSet ? value_.array : nullptr);
  }
  Bytes assigned_bytes() const noexcept {
    if (header_.action != Action::kSet) return {};
    const void* data = value_.array != nullptr ? value_.array->data : value_.scalar;
    return {static_cast<const std::byte*>(data), header_.value_bytes};
  }

  // An allocatable vector is a descriptor among the subscripts.
  bool may_have_vectors() const noexcept {
    return object_.subscript_bytes >= Descriptor::bytes_for(1);
  }

  bool has_run() const {
    const std::lock_guard lock(learning);
    return accessor(object_.accessor).has_run;
  }

  void learn_from(const ReplyHeader& reply) const {
    const std::lock_guard lock(learning);
    Accessor& known = accessor(object_.accessor);
    if (reply.outcome != ReplyHeader::Outcome::kNeedsVector) {
      known.has_run = true;
    } else if (std::ranges::count(known.vector_getters, reply.missing_getter) == 0) {
      known.vector_getters.push_back(reply.missing_getter);
    }
  }

  std::vector<std::byte> packed_vectors() {
    std::vector<std::byte> packed;
    if (!may_have_vectors()) return packed;
    const std::lock_guard lock(learning);
    const std::vector<int>& getters = accessor(object_.accessor).vector_getters;
    header_.vectors = static_cast<uint8_t>(getters.size());
    for (const int getter : getters) {
      VectorHead head{getter, {}};
      get_vector(getter, object_.subscripts, head.descriptor);
      const Block values(static_cast<std::byte*>(head.descriptor.data));
      for (const Bytes part :
           {bytes_of(head),
            Bytes(values.get(), head.descriptor.size() * head.descriptor.element_bytes)}) {
        packed.insert(packed.end(), part.begin(), part.end());
        packed.resize(aligned(packed.size()));
      }
    }
    return packed;
  }

  template <class Deliver>
  void send(Deliver deliver) {
    const std::vector<std::byte> vectors = packed_vectors();
    const std::array parts{
        used_bytes(object_.descriptor),
        Bytes(static_cast<std::byte*>(object_.subscripts), object_.subscript_bytes), Bytes(vectors),
        assigned_descriptor(header_.action), assigned_bytes()};
    size_t bytes = 0;
    for (const Bytes part : parts) bytes += aligned(part.size());
    Buffer payload(bytes);
    for (std::byte* next = payload.data(); const Bytes part : parts) {
      std::fill(std::ranges::copy(part, next).out, next + aligned(part.size()), std::byte{});
      next += aligned(part.size());
    }
    deliver({object_.pe, procedure, bytes_of(header_), {payload.data(), bytes}});
  }

  const Coindexed& object_;
  Value value_;
  RequestHeader header_;
};

}  // namespace

// The compiler may pass the descriptor of a temporary copy, and then means the whole coarray.
size_t Coindexed::offset() const noexcept {
  if (descriptor == nullptr) return 0;
  const auto bytes =
      static_cast<size_t>(static_cast<std::byte*>(descriptor->data) - token->coarray.local());
  return token->coarray.has(bytes, 0) ? bytes : 0;
}

void* Coindexed::argument(std::byte* start, Descriptor& room) const noexcept {
  if (descriptor == nullptr) return start;
  room.copy_from(*descriptor);
  room.data = start + offset();
  return &room;
}

void add_access_procedures() { procedure = add_accessor_service(); }

void get_remotely(const Coindexed& source, Value& value, size_t bytes) {
  if (value.array == nullptr) {
    Request(source, Action::kGetScalar, value, bytes)
        .call({static_cast<std::byte*>(value.scalar), bytes});
    return;
  }
  auto [header, reply] = Request(source, Action::kGetArray, value).call();
  std::memcpy(value.array, reply.payload.get() + header.data_bytes,
              reply.bytes - header.data_bytes);
  value.array->data = reply.payload.release();
  if (value.length != nullptr) *value.length = header.length;
}

Block get_scalar_remotely(const Coindexed& source, size_t* length, size_t& bytes) {
  auto [header, reply] =
      Request(source, Action::kGetUnsizedScalar, {nullptr, nullptr, length}, bytes).call();
  bytes = reply.bytes;
  return std::move(reply.payload);
}

void set_remotely(const Coindexed& dest, const Value& value, size_t bytes) {
  Request(dest, Action::kSet, value, bytes).post();
}

bool is_present_remotely(const Coindexed& object, bool takes_pointer) {
  return Request(object, takes_pointer ? Action::kTestPointer : Action::kTest)
      .call()
      .first.is_present;
}

}  // namespace pgas::caf::gfortran
