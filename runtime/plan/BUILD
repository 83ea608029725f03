load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "plan",
    used_by = ["exec", "inspect", "memory", "replay"],
    deps = ["//runtime/graph"],
)
