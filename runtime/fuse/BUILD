load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "fuse",
    used_by = ["api", "check", "opencl", "replay"],
    deps = [
        "//bazel:wave",
        "//include:vocabulary",
    ],
)
