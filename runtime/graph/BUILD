load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "graph",
    used_by = ["exec", "inspect"],
    deps = ["//include:vocabulary"],
)
