load("//bazel:rules.bzl", "clweave_binary", "clweave_library", "clweave_test")

SEEDED = {"RC_PARAMS": "seed=1"}

# Hazards and lane choice, with no device.
clweave_test(
    name = "logic",
    size = "small",
    srcs = glob(["logic/*"]),
    env = SEEDED,
    deps = [
        "//runtime/fuse",
        "//runtime/graph",
        "//runtime/inspect",
        "//runtime/plan",
    ],
)

clweave_library(
    name = "support",
    testonly = True,
    srcs = glob(["support/*.cc"]),
    hdrs = glob(["support/*.h"]),
    deps = ["//:clweave"],
    alwayslink = True,
)

clweave_test(
    name = "device",
    srcs = glob(["device/*"]),
    env = SEEDED,
    deps = [":support"],
)

# Recordings and fusion. Most of its time goes to the driver's compiler.
clweave_test(
    name = "replay",
    size = "large",
    srcs = glob(["replay/*"]),
    deps = [":support"],
)

clweave_binary(
    name = "libone_call_at_a_time.so",
    srcs = ["oclgrind/one_call_at_a_time.cc"],
    linkshared = True,
)

sh_test(
    name = "oclgrind",
    srcs = ["oclgrind/fusion_test.sh"],
    args = [
        "$(location :libone_call_at_a_time.so)",
        "$(location :replay)",
    ],
    data = [
        ":libone_call_at_a_time.so",
        ":replay",
    ],
)

clweave_test(
    name = "clblast",
    srcs = ["clblast_test.cc"],
    deps = [
        "//:clweave",
        "//bazel:clblast",
    ],
)

# On its own, as it replaces operator new.
clweave_test(
    name = "heap",
    size = "small",
    srcs = ["heap_test.cc"],
    deps = ["//:clweave"],
)

sh_test(
    name = "programs",
    srcs = ["programs_test.sh"],
    data = [
        "//samples:image_add",
        "//samples:many_devices",
        "//samples:two_chains",
    ],
)

# Check mode builds a copy of each kernel.
clweave_test(
    name = "check",
    srcs = glob(["check/*"]),
    deps = [":support"],
)

# The fixed API in use.
clweave_test(
    name = "contract",
    srcs = ["contract.cc"],
    deps = ["//:clweave"],
)
