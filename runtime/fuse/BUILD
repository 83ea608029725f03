load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "fuse",
    used_by = ["check", "opencl", "replay"],
    deps = [
        "//bazel:wave",
        "//include:vocabulary",
    ],
)
