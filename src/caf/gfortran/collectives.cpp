// The collective subroutines.
//
// gfortran passes most ERRMSG= variables to these by value, and some by address, with no way to
// tell which. So none is written, and the arguments after it may be in other places than declared.
#include "caf/collectives.hpp"

#include "caf/buffer.hpp"
#include "caf/gfortran/descriptor.hpp"
#include "caf/gfortran/entry.hpp"
#include "caf/numbers.hpp"

namespace pgas::caf::gfortran {
namespace {

using Category = Type::Category;

// Functions return these in other registers than std::complex.
__extension__ typedef _Complex float Complex4;
__extension__ typedef _Complex double Complex8;
__extension__ typedef _Complex long double Complex16;

// The three arguments among which the length of a character argument is to be found.
struct LengthArguments {
  uintptr_t errmsg;
  int length;
  size_t errmsg_length;
};

int character_kind(size_t bytes, LengthArguments arguments) noexcept {
  for (const size_t length :
       {arguments.errmsg, static_cast<size_t>(arguments.length), arguments.errmsg_length}) {
    if (length == bytes) return 1;
    if (length * 4 == bytes) return 4;
  }
  return 1;
}

// A descriptor has no kind, only a size.
int kind_of(const Descriptor& data, LengthArguments arguments) {
  if (data.type == BasicType::kCharacter) return character_kind(data.element_bytes, arguments);
  const auto kind =
      static_cast<int>(data.element_bytes) / (data.type == BasicType::kComplex ? 2 : 1);
  const bool is_real = data.type == BasicType::kReal || data.type == BasicType::kComplex;
  if (is_real && kind == 16 && !std::is_same_v<Quad, long double>) {
    throw Error(
        "gfortran does not say whether the argument is of kind 10 or 16, so pgas takes neither");
  }
  return kind;
}

// The span is more than an element in a pointer to components of an array.
Section argument_of(const Descriptor& data, int kind) {
  const ptrdiff_t unit = std::max(data.span, static_cast<ptrdiff_t>(data.element_bytes));
  return section_in_units(data, kind, Address::local(data.data), unit);
}

void reduce_intrinsically(Collective statement, const Descriptor& data, int result_image,
                          LengthArguments arguments) {
  if (data.type == BasicType::kDerived) reject_component_section();
  const Section section = argument_of(data, kind_of(data, arguments));
  co_reduce(image().team(), statement, section, intrinsic_operator(statement, section.type),
            result_image);
}

// The program's function for CO_REDUCE.
struct Operation {
  static constexpr int kArgumentsByValue = 4;

  template <class Signature>
  Signature* as() const noexcept {
    return reinterpret_cast<Signature*>(function);
  }

  void (*function)();
  bool by_value;
  Type type;
};

const Operation& operation_of(void* user) noexcept { return *static_cast<const Operation*>(user); }

// Calls `combine` with each pair of elements.
template <class Combine>
void for_each_pair(void* left, const void* right, size_t count, size_t bytes, Combine combine) {
  for (size_t i = 0; i < count; ++i) {
    combine(static_cast<std::byte*>(left) + i * bytes,
            static_cast<const std::byte*>(right) + i * bytes);
  }
}

template <class T>
void apply_to_numbers(void* left, const void* right, size_t count, void* user) {
  const Operation& operation = operation_of(user);
  T* result = static_cast<T*>(left);
  const T* operand = static_cast<const T*>(right);
  for (size_t i = 0; i < count; ++i) {
    result[i] = operation.by_value ? operation.as<T(T, T)>()(result[i], operand[i])
                                   : operation.as<T(const T*, const T*)>()(&result[i], &operand[i]);
  }
}

// A string result comes through the first two arguments. Only a single letter can go by value.
void apply_to_strings(void* left, const void* right, size_t count, void* user) {
  const Operation& operation = operation_of(user);
  const size_t bytes = operation.type.bytes;
  const size_t length = bytes / static_cast<size_t>(operation.type.kind);
  Buffer result(bytes);
  for_each_pair(left, right, count, bytes, [&](std::byte* one, const std::byte* other) {
    std::array arguments{reinterpret_cast<uintptr_t>(one), reinterpret_cast<uintptr_t>(other)};
    if (operation.by_value) {
      arguments = {};
      std::memcpy(arguments.data(), one, bytes);
      std::memcpy(&arguments[1], other, bytes);
    }
    operation.as<void(void*, size_t, uintptr_t, uintptr_t, size_t, size_t)>()(
        result.data(), length, arguments[0], arguments[1], length, length);
    std::memcpy(one, result.data(), bytes);
  });
}

// Larger results than this are returned in memory that the caller provides, whatever they hold.
#if defined(__x86_64__)
constexpr size_t kMostBytesInRegisters = 16;
#else
constexpr size_t kMostBytesInRegisters = 64;
#endif

void apply_to_structures(void* left, const void* right, size_t count, void* user) {
  // This stands for a result of any size: the function writes its own, into the room at `result`.
  struct InMemory {
    InMemory(const InMemory&) = delete;
    InMemory& operator=(const InMemory&) = delete;
    ~InMemory() {}  // NOLINT(modernize-use-equals-default): a trivial type may go in registers.

    std::byte first;
  };
  const Operation& operation = operation_of(user);
  Buffer result(operation.type.bytes);
  for_each_pair(left, right, count, operation.type.bytes,
                [&](std::byte* one, const std::byte* other) {
                  new (result.data())
                      InMemory(operation.as<InMemory(const void*, const void*)>()(one, other));
                  std::memcpy(one, result.data(), operation.type.bytes);
                });
}

shmemx_operator applier_for(const Operation& operation) {
  const Type& type = operation.type;
  const auto for_numbers = []<class T>(T) -> shmemx_operator { return apply_to_numbers<T>; };
  switch (type.category) {
    case Category::kReal:
      return with_real(type.kind, for_numbers);
    case Category::kComplex:
      return type.kind == 4   ? apply_to_numbers<Complex4>
             : type.kind == 8 ? apply_to_numbers<Complex8>
                              : apply_to_numbers<Complex16>;
    case Category::kCharacter:
      if (!operation.by_value || type.bytes <= sizeof(uintptr_t)) return apply_to_strings;
      break;
    case Category::kDerived:
      if (type.bytes <= kMostBytesInRegisters) {
        throw Error(
            "gfortran does not say in which registers OPERATION returns a derived type of {} "
            "bytes: "
            "add components until the type has more than {}",
            type.bytes, kMostBytesInRegisters);
      }
      if (!operation.by_value) return apply_to_structures;
      break;
    default:
      return with_integer(type.kind, for_numbers);
  }
  throw Error("the arguments of OPERATION may not have the VALUE attribute for this type");
}

}  // namespace

PGAS_CAF_ENTRY(void, co_broadcast)(const Descriptor* data, int source_image, int* stat) {
  execute("CO_BROADCAST", {stat}, [&] {
    // The compiler broadcasts each allocatable component through a descriptor that has no span, and
    // does so even if the component is not allocated.
    Descriptor repaired;
    repaired.copy_from(*data);
    if (data->rank == 1 && data->all_dimensions[0].stride == 1) repaired.span = 0;
    if (data->data == nullptr) repaired = {};
    co_broadcast(image().team(), argument_of(repaired, 0), source_image);
  });
}

PGAS_CAF_ENTRY(void, co_sum)(const Descriptor* data, int result_image, int* stat) {
  execute("CO_SUM", {stat},
          [&] { reduce_intrinsically(Collective::kSum, *data, result_image, {}); });
}

PGAS_CAF_ENTRY(void, co_min)
(const Descriptor* data, int result_image, int* stat, uintptr_t errmsg, int length,
 size_t errmsg_length) {
  execute("CO_MIN", {stat}, [&] {
    reduce_intrinsically(Collective::kMin, *data, result_image, {errmsg, length, errmsg_length});
  });
}

PGAS_CAF_ENTRY(void, co_max)
(const Descriptor* data, int result_image, int* stat, uintptr_t errmsg, int length,
 size_t errmsg_length) {
  execute("CO_MAX", {stat}, [&] {
    reduce_intrinsically(Collective::kMax, *data, result_image, {errmsg, length, errmsg_length});
  });
}

PGAS_CAF_ENTRY(void, co_reduce)
(const Descriptor* data, void (*function)(), int flags, int result_image, int* stat,
 uintptr_t errmsg, int length, size_t errmsg_length) {
  execute("CO_REDUCE", {stat}, [&] {
    const Section section = argument_of(*data, kind_of(*data, {errmsg, length, errmsg_length}));
    Operation operation{function, (flags & Operation::kArgumentsByValue) != 0, section.type};
    co_reduce(image().team(), Collective::kReduce, section,
              {applier_for(operation), &operation, section.type.bytes}, result_image);
  });
}

}  // namespace pgas::caf::gfortran
