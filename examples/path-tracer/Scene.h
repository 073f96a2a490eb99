#ifndef TORNADO_EXAMPLES_PATH_TRACER_SCENE_H
#define TORNADO_EXAMPLES_PATH_TRACER_SCENE_H

#include "Shapes.h"

namespace tracer {

/// Three large balls, and a spiral of small ones around them.
std::unique_ptr<Shape> buildScene();

} // namespace tracer

#endif // TORNADO_EXAMPLES_PATH_TRACER_SCENE_H
