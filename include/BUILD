load("//bazel:rules.bzl", "clweave_library")

package(default_visibility = ["//runtime:__subpackages__"])

# Plain values that every layer may use.
VOCABULARY = [
    "clweave/access_mode.h",
    "clweave/counters.h",
    "clweave/error.h",
    "clweave/options.h",
    "clweave/range.h",
    "clweave/sampler.h",
    "clweave/traced_task.h",
    "clweave/value_type.h",
]

clweave_library(
    name = "vocabulary",
    hdrs = VOCABULARY,
    includes = ["."],
)

clweave_library(
    name = "clweave",
    hdrs = glob(
        ["clweave/*.h"],
        exclude = VOCABULARY,
    ),
    visibility = [
        "//runtime/api:__pkg__",
        "//runtime/replay:__pkg__",
    ],
    deps = [":vocabulary"],
)
