alias(
    name = "clweave",
    actual = "//runtime/replay",
    visibility = ["//visibility:public"],
)
