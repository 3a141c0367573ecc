// for_each_line, compared with a serial splitter. lines_endings.sh checks what ends the job.
#include <gtest/gtest.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <pgas/pgas.hpp>
#include <random>
#include <thread>

#include "support/job.h"

#include "scratch_directory.h"

namespace pgas::test {
namespace {

using Paths = std::vector<std::filesystem::path>;
using Texts = std::vector<std::string>;

constexpr size_t kBuffer = detail::LineScanner::kBufferBytes;
const std::string byte_order_mark = "\xEF\xBB\xBF";

struct Seen {
  std::string file;
  uint64_t number;
  std::string text;

  bool operator==(const Seen&) const = default;
};

void PrintTo(const Seen& seen, std::ostream* out) {
  *out << seen.file << ':' << seen.number << ": " << seen.text.size() << " bytes, "
       << testing::PrintToString(seen.text.substr(0, 20));
}

// Calls visit(offset, line) for each line, looking at one byte at a time.
void split(const std::string& file, const std::string& bytes, const auto& visit) {
  size_t at = bytes.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  for (uint64_t number = 1; at < bytes.size(); ++number) {
    const size_t start = at;
    while (at < bytes.size() && bytes[at] != '\n' && bytes[at] != '\r') ++at;
    visit(number == 1 ? 0 : start, Seen{file, number, bytes.substr(start, at - start)});
    at += bytes.compare(at, 2, "\r\n") == 0 ? 2 : 1;
  }
}

std::vector<Seen> all_lines(const std::string& file, const std::string& bytes) {
  std::vector<Seen> lines;
  split(file, bytes, [&](size_t, const Seen& seen) { lines.push_back(seen); });
  return lines;
}

// The lines that start in this member's share.
std::vector<Seen> own_lines(const Paths& paths, const Texts& contents, const team& members) {
  size_t total = 0;
  for (const std::string& bytes : contents) total += bytes.size();
  const size_t shares = members.size();
  size_t begin = 0;
  size_t end = 0;
  for (size_t rank = 0; rank <= static_cast<size_t>(members.rank()); ++rank) {
    begin = end;
    end += total / shares + (rank < total % shares ? 1 : 0);
  }
  std::vector<Seen> lines;
  for (size_t i = 0, before = 0; i < paths.size(); before += contents[i++].size()) {
    split(paths[i], contents[i], [&](size_t offset, const Seen& seen) {
      if (before + offset >= begin && before + offset < end) lines.push_back(seen);
    });
  }
  return lines;
}

std::vector<Seen> read(const auto& input, const team& members = team::world()) {
  std::vector<Seen> lines;
  const auto note = [&](const line& l) {
    lines.push_back({l.file(), l.number(), std::string(l.text)});
  };
  for_each_line(input, note, members);
  return lines;
}

// All PEs draw the same bytes, as they all start from the same seed.
std::string random_text(std::mt19937& random, size_t pieces, size_t longest) {
  const Texts special = {"\n", "\r", "\r\n", byte_order_mark, std::string(1, '\0')};
  std::string bytes = random() % 3 == 0 ? byte_order_mark : "";
  while (pieces-- > 0) {
    const auto letter = static_cast<char>('a' + random() % 26);
    bytes.append(random() % (longest + 1), letter);
    bytes += special[random() % special.size()];
  }
  return bytes;
}

// Root could otherwise read any file.
void drop_privileges_of_thread() {
  __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  ASSERT_EQ(syscall(SYS_capset, &header, none.data()), 0);
}

class Lines : public testing::Test {
 protected:
  // It is collective over all PEs, whether they are members or not.
  void check(const Texts& contents, const team& members = team::world()) {
    Paths paths;
    for (const std::string& bytes : contents) {
      paths.push_back(directory_.write(std::to_string(files_++), bytes));
    }
    if (members) {
      EXPECT_EQ(read(paths, members), own_lines(paths, contents, members));
    }
  }

  std::filesystem::path make_fifo() const {
    std::filesystem::path path = directory_.path() / "fifo";
    if (my_pe() == 0) {
      EXPECT_EQ(mkfifo(path.c_str(), 0600), 0);
    }
    return path;
  }

  job job_{SHMEM_THREAD_MULTIPLE};
  ScratchDirectory directory_;
  std::mt19937 random_{1};
  int files_ = 0;
};

TEST_F(Lines, OfTinyFilesAreEachSeenOnce) {
  check({});
  for (const char* bytes :
       {"", "a", "\n", "\r", "\r\n", "\n\r", "\r\r\n\n", "a\r\nb", "\xEF\xBB"}) {
    check({bytes});
    check({byte_order_mark + bytes});
  }
  check({"a\r", "\nb", "", "c"});
}

TEST_F(Lines, OfRandomListsOfFilesMatchASerialSplitter) {
  for (int round = 0; round < sized(60); ++round) {
    SCOPED_TRACE(round);
    Texts contents(1 + random_() % 4);
    for (std::string& bytes : contents) bytes = random_text(random_, random_() % 20, round % 4);
    check(contents);
  }
}

TEST_F(Lines, MayBeLongerThanABufferOrAShare) {
  check({random_text(random_, 3000, 2000)});
  check({"a\n" + std::string(2 * kBuffer + 5, 'b') + "\r\nc\n" + std::string(kBuffer, 'd')});
}

TEST_F(Lines, MayHaveTheirEndingCutByABuffer) {
  const team alone = team::world().split(my_pe() == 0 ? 0 : -1);
  for (const size_t length : {kBuffer - 2, kBuffer - 1, kBuffer}) {
    const std::string bytes = std::string(length, 'a') + "\r\nb\r\n\n";
    check({bytes}, alone);
    check({bytes});  // The last member meets the cut when it counts the lines before its share.
  }
}

TEST_F(Lines, AreSharedByTheRanksOfATeam) {
  const Texts contents = {random_text(random_, 50, 5), random_text(random_, 50, 5)};
  check(contents, team::world().split(my_pe() % 2, -my_pe()));
  check(contents, team::world().split(my_pe() == 0 ? -1 : 0));
}

TEST_F(Lines, HaveTheRightNumberWhenOnlySomeAreAsked) {
  std::string bytes;
  for (int number = 1; number <= 200; ++number) bytes += std::to_string(number) + "\r\n";
  for_each_line(directory_.write("numbers", bytes), [](const line& l) {
    if (!l.text.ends_with('7')) return;
    EXPECT_EQ(std::to_string(l.number()), l.text);
  });
}

TEST_F(Lines, ComeFromAnyKindOfPathOrList) {
  const std::filesystem::path path = directory_.write("three", "a\nb\nc\n");
  const std::string name = path;
  int count = 0;
  const auto add = [&](std::string_view text) { count += static_cast<int>(text.size()); };
  const auto total = [&] { return team::world().reduce(std::exchange(count, 0)); };

  for_each_line(path, add);
  for_each_line(name, add);
  for_each_line(name.c_str(), add);
  for_each_line(std::string_view(name), add);
  for_each_line({name}, add);
  for_each_line({}, add);
  EXPECT_EQ(total(), 5 * 3);
  for_each_line({name.c_str(), name.c_str()}, add);  // It must not pass for a pair of iterators.
  for_each_line({path, name}, add);
  for_each_line(Texts{name, name}, add);
  EXPECT_EQ(total(), 3 * 6);
}

TEST_F(Lines, OfAFifoGoToRankZeroAndLeaveTheOtherFilesShared) {
  const std::string piped = byte_order_mark + random_text(random_, 300, 1000);
  const std::string stored = random_text(random_, 50, 5);
  const Paths paths = {directory_.write("stored", stored), make_fifo()};
  std::vector<Seen> expected = own_lines({paths[0]}, {stored}, team::world());
  std::jthread writer;
  if (my_pe() == 0) {
    writer = std::jthread([&] { std::ofstream(paths[1]) << piped; });
    for (const Seen& seen : all_lines(paths[1], piped)) expected.push_back(seen);
  }
  EXPECT_EQ(read(paths), expected);
}

TEST_F(Lines, OfFilesThatMisstateTheirSizeGoToRankZero) {
  for (const char* path : {"/proc/version", "/sys/devices/system/cpu/possible", "/dev/null"}) {
    std::ifstream file(path);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    EXPECT_EQ(read(path), all_lines(path, my_pe() == 0 ? bytes : ""));
  }
}

TEST_F(Lines, AreAwaitedWithoutKeepingOtherPesWaiting) {
  static std::atomic<bool> was_served;
  was_served = false;
  const Paths paths = {make_fifo(), directory_.write("stored", std::string(n_pes(), '\n'))};
  std::jthread writer;
  if (my_pe() == 0) {
    // The last PE's call arrives while PE 0 waits for the FIFO, and only then is that written.
    writer = std::jthread([&] {
      EXPECT_TRUE(n_pes() == 1 || eventually([] { return was_served.load(); }));
      std::ofstream(paths[0]) << "late\n";
    });
  }
  for_each_line(paths, [](const line&) {
    if (my_pe() != n_pes() - 1) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    rpc(0, [] { was_served = true; }).get();
  });
}

TEST_F(Lines, HaveAllBeenVisitedWhenAnyMemberReturns) {
  const symmetric<int> visited(1);
  for_each_line(directory_.write("blank", std::string(n_pes(), '\n')), [&](const line&) {
    if (my_pe() == n_pes() - 1) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    atomic_ref(visited.on(0)).fetch_add(1);
  });
  EXPECT_EQ(atomic_ref(visited.on(0)).load(), n_pes());
}

TEST_F(Lines, AreNotVisitedIfAFileCannotBeReadAndAllMembersThrow) {
  const std::filesystem::path good = directory_.write("good", "a\nb\nc\n");
  const auto expect_error = [&](const std::filesystem::path& bad, std::errc code) {
    try {
      for_each_line({good, bad}, [](const line&) { ADD_FAILURE() << "a line was visited"; });
      ADD_FAILURE() << "nothing was thrown";
    } catch (const std::system_error& error) {
      EXPECT_EQ(error.code(), std::make_error_code(code));
      EXPECT_EQ(error.what(),
                "pgas::for_each_line: cannot read " + bad.native() + ": " + error.code().message());
    }
  };
  expect_error(directory_.path() / "missing", std::errc::no_such_file_or_directory);
  expect_error(directory_.path(), std::errc::is_a_directory);
  const std::filesystem::path locked = directory_.write("locked", "a\n");
  if (my_pe() == 0) std::filesystem::permissions(locked, std::filesystem::perms::none);
  std::jthread([&] {
    drop_privileges_of_thread();
    expect_error(locked, std::errc::permission_denied);
  }).join();
  check({"the job\ngoes on\n"});
}

}  // namespace
}  // namespace pgas::test
