// Generated kernels in generated graphs, replayed and run eagerly under the serial mapping.
// --gtest_random_seed=N gives others.
#include "tests/replay/fixtures.h"

#include <optional>
#include <random>

namespace clweave::test {
namespace {

using Word = std::uint32_t;
using Words = std::vector<Word>;

constexpr std::size_t kWords = 192;
// Then two slots, and the scratch.
constexpr std::size_t kCaptured = 4;
constexpr std::size_t kOutside = kCaptured + 2;
constexpr std::size_t kBuffers = kOutside + 5;
constexpr std::size_t kPrograms = 2;

struct Planted {};

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937 engine_;
};

std::string expression(Dice& dice, int depth) {
  if (depth == 0)
    return dice.one_of<const char*>({"a", "b", "SALT", "table[a % 3]", "LAST", "pair.b"});
  const std::string left = expression(dice, depth - 1);
  const std::string right = expression(dice, dice.below(depth));
  const char* operation = dice.one_of({"+", "^", "* 3 +", "- 5 *"});
  return std::string("(").append(left).append(operation).append(right).append(")");
}

// Every program has the same names, and means something else by them.
std::string generate_program(Dice& dice) {
  std::ostringstream text;
  text << "#define SALT " << dice.below(1000) << "u\nenum { FIRST = " << dice.below(9)
       << ", LAST };\n"
       << "typedef struct Pair { " << dice.one_of({"uint a, b;", "ushort b; uint a;"})
       << " } Pair;\n"
       << "constant uint table[3] = {" << dice.below(99) << ", 7, SALT};\n"
       << "uint mixed(uint a, uint b) { Pair pair; pair.b = b; return 3 * a + b + "
       << expression(dice, 3) << "; }\n"
       << R"(
size_t place(void) {
  size_t i = 0;
  for (int d = get_work_dim() - 1; d >= 0; --d) i = i * get_global_size(d) + get_global_id(d) - get_global_offset(d);
  return i;
}
uint of_groups() {
  uint h = get_work_dim();
  for (uint d = 0; d < 3; ++d) {
    h = mixed(h, get_local_id(d) + 5 * get_group_id(d) + 31 * get_local_size(d) + 67 * get_num_groups(d));
    h = mixed(h, get_global_id(d) + 9 * get_global_size(d) + 101 * get_global_offset(d));
  }
  return h;
}
void store(global uint* to, uint value) { *to = value; }
#define PLAIN(name) kernel void name(global const uint* in, global uint* out, uint v)
PLAIN(map) { out[place()] = mixed(in[place()], v); }
PLAIN(update) { size_t i = place(); if (in[i] % 4 != 0) out[i] = mixed(out[i], in[i] + v); }
PLAIN(by_helper) { store(out + place(), mixed(v, in[place()])); }
PLAIN(pairs) { size_t i = 2 * place(); uint a = in[i], b = in[i + 1]; out[i] = mixed(b, v); out[i + 1] = a; }
PLAIN(grouped) { out[place()] = mixed(in[place()] + v, of_groups()); }
PLAIN(gather) {
  size_t n = get_global_size(0) * get_global_size(1) * get_global_size(2);
  out[place()] = mixed(in[(place() + 1) % n], in[n - 1 - place()] + v);
}
kernel void flip(global const uint* in, global uint* out, uint v, local uint* tile) {
  size_t l = get_local_id(0) + get_local_size(0) * get_local_id(1);
  tile[l] = in[place()];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[place()] = mixed(tile[7 - l], v + of_groups());
  if (l == 0) out[place()] += tile[1];
})";
  return text.str();
}

struct Piece {
  std::size_t buffer;
  std::size_t first;
  std::size_t count;
  /// The replay's parameter is added to `first`.
  bool moves = false;

  [[nodiscard]] bool may_meet(const Piece& other) const {
    const auto are_slots_or_first = [](std::size_t which) {
      return which == 0 || (which >= kCaptured && which < kOutside);
    };
    return buffer == other.buffer ||
           (are_slots_or_first(buffer) && are_slots_or_first(other.buffer));
  }
};

struct Action {
  enum class Kind {
    map,
    update,
    by_helper,
    pairs,
    grouped,
    gather,
    flip,
    loaded,
    part,
    fill,
    copy,
    host
  };

  Kind kind;
  std::size_t program;
  Piece in;
  Piece out;
  Range range;
  std::optional<Word> value;  // Or else one that follows from the parameter.
};

class GraphMaker {
 public:
  explicit GraphMaker(Dice& dice) : dice_(dice) {}

  // A run shares its range, and each task reads what the last one wrote, so that chains form.
  std::vector<Action> make(std::size_t runs) {
    std::vector<Action> actions;
    for (std::size_t run = 0; run < runs; ++run) {
      const std::size_t items = dice_.one_of<std::size_t>({kWords, kWords, 96, 48, 8});
      const Range range = range_of(items);
      const std::size_t each = items <= 96 && dice_.below(3) == 0 ? 2 : 1;
      Piece in = piece(items * each);
      for (std::size_t length = 1 + dice_.below(5); length != 0; --length) {
        actions.push_back(action(in, range, each));
        in = actions.back().out;
      }
    }
    return actions;
  }

 private:
  using Kind = Action::Kind;

  Range range_of(std::size_t items) {
    switch (dice_.below(4)) {
      case 0:
        return Range{4, items / 4}.local(4, 2).offset(3, 1);
      case 1:
        return Range{2, 4, items / 8}.local(2, 4, 1);
      default:
        return Range{items}.local(8).offset(dice_.below(2) * 5);
    }
  }

  Piece piece(std::size_t count) {
    const std::size_t room = kWords - count;
    const bool moves = room >= 8 && dice_.below(8) == 0;
    return {dice_.below(kBuffers), moves || dice_.below(2) == 0 ? 0 : dice_.below(room + 1), count,
            moves};
  }

  Action action(const Piece& in, const Range& range, std::size_t each) {
    Kind kind = dice_.one_of({Kind::map, Kind::map, Kind::map, Kind::update, Kind::by_helper,
                              Kind::grouped, Kind::gather, Kind::flip});
    if (dice_.below(6) == 0)
      kind = dice_.one_of({Kind::loaded, Kind::part, Kind::fill, Kind::copy, Kind::host});
    if (each == 2) kind = Kind::pairs;
    Piece out = piece(in.count);
    while (out.may_meet(in)) out = piece(in.count);
    if (kind == Kind::update && dice_.below(4) == 0) out = in;
    return {kind,  dice_.below(kPrograms),
            in,    out,
            range, dice_.below(4) == 0 ? std::nullopt : std::optional<Word>(dice_.below(9))};
  }

  Dice& dice_;
};

// One runtime, and the calls of a graph for either kind of target.
class Side {
 public:
  Side(const Options& options, const std::vector<std::string>& sources,
       bool has_two_devices = false)
      : rt(has_two_devices ? Runtime(best_device_twice(), options) : Runtime(options)) {
    for (const std::string& source : sources) programs_.push_back(rt.compile(source));
    for (std::size_t index = 0; index < kOutside; ++index)
      buffers.push_back(rt.buffer<Word>("outside", kWords + 40));
    rt.fill(one_, 77U);
  }

  template <class Target, class Number, class Slot>
  void run(Target& to, const std::vector<Action>& actions, Number number, const Slot& a,
           const Slot& b) {
    std::vector<Buffer<Word>> known;
    for (std::size_t index = 0; index < kBuffers; ++index) {
      if (index < kOutside) {
        known.push_back(buffers[index]);
      } else if constexpr (std::is_same_v<Target, Recorder>) {
        known.push_back(to.template scratch<Word>("scratch", kWords));
      } else {
        known.push_back(to.template buffer<Word>("scratch", kWords));
      }
    }
    // Here a slot serves as a plain handle too, which keeps the number of instantiations down.
    const auto view = [&](const Piece& piece) {
      const auto cut = [&](const auto& whole) {
        return Buffer<Word>(piece.moves ? whole.slice(number % 8, piece.count).view()
                                        : whole.slice(piece.first, piece.count).view());
      };
      return piece.buffer == kCaptured       ? cut(a)
             : piece.buffer == kCaptured + 1 ? cut(b)
                                             : cut(known[piece.buffer]);
    };
    for (const Action& action : actions) {
      if (action.value) {
        add(to, action, view(action.in), view(action.out), *action.value);
      } else {
        add(to, action, view(action.in), view(action.out), number * 3 + 1);
      }
    }
  }

  // Spoiled words are left out.
  std::vector<std::optional<Words>> results() {
    std::vector<Future<Words>> futures;
    for (const auto& buffer : buffers) {
      for (std::size_t first = 0; first < buffer.size(); first += 8)
        futures.push_back(rt.download(buffer.slice(first, 8)));
    }
    std::vector<std::optional<Words>> found;
    for (const auto& future : futures) {
      try {
        found.emplace_back(future.get());
      } catch (const Planted&) {
        found.emplace_back();
      }
    }
    return found;
  }

  Runtime rt;
  std::vector<Buffer<Word>> buffers;

 private:
  using Kind = Action::Kind;

  template <class Target, class Value>
  void add(Target& to, const Action& action, const Buffer<Word>& in, const Buffer<Word>& out,
           const Value& value) {
    const auto kernel = [&](const char* name) { return programs_[action.program].kernel(name); };
    const Range& range = action.range;
    switch (action.kind) {
      case Kind::map:
      case Kind::by_helper:
      case Kind::grouped:
        return to.launch(kernel(action.kind == Kind::map       ? "map"
                                : action.kind == Kind::grouped ? "grouped"
                                                               : "by_helper"),
                         range, read(in).per_item(), overwrite(out).per_item(), value);
      case Kind::update:
        return to.launch(kernel("update"), range, read(in).per_item(), read_write(out).per_item(),
                         value);
      case Kind::pairs:
        return to.launch(kernel("pairs"), range, read(in).per_item(2), overwrite(out).per_item(2),
                         value);
      case Kind::gather:
        return to.launch(kernel("gather"), range, read(in), write(out).per_item(), value);
      case Kind::flip:
        return to.launch(kernel("flip"), range, read(in).per_item(), overwrite(out).per_item(),
                         value, local<Word>(8));
      case Kind::loaded:
        return to.launch(kernel("map"), range, read(in).per_item(), overwrite(out).per_item(),
                         read(one_));
      case Kind::part:
        return to.launch(kernel("map"), {4}, read(in).part(0, 4), overwrite(out).part(0, 4), value);
      case Kind::fill:
        return to.fill(out, value);
      case Kind::copy:
        return to.copy(in, out);
      case Kind::host:
        to.host("reverse", read(in), overwrite(out),
                [](std::span<const Word> from, std::span<Word> into) {
                  std::ranges::reverse_copy(from, into.begin());
                });
    }
  }

  std::vector<Program> programs_;
  Buffer<Word> one_ = rt.buffer<Word>("one", 1);
};

struct Case {
  unsigned seed;
  Fusion fusion;
  Mapping mapping;
  bool has_two_devices = false;
  /// In buffers, or 0.
  std::size_t budget = 0;
};

class RandomGraphs : public testing::TestWithParam<Case> {};
INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraphs,
                         testing::Values(Case{1, Fusion::always, Mapping::in_order_queues},
                                         Case{1, Fusion::never, Mapping::automatic},
                                         Case{1, Fusion::always, Mapping::serial},
                                         Case{2, Fusion::always, Mapping::out_of_order_queue},
                                         Case{2, Fusion::automatic, Mapping::automatic},
                                         Case{1, Fusion::always, Mapping::automatic, true},
                                         Case{2, Fusion::automatic, Mapping::automatic, true, 6},
                                         Case{2, Fusion::automatic, Mapping::automatic, false, 6}),
                         [](const auto& info) { return std::to_string(info.index); });

TEST_P(RandomGraphs, AgreeWithTheSerialMapping) {
  Dice dice(GetParam().seed + 100 * GTEST_FLAG_GET(random_seed));
  const std::vector<std::string> sources{generate_program(dice), generate_program(dice)};
  const std::vector<Action> actions = GraphMaker(dice).make(24);
  Side eager(with(Mapping::serial), sources);
  Options options = with(GetParam().fusion, GetParam().mapping);
  options.memory_budget = GetParam().budget * (kWords + 40) * sizeof(Word);
  Side recorded(options, sources, GetParam().has_two_devices);
  const Graph graph = recorded.rt.record(
      "random", [&](Recorder& r, const Param<Word>& number, const Slot<Word>& a,
                    const Slot<Word>& b) { recorded.run(r, actions, number, a, b); });
  EXPECT_THAT(dot_of(graph),
              testing::Not(testing::AnyOf(mentions("did not build"), mentions("not understood"))));

  for (Word round = 0; round < 24; ++round) {
    // Slots may be slices, the same buffer, or one that the graph has captured.
    const std::size_t a = dice.below(6) == 0 ? 0 : kCaptured;
    const std::size_t b = dice.below(6) == 0 ? kCaptured : kCaptured + 1;
    const std::size_t first = dice.one_of<std::size_t>({0, 0, 32, 3});
    const std::size_t touched = dice.below(kOutside);
    const std::size_t at = dice.below(kWords);
    const bool fails = round % 8 == 5;
    for (Side* side : {&eager, &recorded}) {
      Runtime& rt = side->rt;
      for (std::size_t index = 0; index < kOutside && round % 8 == 0; ++index) {
        Words start(kWords + 40);
        std::iota(start.begin(), start.end(), round + 1000 * index);
        rt.upload(side->buffers[index], start);
      }
      if (round % 2 == 1) {
        rt.host("touch", write(side->buffers[touched].slice(at, 1)), [fails](std::span<Word> word) {
          std::this_thread::sleep_for(std::chrono::milliseconds(2));
          if (fails) throw Planted();
          word[0] = 5;
        });
      }
      const auto one = side->buffers[a].slice(first, kWords);
      const auto two = side->buffers[b].slice(first, kWords);
      side == &eager ? eager.run(rt, actions, round, one, two) : rt.replay(graph, round, one, two);
    }
    if (round % 4 == 0) continue;
    ASSERT_EQ(recorded.results(), eager.results()) << "round " << round << '\n' << dot_of(graph);
  }
  if (GetParam().fusion == Fusion::always && GetParam().mapping != Mapping::serial) {
    EXPECT_LT(recorded.rt.counters().launches, eager.rt.counters().launches);
  }
  for (Side* side : {&eager, &recorded}) {
    for (int failure = 0; failure < 3; ++failure) EXPECT_THROW(side->rt.wait(), Planted);
  }
}

}  // namespace
}  // namespace clweave::test
