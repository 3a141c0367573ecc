// The arrays' side of npy_numpy.py, which has the same value_at().
//
//   cxx_npy_numpy write DIRECTORY   writes DIRECTORY/TYPE.npy for each type
//   cxx_npy_numpy read DIRECTORY    checks each file DIRECTORY/TYPE/COUNT-*.npy
#include <iostream>
#include <pgas/pgas.hpp>

namespace {

namespace fs = std::filesystem;

template <class T>
T value_at(size_t index) {
  const int64_t number = (static_cast<int64_t>(index) - 30) * 0x01'0203'0405'0607;
  const double real = static_cast<double>(index) / 4 - 3;
  if constexpr (std::is_same_v<T, bool>) {
    return index % 3 == 0;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(number);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(real);
  } else {
    return T(std::complex(real, real + 1));
  }
}

template <class T>
void write_file(const fs::path& stem) {
  pgas::array<T> values(120, pgas::distribution::block_cyclic(7));
  values.for_each([](size_t index, T& value) { value = value_at<T>(index); });
  pgas::write_npy(stem.native() + ".npy", values);
}

template <class T>
void check_files(const fs::path& directory) {
  std::vector<fs::path> paths(fs::directory_iterator(directory), {});
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    for (const auto spread : {pgas::distribution::block(), pgas::distribution::cyclic()}) {
      const pgas::array<T> values = pgas::read_npy<T>(path, spread);
      bool is_right = values.size() == std::stoul(path.filename());
      values.for_each([&](size_t index, T value) { is_right &= value == value_at<T>(index); });
      if (!is_right) throw std::runtime_error(path.native() + " was misread");
    }
    if (pgas::my_pe() == 0) std::cout << path.native() << '\n';
  }
}

template <class T>
void run(std::string_view mode, const fs::path& stem) {
  mode == "write" ? write_file<T>(stem) : check_files<T>(stem);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const pgas::job job;
  const std::string_view mode = argv[1];
  const fs::path directory = argv[2];
  // The names are NumPy's for the C types.
  run<bool>(mode, directory / "bool");
  run<signed char>(mode, directory / "byte");
  run<unsigned char>(mode, directory / "ubyte");
  run<short>(mode, directory / "short");
  run<unsigned short>(mode, directory / "ushort");
  run<int>(mode, directory / "intc");
  run<unsigned>(mode, directory / "uintc");
  run<long>(mode, directory / "long");
  run<unsigned long>(mode, directory / "ulong");
  run<long long>(mode, directory / "longlong");
  run<unsigned long long>(mode, directory / "ulonglong");
  run<float>(mode, directory / "single");
  run<double>(mode, directory / "double");
  run<std::complex<float>>(mode, directory / "csingle");
  run<std::complex<double>>(mode, directory / "cdouble");
}
