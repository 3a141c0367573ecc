// write_npy and read_npy. npy_numpy.py compares them with NumPy itself.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <pgas/pgas.hpp>
#include <set>
#include <sstream>

#include "scratch_directory.h"

namespace {

// It runs once, before a pread past the header of a written file. If it returns false, that fails.
std::function<bool()> before_reading_elements;
bool next_sync_fails = false;

}  // namespace

// The linker sends this program's calls of pread and fsync here.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
ssize_t __real_pread(int file, void* bytes, size_t count, off_t offset);
int __real_fsync(int file);

ssize_t __wrap_pread(int file, void* bytes, size_t count, off_t offset) {
  if (offset >= 128 && before_reading_elements && !std::exchange(before_reading_elements, {})()) {
    return -1;
  }
  return __real_pread(file, bytes, count, offset);
}

int __wrap_fsync(int file) {
  if (!std::exchange(next_sync_fails, false)) return __real_fsync(file);
  errno = EDQUOT;
  return -1;
}
}
// NOLINTEND(readability-identifier-naming)

namespace pgas::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using Names = std::set<std::string>;

int last_pe() { return n_pes() - 1; }
std::string on_pe(int pe) { return ": PE " + std::to_string(pe) + ": "; }

std::vector<distribution> distributions() {
  return {distribution::block(), distribution::cyclic(), distribution::block_cyclic(3),
          distribution::block_cyclic(1000)};
}

int64_t value_at(size_t index) { return static_cast<int64_t>(index) * 1'000'003 - 7; }

array<int64_t> numbers(size_t size, distribution spread = distribution::block(),
                       const team& members = team::world()) {
  array<int64_t> result(size, spread, members);
  result.for_each([](size_t index, int64_t& element) { element = value_at(index); });
  return result;
}

// It makes no collective call, so it also shows that the array was complete.
void expect_numbers(const array<int64_t>& found, size_t size) {
  ASSERT_EQ(found.size(), size);
  for (size_t offset = 0; offset < found.local().size(); ++offset) {
    ASSERT_EQ(found.local()[offset], value_at(found.global_index(offset)));
  }
}

std::string bytes_of(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

mode_t mode_of(const fs::path& path) { return static_cast<mode_t>(fs::status(path).permissions()); }

std::string npy(const std::string& header, const std::string& data = "", char version = 1) {
  const std::string length = {static_cast<char>(header.size()),
                              static_cast<char>(header.size() >> 8), 0, 0};
  return "\x93NUMPY"s + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + header + data;
}

std::string dictionary(const std::string& descr, const std::string& shape,
                       const std::string& order = "False") {
  return "{'descr': '" + descr + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
}

// All PEs must throw the same exception. `number` is its errno, or 0 if it is no system_error.
void expect_error(int number, const std::string& words, const auto& call) {
  std::pair<int, std::string> seen(-1, "nothing was thrown");
  try {
    call();
  } catch (const std::system_error& error) {
    seen = {error.code().value(), error.what()};
  } catch (const std::runtime_error& error) {
    seen = {0, error.what()};
  }
  EXPECT_EQ(seen.first, number) << seen.second;
  EXPECT_NE(seen.second.find(words), std::string::npos) << seen.second << "\nlacks: " << words;
  EXPECT_EQ(seen, team::world().broadcast(seen, 0));
}

class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit lower = {std::min(bytes, old_.rlim_cur), old_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &old_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit old_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

class Npy : public testing::Test {
 protected:
  ~Npy() override { fs::current_path(first_directory_); }

  fs::path at(const std::string& name) const { return directory_.path() / name; }

  // Runs `change` on PE 0, while no other PE looks at the files.
  static void arrange(const auto& change) {
    team::world().barrier();
    if (my_pe() == 0) change();
    team::world().barrier();
  }

  Names names() const {
    Names found;
    for (const auto& entry : fs::recursive_directory_iterator(directory_.path())) {
      found.insert(entry.path().lexically_relative(directory_.path()));
    }
    return found;
  }

  template <class T>
  std::vector<T> read(const std::string& bytes, distribution spread = distribution::cyclic()) {
    const array<T> found = read_npy<T>(directory_.write("a.npy", bytes), spread);
    return found.gather(0, found.size()).get();
  }

  void expect_refusal(const std::string& bytes, const std::string& cause) {
    expect_error(0, "pgas::read_npy: " + file_.native() + on_pe(0) + cause,
                 [&] { read<int16_t>(bytes); });
  }

  // Relative paths then act as if the last PE were on a node with its own disk.
  void give_the_last_pe_its_own_directory() {
    arrange([&] { fs::create_directory(at("own")); });
    fs::current_path(my_pe() == last_pe() ? at("own") : directory_.path());
  }

  const fs::path first_directory_ = fs::current_path();
  const ScratchDirectory directory_;
  const fs::path file_ = at("a.npy");
};

// ---- Round trips ----

TEST_F(Npy, WritesVersionOneWithAPaddedHeader) {
  array<uint8_t> letters(3);
  letters.for_each([](size_t index, uint8_t& letter) { letter = 'a' + index; });
  write_npy(file_, letters);
  std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }";
  header.resize(117, ' ');
  EXPECT_EQ(bytes_of(file_), npy(header + '\n', "abc"));
  EXPECT_EQ(names(), Names{"a.npy"});
}

TEST_F(Npy, ReadsWhatAnyDistributionWroteEvenWithEmptyParts) {
  for (const size_t size : {0, 1, 5, 2500}) {
    for (const distribution written : distributions()) {
      write_npy(file_, numbers(size, written));
      for (const distribution spread : distributions()) {
        expect_numbers(read_npy<int64_t>(file_, spread), size);
      }
    }
  }
}

TEST_F(Npy, ReadsWhatATeamOfAnotherSizeWrote) {
  const team some = team::world().split(my_pe() >= n_pes() / 2 ? 0 : -1, -my_pe());
  for (const distribution spread : distributions()) {
    if (some) write_npy(file_, numbers(101, spread, some));
    expect_numbers(read_npy<int64_t>(file_, spread), 101);
    write_npy(file_, numbers(59, spread));
    if (!some) continue;
    expect_numbers(read_npy<int64_t>(file_, spread, some), 59);
    expect_numbers(read_npy<int64_t>(file_, some), 59);
  }
}

TEST_F(Npy, MovesCyclicSharesThatAreLargerThanTheBuffer) {
  const size_t size = n_pes() * (detail::kFileBufferBytes / sizeof(int64_t) + 100) + 1;
  const distribution spread = distribution::block_cyclic(999);
  write_npy(file_, numbers(size, spread));
  expect_numbers(read_npy<int64_t>(file_), size);
  expect_numbers(read_npy<int64_t>(file_, spread), size);
}

// The chain outlasts the waits that a write has anyway.
void add_after_hops(array<int64_t>& counts, int hops) {
  if (hops > 0) return post((my_pe() + 1) % n_pes(), add_after_hops, counts, hops - 1);
  counts[0] += 100;
}

TEST_F(Npy, WritesUpdatesThatWerePending) {
  array<int64_t> counts(20);
  for (size_t index = 0; index < counts.size(); ++index) counts[index] += 1;
  add_after_hops(counts, 1000);
  write_npy(file_, counts);
  EXPECT_EQ(read_npy<int64_t>(file_).reduce(), 120 * n_pes());
}

// ---- The format ----

TEST_F(Npy, ReadsEveryFormOfHeader) {
  const std::string data = "\1\0\2\0\3\0\4\0"s;
  const std::vector<int16_t> all = {1, 2, 3, 4};
  for (const char version : {1, 2, 3}) {
    EXPECT_EQ(read<int16_t>(npy(dictionary("<i2", "(4,)"), data, version)), all);
  }
  for (const std::string& header :
       {R"({"shape":(4,),"fortran_order":False,"descr":"<i2"})"s, dictionary("<i2", "(2, 2)"),
        dictionary("<i2", "(2L, 2L)"), dictionary("<i2", "(1, 4, 1)", "True"),
        dictionary("<i2", "( 4 , )") + std::string(300, ' ')}) {
    EXPECT_EQ(read<int16_t>(npy(header, data)), all) << header;
  }
  EXPECT_EQ(read<int16_t>(npy(dictionary("<i2", "()"), data)), std::vector<int16_t>{1});
  EXPECT_EQ(read<int16_t>(npy(dictionary("<i2", "(3, 0)"))), std::vector<int16_t>());
}

TEST_F(Npy, SwapsEachNumberOfTheOtherByteOrder) {
  EXPECT_EQ(read<int16_t>(npy(dictionary(">i2", "(2,)"), "\1\2\3\4")),
            (std::vector<int16_t>{0x102, 0x304}));
  EXPECT_EQ(read<std::complex<float>>(npy(dictionary(">c8", "(1,)"), "\x3F\x80\0\0\x40\0\0\0"s)),
            std::vector{std::complex<float>(1, 2)});
}

TEST_F(Npy, TakesAnyByteButZeroAsTrue) {
  directory_.write("a.npy", npy(dictionary("|b1", "(4,)"), "\0\1\2\xFF"s));
  for (const distribution spread : distributions()) {
    write_npy(at("b.npy"), read_npy<bool>(file_, spread));
    EXPECT_EQ(bytes_of(at("b.npy")).substr(128), "\0\1\1\1"s);
  }
}

TEST_F(Npy, RefusesAnotherDtypeAndNamesTheFix) {
  expect_refusal(npy(dictionary("<u2", "(1,)"), "ab"),
                 "the file has dtype '<u2' (uint16), but the array needs int16. Call "
                 "read_npy<uint16_t>, or convert the data in NumPy with astype('int16')");
  expect_refusal(npy(dictionary("|O", "(1,)")),
                 "the file has dtype '|O', but the array needs int16. Convert");
  expect_refusal(npy(dictionary("", "(1,)")), "the file has dtype ''");
  expect_refusal(npy("{'descr': [('x', '<i2')]}"), "the file has a structured dtype");
}

TEST_F(Npy, RefusesAFileThatIsCutAnywhere) {
  const std::string whole = npy(dictionary("<i2", "(2,)"), "abcd");
  for (size_t size = 0; size < whole.size(); ++size) {
    expect_refusal(whole.substr(0, size), "the file is truncated");
  }
}

TEST_F(Npy, RefusesBadHeaders) {
  const std::string good = dictionary("<i2", "(1,)");
  expect_refusal("PK\3\4 is a zip file", "it is not a .npy file");
  expect_refusal(npy(good, "ab", 4), "the format's version is 4.0");
  expect_refusal("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s, "the header is too long");
  expect_refusal(npy(dictionary("<i2", "(2, 2)", "True"), "abcdefgh"), "the array is in Fortran");
  expect_refusal(npy(dictionary("<i2", "(9223372036854775808,)")), "the file is truncated");
  expect_refusal(npy(dictionary("<i2", "(18446744073709551616,)")), "the shape is too large");
  expect_refusal(npy(dictionary("<i2", "(4294967296, 4294967296)")), "the shape is too large");
  expect_refusal(npy("{'descr': '<i2', 'shape': ()}", "ab"), "the header lacks");
  expect_refusal(npy("{'shape': (), 'shape': ()}"), "the header has an unknown or repeated key");
  for (const std::string& header :
       {good + "x", good + '\0', ""s, "{'descr"s, "{'descr': '<i2' 'shape': ()}"s,
        dictionary("<i2", "(-1,)"), dictionary("<i2", "(,)"), dictionary("<i2", "(1.5,)"),
        dictionary("<i2", "(1,)", "0"), dictionary("\033[2J", "(1,)")}) {
    expect_refusal(npy(header, "ab"), "the header is malformed");
  }
}

// ---- The file system ----

TEST_F(Npy, KeepsTheOldFileIfOneMemberCannotWrite) {
  directory_.write("a.npy", "old");
  for (const distribution spread : {distribution::block(), distribution::cyclic()}) {
    const array<int64_t> source = numbers(size_t{100} * n_pes(), spread);
    for (const int pe : {0, last_pe()}) {
      for (const fs::path& path : {file_, at("new.npy")}) {
        expect_error(EFBIG, "pgas::write_npy: " + path.native() + on_pe(pe) + "cannot write", [&] {
          // The limit lies inside the share, so the first write is short and only the next fails.
          const FileSizeLimit limit(my_pe() == pe ? 128 + 800 * pe + 400 : RLIM_INFINITY);
          write_npy(path, source);
        });
        EXPECT_EQ(bytes_of(file_), "old");
        EXPECT_EQ(names(), Names{"a.npy"});
      }
    }
  }
  write_npy(file_, numbers(9));
  expect_numbers(read_npy<int64_t>(file_), 9);
}

TEST_F(Npy, KeepsPermissionsAndRespectsTheUmask) {
  const array<int64_t> source = numbers(9);
  const mode_t old_mask = umask(0227);
  write_npy(file_, source);
  EXPECT_EQ(mode_of(file_), 0440U);
  arrange([&] { chmod(file_.c_str(), 0604); });
  write_npy(file_, source);
  EXPECT_EQ(mode_of(file_), 0604U);
  umask(old_mask);
}

TEST_F(Npy, WritesThroughSymbolicLinks) {
  arrange([&] {
    fs::create_directory(at("sub"));
    fs::create_symlink("sub/link", file_);
    fs::create_symlink("target", at("sub/link"));
  });
  for (const size_t size : {4, 9}) {  // At first the target does not exist.
    write_npy(file_, numbers(size));
    EXPECT_TRUE(fs::is_symlink(file_));
    expect_numbers(read_npy<int64_t>(at("sub/target")), size);
  }
}

TEST_F(Npy, RefusesWhatIsNotARegularFile) {
  arrange([&] {
    mkfifo(at("fifo").c_str(), 0600);
    fs::create_symlink("loop", at("loop"));
  });
  const array<int64_t> source = numbers(9);
  for (const auto& each : {std::pair{directory_.path(), EISDIR},
                           {at("fifo"), EINVAL},
                           {at("loop"), ELOOP},
                           {at("none/a.npy"), ENOENT},
                           {"", ENOENT}}) {
    const fs::path& path = each.first;
    expect_error(each.second, path.native() + on_pe(0), [&] { write_npy(path, source); });
    expect_error(each.second, path.native() + on_pe(0), [&] { (void)read_npy<int64_t>(path); });
  }
  EXPECT_EQ(names(), (Names{"fifo", "loop"}));
}

TEST_F(Npy, GoesOnAfterAFailureThatLeavesAnArrayHalfRead) {
  for (const distribution spread : {distribution::block(), distribution::cyclic()}) {
    const auto read_it = [&] { (void)read_npy<int64_t>(file_, spread); };
    write_npy(file_, numbers(70));
    if (my_pe() == last_pe()) before_reading_elements = [] { return errno = EIO, false; };
    expect_error(EIO, on_pe(last_pe()) + "cannot read", read_it);
    expect_numbers(read_npy<int64_t>(file_, spread), 70);

    if (my_pe() == last_pe()) {
      before_reading_elements = [&] { return truncate(file_.c_str(), 130) == 0; };
    }
    expect_error(0, "while it was read", read_it);
  }
}

TEST_F(Npy, ReadsOnAfterASignal) {
  write_npy(file_, numbers(70));
  before_reading_elements = [] { return errno = EINTR, false; };
  expect_numbers(read_npy<int64_t>(file_), 70);
  EXPECT_EQ(before_reading_elements, nullptr);
}

TEST_F(Npy, KeepsTheOldFileIfOneMemberCannotSync) {
  directory_.write("a.npy", "old");
  const array<int64_t> source = numbers(70);
  next_sync_fails = my_pe() == last_pe();
  expect_error(EDQUOT, on_pe(last_pe()) + "cannot sync", [&] { write_npy(file_, source); });
  EXPECT_EQ(bytes_of(file_), "old");
  EXPECT_EQ(names(), Names{"a.npy"});
}

TEST_F(Npy, RefusesMembersThatDisagreeOnTheFile) {
  const array<int64_t> source = numbers(9);
  write_npy(file_, source);
  const std::string old = bytes_of(file_);
  if (n_pes() == 1) return;  // A single member has nobody to disagree with.

  const fs::path path = my_pe() == last_pe() ? at("b.npy") : file_;
  const std::string differs = on_pe(last_pe()) + "this PE passes '" + at("b.npy").native();
  expect_error(0, differs, [&] { write_npy(path, source); });
  expect_error(0, differs, [&] { (void)read_npy<int64_t>(path); });

  give_the_last_pe_its_own_directory();
  const auto read_it = [] { (void)read_npy<int64_t>("a.npy"); };
  expect_error(ENOENT, on_pe(last_pe()) + "cannot open the temporary file",
               [&] { write_npy("a.npy", source); });
  EXPECT_EQ(bytes_of(file_), old);
  EXPECT_EQ(names(), (Names{"a.npy", "own"}));
  expect_error(ENOENT, on_pe(last_pe()) + "cannot open the file", read_it);

  directory_.write("own/a.npy", old.substr(0, old.size() - 1) + 'x');
  arrange([&] { fs::last_write_time(at("own/a.npy"), fs::last_write_time(file_)); });
  expect_error(0, on_pe(last_pe()) + "this PE finds another file", read_it);
}

}  // namespace
}  // namespace pgas::test
