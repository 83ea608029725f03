#include "runtime/check/guarded_run.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>
#include <utility>

#include "runtime/check/checked_kernel.h"
#include "runtime/opencl/program.h"

namespace clweave::check {
namespace {

using Bytes = std::vector<std::byte>;

constexpr std::size_t kSmallestGuard = std::size_t{64} << 10;
constexpr std::size_t kLargestGuard = std::size_t{16} << 20;
// An element is unwritten if it keeps this many bytes of noise, over as many runs as that takes.
constexpr std::size_t kBytesOfProof = 12;

template <class Visit>
void for_each_row(const Declaration& declared, Visit visit) {
  for (std::size_t row = 0; row < declared.rows; ++row)
    visit(declared.first + row * declared.pitch);
}

// An element of an `overwrite` that no run has changed.
struct Suspect {
  const Declaration* user;
  std::size_t at;
};

// The copy that serves the arguments with one view.
class GuardedCopy {
 public:
  GuardedCopy(const Bench& bench, const Declaration& first, exec::Uses uses)
      : users{&first},
        bench_(bench),
        uses_(uses),
        size_(std::max(first.view.size(), first.element_size)) {
    const opencl::Device& device = bench.device;
    guard_ = std::min(std::clamp(size_, kSmallestGuard, kLargestGuard),
                      (device.max_buffer_bytes - size_) / 2);
    guard_ -= guard_ % device.alignment;
    whole_ = opencl::Memory(device, size_ + 2 * guard_);
    inner = whole_.sub_buffer(guard_, size_);
    before_.resize(size_ + 2 * guard_);
    after_.resize(before_.size());
  }

  void prepare(std::minstd_rand& noise) {
    const auto scramble = [&](std::size_t first, std::size_t count) {
      std::generate_n(&before_[first], count, [&] { return static_cast<std::byte>(noise() >> 8); });
    };
    const Declaration& first = *users[0];
    scramble(0, first.use ? guard_ : before_.size());
    scramble(before_.size() - guard_ - 1, guard_ + 1);
    if (!first.use) return bench_.write(whole_, 0, before_);
    bench_.read(*uses_[*first.use].memory, offset_of(first, uses_),
                std::span(before_).subspan(guard_, size_));
    for (const Declaration* user : users) {
      if (!gets_noise(*user)) continue;
      for_each_row(*user, [&](std::size_t row) { scramble(guard_ + row, user->row_bytes); });
    }
    bench_.write(whole_, 0, before_);
  }

  /// Adds a complaint about the first byte that has changed and should not have.
  void compare(const Job& job, Complaints& complaints) {
    bench_.read(whole_, 0, after_);
    find_suspects();
    for_each_written_row([&](const Declaration& user, std::size_t row) {
      std::copy_n(&after_[guard_ + row], user.row_bytes, &before_[guard_ + row]);
    });
    const std::int64_t changed = std::ranges::mismatch(before_, after_).in1 - before_.begin();
    if (std::cmp_equal(changed, before_.size())) return;
    const auto writer = std::ranges::find_if(users, &Declaration::may_write);
    const Declaration& culprit = writer != users.end() ? **writer : *users[0];
    const std::int64_t byte = changed - guard_;
    const std::int64_t size = culprit.element_size;
    complaints.push_back(
        describe(job, culprit, Fault::write, (byte < 0 ? byte - size + 1 : byte) / size));
  }

  [[nodiscard]] bool has_suspects() const { return !suspects_.empty(); }
  void complain_if_proven(const Job& job, Complaints& complaints) const {
    if (!has_suspects()) return;
    const auto [user, at] = suspects_[0];
    if (runs_ < 2 || runs_ * user->element_size < kBytesOfProof) return;
    complaints.push_back(describe(job, *user, Fault::unwritten, at / user->element_size));
  }

  void copy_back() const {
    for_each_written_row([&](const Declaration& user, std::size_t row) {
      bench_.write(*uses_[*user.use].memory, offset_of(user, uses_) + row,
                   std::span(after_).subspan(guard_ + row, user.row_bytes));
    });
  }

  std::vector<const Declaration*> users;
  opencl::Memory inner;

 private:
  [[nodiscard]] bool gets_noise(const Declaration& user) const {
    return user.mode == AccessMode::overwrite &&
           std::ranges::none_of(users, [&](const Declaration* other) {
             return share_elements(user, *other, uses_);
           });
  }

  template <class Visit>
  void for_each_written_row(Visit visit) const {
    for (const Declaration* user : users) {
      if (user->may_write()) for_each_row(*user, [&](std::size_t row) { visit(*user, row); });
    }
  }

  void find_suspects() {
    const auto has_changed = [&](const Suspect& element) {
      const std::byte* old = &before_[guard_ + element.at];
      return !std::equal(old, old + element.user->element_size, &after_[guard_ + element.at]);
    };
    if (runs_++ != 0) return void(std::erase_if(suspects_, has_changed));
    for (const Declaration* user : users) {
      if (!user->use || !gets_noise(*user)) continue;
      for_each_row(*user, [&](std::size_t row) {
        for (std::size_t at = row; at < row + user->row_bytes; at += user->element_size) {
          if (!has_changed({user, at})) suspects_.push_back({user, at});
        }
      });
    }
  }

  const Bench& bench_;
  exec::Uses uses_;
  std::size_t size_;
  std::size_t guard_;
  opencl::Memory whole_;
  Bytes before_;
  Bytes after_;
  std::vector<Suspect> suspects_;
  std::size_t runs_ = 0;
};

bool is_image(const Declaration& declared, exec::Uses uses) {
  return declared.use && uses[*declared.use].contents->layout.place == exec::Place::image;
}

}  // namespace

bool can_be_guarded(const Job& job, exec::Uses uses) {
  return std::ranges::none_of(job.declarations, [&](const Declaration& a) {
    return a.may_write() && std::ranges::any_of(job.declarations, [&](const Declaration& b) {
             return are_aliases(a, b, uses) && a.view != b.view;
           });
  });
}

Complaints guarded_run(const Bench& bench, const Job& job, exec::Uses uses) {
  opencl::Kernel kernel = opencl::another_kernel(job.kernel->program.built, job.signature());
  bench.set_arguments(kernel, job, uses);
  std::deque<GuardedCopy> copies;
  // These would see a second run.
  bool has_side_effects =
      job.kernel->checked->has_side_effects || std::ranges::any_of(uses, is_other_buffer);
  for (const Declaration& declared : job.declarations) {
    has_side_effects |= is_image(declared, uses) && declared.mode == AccessMode::read_write;
    if (!declared.buffer || is_image(declared, uses)) continue;
    const auto shared = std::ranges::find_if(copies, [&](const GuardedCopy& copy) {
      return are_aliases(*copy.users[0], declared, uses) && copy.users[0]->view == declared.view;
    });
    if (shared != copies.end()) shared->users.push_back(&declared);
    const GuardedCopy& copy =
        shared != copies.end() ? *shared : copies.emplace_back(bench, declared, uses);
    kernel.set_memory(declared.argument, copy.inner);
  }

  std::minstd_rand noise;  // NOLINT(cert-msc51-cpp): the same faults should show in every run
  Complaints complaints;
  do {
    for (GuardedCopy& copy : copies) copy.prepare(noise);
    opencl::Event launch;
    opencl::Enqueue{.queue = bench.enqueue().queue, .event = &launch()}.kernel(kernel.handle(),
                                                                               job.launch.grid);
    bench.await(launch);
    for (GuardedCopy& copy : copies) copy.compare(job, complaints);
    for (const GuardedCopy& copy : copies) copy.complain_if_proven(job, complaints);
  } while (complaints.empty() && !has_side_effects &&
           std::ranges::any_of(copies, &GuardedCopy::has_suspects));

  if (!complaints.empty()) return complaints;
  for (const GuardedCopy& copy : copies) copy.copy_back();
  return {};
}

}  // namespace clweave::check
