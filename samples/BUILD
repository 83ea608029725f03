load("//bazel:rules.bzl", "clweave_binary")

[
    clweave_binary(
        name = name,
        srcs = [name + ".cc"],
        visibility = ["//tests:__pkg__"],
        deps = ["//:clweave"],
    )
    for name in [
        "image_add",
        "many_devices",
        "two_chains",
    ]
]
