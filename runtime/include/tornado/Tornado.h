// The runtime's public interface. Annotated loops need none of it.

#ifndef TORNADO_TORNADO_H
#define TORNADO_TORNADO_H

#include "tornado/DataRegion.h"
#include "tornado/Device.h"
#include "tornado/ExecutionPlan.h"
#include "tornado/KernelContext.h"
#include "tornado/Native.h"
#include "tornado/TaskGraph.h"

#endif // TORNADO_TORNADO_H
