"""The native C++ rules with this project's language level and warnings."""

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Werror",
]

# The library is built as CMake's Release would build it. A launch has a budget in instructions.
_LIBRARY_COPTS = _COPTS + select({
    "//bazel:optimized": [
        "-O3",
        "-fomit-frame-pointer",
    ],
    "//conditions:default": [],
})

def clweave_library(name, **kwargs):
    # As a target of `//...` it would also be compiled a second time, for a shared form.
    native.cc_library(name = name, copts = _LIBRARY_COPTS, tags = ["manual"], **kwargs)

def clweave_layer(name, deps, used_by):
    """One folder of runtime/, visible to the named layers above it and to the tests."""
    clweave_library(
        name = name,
        srcs = native.glob(["*.cc"], allow_empty = True),
        hdrs = native.glob(["*.h"]),
        deps = deps,
        visibility = ["//runtime/%s:__pkg__" % layer for layer in used_by] + ["//tests:__subpackages__"],
    )

def clweave_binary(name, **kwargs):
    native.cc_binary(name = name, copts = _COPTS, **kwargs)

def clweave_test(name, deps, **kwargs):
    # Optimising the tests themselves would double the time to build them.
    copts = _COPTS + ["-O0", "-U_FORTIFY_SOURCE"]
    native.cc_test(name = name, copts = copts, deps = deps + ["//bazel:gtest"], **kwargs)
