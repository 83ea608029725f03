alias(
    name = "clweave",
    actual = "//runtime/replay",
    tags = ["manual"],  # See clweave_library.
    visibility = ["//visibility:public"],
)
