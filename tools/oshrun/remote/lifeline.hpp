// An idle TCP connection from each PeWrapper to the oshrun that the user started. Its keepalive
// tells both ends of a host that has gone silent, even before shmem_init and after shmem_finalize,
// when the PEs have no connections. A job whose PeWrappers cannot connect runs all the same.
//
// Under Hydra the lifelines also carry signals, most of which Hydra cannot pass on. One more such
// connection carries PE 0's standard input, as Hydra ends a job whose input is read slowly.
// For --timeout they carry the question of where each PE waits, and the answers.
#pragma once

#include <poll.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bootstrap/wait_state.hpp"
#include "core/os/file.hpp"
#include "oshrun/cli/hosts.hpp"

namespace pgas::oshrun {

// Goes down a lifeline in place of a signal, and asks for the WaitState of its PE.
inline constexpr char kStateQuery = 0;

// The side of the oshrun that the user started.
class Lifelines {
 public:
  struct News {
    int pe;
    std::string host;
    bool lost;  // If false, the PeWrapper has ended.
  };

  // Listens only on the address that leads to `hosts`. If every PE is on this host, it listens on
  // loopback if the lines have something `to_carry`, and otherwise not at all.
  Lifelines(const std::vector<Host>& hosts, bool to_carry);

  // What a PeWrapper needs in order to connect: an address, a port and a secret.
  const std::string& contact() const noexcept { return contact_; }

  // Never waits.
  std::vector<News> poll();

  // Reaches each PeWrapper, at the latest when it has connected.
  void send_signal(int signal);

  // The answers to kStateQuery that poll() has read, by PE.
  const std::map<int, WaitState>& answers() const noexcept { return answers_; }
  bool have_all_answered() const;

  // The connection for PE 0's input, once poll() has seen it. Until then, and afterwards, empty.
  File take_input_line() { return std::move(input_line_); }

 private:
  struct Line {
    File socket;
    std::string received;      // The greeting, and after it the answer.
    std::optional<News> peer;  // Once the greeting has shown the secret.
  };

  void accept_all();
  void read_greeting(Line& line);
  void read_answer(Line& line);
  void watch(const File& socket) const;

  File events_;
  File listener_;
  std::string secret_;
  std::string contact_ = "none";
  std::map<int, Line> lines_;
  std::string signals_;  // All that have been sent, a byte for each.
  File input_line_;
  std::map<int, WaitState> answers_;
};

// A PeWrapper's side.
class Lifeline {
 public:
  // Starts to connect, and does not wait.
  Lifeline(const std::string& contact, int pe);

  // Waits for a connection that brings oshrun's standard input. Empty if there can be none.
  static File connect_for_input(const std::string& contact);

  pollfd event() const noexcept;
  // Call this when poll() reports event(). Returns whether oshrun's host has gone silent.
  bool is_lost();
  // The signals that is_lost() has read since the last call, a byte for each.
  std::string take_signals() { return std::exchange(signals_, {}); }

  // For kStateQuery.
  void answer(const WaitState& state) const;

  // Waits until oshrun's host has shown that it can still be reached. Returns false if it cannot.
  bool confirm();

 private:
  File socket_;
  std::string greeting_;  // Empty once it has been sent.
  std::string signals_;
};

}  // namespace pgas::oshrun
