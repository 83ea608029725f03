// Launch arguments with their C++ types turned into data. Not for direct use.
#pragma once

#include <clweave/access.h>
#include <clweave/buffer.h>
#include <clweave/image.h>
#include <clweave/param.h>
#include <clweave/sampler.h>
#include <clweave/token.h>
#include <clweave/value_type.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace clweave::detail {

/// What the compiler knows about an argument. The kind also says what its address points to.
struct ArgumentType {
  enum class Kind : std::uint8_t {
    value,
    buffer,  ///< A `BufferView`.
    part,    ///< A `PartView`.
    image,   ///< A `BufferView`.
    extra,   ///< A `BufferView` that is no parameter of the kernel.
    sampler,
    null_pointer,
    local,  ///< The count.
  };

  Kind kind;
  AccessMode mode = AccessMode::unused;
  /// For a buffer: the address is that of an `ItemView`.
  bool is_per_item = false;
  /// For a value: the address is that of a `Symbol`.
  bool is_param = false;
  ValueType type = {};
};

/// The arguments of one call. The types have static storage, so their address identifies them.
struct Arguments {
  std::span<const ArgumentType> types;
  const void* const* addresses;
};

template <class T>
struct ArgumentTraits {
  static_assert(!std::is_pointer_v<T> && !std::is_array_v<T> && !std::is_null_pointer_v<T>,
                "a kernel cannot reach host memory: upload the data to a Buffer");
  static_assert(std::is_trivially_copyable_v<T>,
                "a by-value argument is a number or a plain struct");
  static constexpr ArgumentType kType{.kind = ArgumentType::Kind::value,
                                      .type = value_type_of<T>()};
  static const void* address(const T& value) { return &value; }
};

template <Resource R>
struct ArgumentTraits<R> : ArgumentTraits<int> {
  static_assert(sizeof(R) == 0,
                "say what the kernel does with the buffer: read(b), write(b), read_write(b), "
                "overwrite(b) or unused(b)");
  static const void* address(const R& resource);
};

template <Resource R, AccessMode Mode>
struct ArgumentTraits<Access<R, Mode>> {
  static_assert(!std::is_same_v<R, Token>,
                "a token is no kernel argument: write also(write(token))");
  using T = typename R::value_type;
  static constexpr ArgumentType kType{
      .kind = std::is_same_v<R, Image<T>> ? ArgumentType::Kind::image : ArgumentType::Kind::buffer,
      .mode = Mode,
      .type = value_type_of<T>()};
  static const void* address(const Access<R, Mode>& access) { return &access.resource.view(); }
};

template <class T, AccessMode Mode>
struct ArgumentTraits<PartAccess<T, Mode>> {
  static constexpr ArgumentType kType{
      .kind = ArgumentType::Kind::part, .mode = Mode, .type = value_type_of<T>()};
  static const void* address(const PartAccess<T, Mode>& access) { return &access.part; }
};

template <class T, AccessMode Mode>
struct ArgumentTraits<ItemAccess<T, Mode>> {
  static constexpr ArgumentType kType{.kind = ArgumentType::Kind::buffer,
                                      .mode = Mode,
                                      .is_per_item = true,
                                      .type = value_type_of<T>()};
  static const void* address(const ItemAccess<T, Mode>& access) { return &access.item; }
};

template <class T>
struct ArgumentTraits<Param<T>> {
  static constexpr ArgumentType kType{
      .kind = ArgumentType::Kind::value, .is_param = true, .type = value_type_of<T>()};
  static const void* address(const Param<T>& param) { return &param.symbol(); }
};

template <Resource R, AccessMode Mode>
struct ArgumentTraits<ExtraAccess<R, Mode>> {
  static constexpr ArgumentType kType{ArgumentType::Kind::extra, Mode};
  static const void* address(const ExtraAccess<R, Mode>& access) { return &access.resource.view(); }
};

template <>
struct ArgumentTraits<Sampler> {
  static constexpr ArgumentType kType{ArgumentType::Kind::sampler};
  static const void* address(const Sampler& sampler) { return &sampler; }
};

template <class T>
struct ArgumentTraits<Local<T>> {
  static constexpr ArgumentType kType{.kind = ArgumentType::Kind::local,
                                      .type = value_type_of<T>()};
  static const void* address(const Local<T>& local) { return &local.count; }
};

template <>
struct ArgumentTraits<NullPointer> {
  static constexpr ArgumentType kType{ArgumentType::Kind::null_pointer};
  static const void* address(const NullPointer& /*null*/) { return nullptr; }
};

template <class... Given>
inline constexpr std::array<ArgumentType, sizeof...(Given)> kArgumentTypes{
    ArgumentTraits<Given>::kType...};

template <class... Given>
std::array<const void*, sizeof...(Given)> addresses_of(const Given&... given) {
  return {ArgumentTraits<Given>::address(given)...};
}

}  // namespace clweave::detail
