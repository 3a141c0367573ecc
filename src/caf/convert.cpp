#include "caf/convert.hpp"

#include "caf/numbers.hpp"

namespace pgas::caf {
namespace {

using Category = Type::Category;

template <class T>
T load(const std::byte* at) noexcept {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <class T>
void store(std::byte* at, T value) noexcept {
  std::memcpy(at, &value, sizeof value);
}

// Visits the type of a number, or of each part of a complex one.
template <class Visit>
void with_part(Type type, Visit visit) {
  const bool whole = type.category == Category::kInteger || type.category == Category::kLogical;
  whole ? with_integer(type.kind, visit) : with_real(type.kind, visit);
}

template <class To, class From>
void convert_numbers(std::byte* dest, Type to, const std::byte* source, Type from, size_t count) {
  for (size_t i = 0; i < count; ++i, dest += to.bytes, source += from.bytes) {
    const auto value = load<From>(source);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are Fortran's integers of kind 1.
    store(dest, to.category == Category::kLogical ? To(value != 0) : static_cast<To>(value));
    if (to.category != Category::kComplex) continue;
    const From imaginary =
        from.category == Category::kComplex ? load<From>(source + sizeof(From)) : From{};
    store(dest + sizeof(To), static_cast<To>(imaginary));
  }
}

// Cuts each string, or pads it with blanks.
template <class To, class From>
void convert_strings(std::byte* dest, Type to, const std::byte* source, Type from, size_t count) {
  const size_t length = to.bytes / sizeof(To);
  const size_t kept = std::min(length, from.bytes / sizeof(From));
  for (size_t i = 0; i < count; ++i, dest += to.bytes, source += from.bytes) {
    for (size_t at = 0; at < length; ++at) {
      const From letter = at < kept ? load<From>(source + at * sizeof(From)) : From{' '};
      store(dest + at * sizeof(To), static_cast<To>(letter));
    }
  }
}

template <class Visit>
void with_letter(Type type, Visit visit) {
  type.kind == 4 ? visit(uint32_t{}) : visit(uint8_t{});
}

bool is_numeric(Type type) noexcept {
  return type.category != Category::kCharacter && type.category != Category::kDerived;
}

}  // namespace

void convert(std::byte* dest, Type to, const std::byte* source, Type from, size_t count) {
  if (is_numeric(to) && is_numeric(from)) {
    with_part(to, [&]<class To>(To) {
      with_part(from, [&]<class From>(From) {
        convert_numbers<To, From>(dest, to, source, from, count);
      });
    });
  } else if (to.category == Category::kCharacter && from.category == Category::kCharacter) {
    with_letter(to, [&]<class To>(To) {
      with_letter(from, [&]<class From>(From) {
        convert_strings<To, From>(dest, to, source, from, count);
      });
    });
  } else {
    throw Error("elements of {} bytes cannot be assigned to those of another type, with {} bytes",
                from.bytes, to.bytes);
  }
}

}  // namespace pgas::caf
