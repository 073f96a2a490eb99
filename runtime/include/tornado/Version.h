// The version of what compiled code shares with the runtime: the stub's tables,
// the hooks and the classes of these headers. It is part of every name that an
// object takes from the runtime, so an object of another version does not link.

#ifndef TORNADO_VERSION_H
#define TORNADO_VERSION_H

#define TORNADO_ABI_VERSION 3
#define TORNADO_ABI_NAMESPACE v3

/// The name by which the linker knows a C function or variable of the runtime.
#define TORNADO_SYMBOL(name) #name "_v3"

#endif // TORNADO_VERSION_H
