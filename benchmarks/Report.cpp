#include "Report.h"

#include <algorithm>
#include <iomanip>

namespace tornado::bench {

void printText(std::ostream &out, const Report &report) {
  constexpr int nameWidth = 14, numberWidth = 10;
  const auto number = std::setw(numberWidth);
  out << "Device: " << report.target.name << " (" << report.backend << ")\n"
      << (report.target.isCpu ? "Times are by the wall clock.\n"
                              : "Times are the device's, without copies; the "
                                "peer's are from CUDA events.\n")
      << '\n'
      << std::left << std::setw(nameWidth) << "loop" << std::right << number
      << "ms" << number << "peer ms" << number << "ratio" << "  peer\n"
      << std::fixed << std::setprecision(3);
  for (const auto &[name, peer, timing] : report.rows) {
    out << std::left << std::setw(nameWidth) << name << std::right << number
        << timing.ours.count();
    if (timing.peer)
      out << number << timing.peer->count() << number
          << *timing.peer / timing.ours << "  " << peer << '\n';
    else
      out << number << '-' << number << '-' << "  none\n";
  }
}

void printJson(std::ostream &out, const Report &report) {
  // std::quoted escapes all that JSON requires but control characters.
  std::string device = report.target.name;
  std::ranges::replace_if(device, [](unsigned char c) { return c < ' '; }, ' ');
  const char *separator = "\n";
  out << '[';
  for (const auto &[name, peer, timing] : report.rows) {
    out << separator << R"(  {"name": )" << std::quoted(name)
        << R"(, "backend": )" << std::quoted(report.backend)
        << R"(, "device": )" << std::quoted(device) << R"(, "ms": )"
        << timing.ours.count();
    if (timing.peer)
      out << R"(, "peer": )" << std::quoted(peer) << R"(, "peer_ms": )"
          << timing.peer->count() << R"(, "ratio": )"
          << *timing.peer / timing.ours << '}';
    else
      out << R"(, "peer": null, "peer_ms": null, "ratio": null})";
    separator = ",\n";
  }
  out << "\n]\n";
}

} // namespace tornado::bench
