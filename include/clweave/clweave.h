// The whole public API.
#pragma once

#include <clweave/access.h>
#include <clweave/buffer.h>
#include <clweave/counters.h>
#include <clweave/error.h>
#include <clweave/future.h>
#include <clweave/graph.h>
#include <clweave/image.h>
#include <clweave/kernel.h>
#include <clweave/options.h>
#include <clweave/param.h>
#include <clweave/program.h>
#include <clweave/range.h>
#include <clweave/recorder.h>
#include <clweave/runtime.h>
#include <clweave/sampler.h>
#include <clweave/slot.h>
#include <clweave/token.h>
#include <clweave/traced_task.h>
