// Streams, events and stream capture.

#include "Driver.h"

#include <optional>
#include <utility>

namespace cu {
namespace {

using Clock = std::chrono::steady_clock;

/// One recording of an event.
struct Mark {
  std::shared_ptr<Stream> stream;
  std::uint64_t position = 0;
  std::optional<Clock::time_point> time;

  void reach() const { stream->runUntil(position); }
};

struct Event : Object {
  bool isTimed = false;
  std::shared_ptr<Mark> mark;
};

std::shared_ptr<Mark> markOf(const Event &event) {
  require(event.mark != nullptr, "the event must have been recorded");
  return event.mark;
}

struct Capture {
  std::thread::id thread;
  CaptureMode mode;
  bool isSpoilt = false;
};

std::map<Handle, Capture> &captures() {
  static auto &all = *new std::map<Handle, Capture>;
  return all;
}

thread_local CaptureMode threadMode = Global;

} // namespace

void Stream::submit(Work work) {
  constexpr std::uint64_t capacity = 1024;
  pending.push_back(std::move(work));
  if (++submitted > capacity)
    runUntil(submitted - capacity);
}

void Stream::runUntil(std::uint64_t count) {
  for (; done < count; ++done) {
    const Work work = std::move(pending.front());
    pending.pop_front();
    if (!context->failure)
      work();
  }
}

void finishContext() {
  for (const auto &[handle, object] : objects())
    if (auto *stream = dynamic_cast<Stream *>(object.get());
        stream && stream->context == currentContext())
      stream->finish();
}

void recordEvent(Handle event, Stream &stream) {
  const auto mark = std::make_shared<Mark>(
      Mark{stream.shared_from_this(), stream.submitted + 1, {}});
  find<Event>(event)->mark = mark;
  stream.submit([mark] { mark->time = Clock::now(); });
}

void checkCaptures() {
  for (auto &[stream, capture] : captures())
    if (threadMode != Relaxed &&
        (capture.thread == std::this_thread::get_id()
             ? capture.mode != Relaxed
             : capture.mode == Global && threadMode == Global)) {
      capture.isSpoilt = true;
      throw Refusal{StreamCaptureUnsupported};
    }
}

Result cuStreamCreate(Handle *stream, unsigned flags) {
  return call(__func__, Needs::Context, [&] {
    require(flags == 1, "the double has only non-blocking streams");
    *stream = add(std::make_shared<Stream>());
  });
}

Result cuStreamDestroy_v2(Handle stream) {
  return undo(__func__, Needs::Context, [&] {
    find<Stream>(stream)->finish();
    destroy<Stream>(stream);
  });
}

/// A wait that returns an error has still ended the stream's work.
Result cuStreamSynchronize(Handle stream) {
  return undo(__func__, Needs::NoCapture,
              [&] { find<Stream>(stream)->finish(); });
}

Result cuStreamWaitEvent(Handle stream, Handle event, unsigned flags) {
  return call(__func__, Needs::Context, [&] {
    require(flags == 0, "the flags must be 0 outside a capture");
    find<Stream>(stream)->submit(
        [mark = markOf(*findAnywhere<Event>(event))] { mark->reach(); });
  });
}

/// Nothing is captured. It only forbids what a capture does.
Result cuStreamBeginCapture_v2(Handle stream, CaptureMode mode) {
  return call(__func__, Needs::Context, [&] {
    find<Stream>(stream);
    captures()[stream] = {std::this_thread::get_id(), mode};
  });
}

Result cuStreamEndCapture(Handle stream, Handle *graph) {
  return call(__func__, Needs::Context, [&] {
    const auto capture = captures().extract(stream);
    require(!capture.empty(), "the stream must be capturing");
    *graph = nullptr;
    if (capture.mapped().isSpoilt)
      throw Refusal{StreamCaptureInvalidated};
  });
}

Result cuThreadExchangeStreamCaptureMode(CaptureMode *mode) {
  return call(__func__, Needs::Init, [&] {
    require(static_cast<unsigned>(*mode) <= Relaxed, "the mode must be valid");
    std::swap(*mode, threadMode);
  });
}

Result cuEventCreate(Handle *event, unsigned flags) {
  return call(__func__, Needs::Context, [&] {
    require(flags < 4, "the flags must be valid");
    const auto made = std::make_shared<Event>();
    made->isTimed = !(flags & 2);
    *event = add(made);
  });
}

Result cuEventDestroy_v2(Handle event) {
  return undo(__func__, Needs::Context, [&] { destroy<Event>(event); });
}

Result cuEventRecord(Handle event, Handle stream) {
  return call(__func__, Needs::Context,
              [&] { recordEvent(event, *find<Stream>(stream)); });
}

Result cuEventSynchronize(Handle event) {
  return undo(__func__, Needs::NoCapture, [&] {
    if (const auto found = find<Event>(event); found->mark)
      found->mark->reach();
  });
}

Result cuEventElapsedTime(float *milliseconds, Handle start, Handle end) {
  return call(__func__, Needs::Context, [&] {
    auto timeOf = [](Handle handle) {
      const auto event = find<Event>(handle);
      require(event->isTimed, "the event must keep time");
      require(markOf(*event)->time.has_value(), "the event must be complete");
      return *event->mark->time;
    };
    *milliseconds =
        std::chrono::duration<float, std::milli>(timeOf(end) - timeOf(start))
            .count();
  });
}

} // namespace cu
