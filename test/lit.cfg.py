"""Run as `lit test`, or on any file or folder below it.

Parameters, given as -DNAME=VALUE:
  build    the folder with bin/ and lib/ (default: build/ beside test/)
  llvm     the folder with clang, FileCheck and not (default: /usr/lib/llvm-22/bin)
  scratch  where tests write (default: test/lit in the build folder)
"""

import os
import platform
import shlex
import shutil
import sys
from pathlib import Path

import lit.formats

source = Path(__file__).resolve().parent
build = Path(lit_config.params.get("build", source.parent / "build")).resolve()
llvm = Path(lit_config.params.get("llvm", "/usr/lib/llvm-22/bin"))
scratch = Path(lit_config.params.get("scratch", build / "test" / "lit")).resolve()
probe = build / "lib" / "libTornadoProbe.so"
for needed in (build / "bin" / "tornado-cc", probe, llvm / "FileCheck"):
    if not needed.exists():
        lit_config.fatal(f"{needed} is missing; run 'utils/dev build'")

config.name = "Tornado"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cpp", ".mlir", ".test"]
config.excludes = ["Inputs", "Support", "Unit"]
config.test_source_root = str(source)
config.test_exec_root = str(scratch)

config.environment.update(
    # utils/dev puts ptxas into the last, on a machine that has none.
    PATH=os.pathsep.join(
        [str(build / "bin"), str(llvm), os.environ["PATH"], str(build / "cuda")]
    ),
    OCL_ICD_VENDORS="pocl.icd",
    POCL_CACHE_DIR=str(scratch / "pocl-cache"),
    # Tests must give the same results on a machine with an NVIDIA GPU.
    CUDA_VISIBLE_DEVICES="",
    TORNADO_CACHE="off",
    TORNADO_FALLBACK="error",
    TORNADO_OFFLOAD="always",
    PYTHONDONTWRITEBYTECODE="1",
)


def substitute(name, *words):
    config.substitutions.append((name + r"\b", shlex.join(map(str, words))))


check = source / "Support" / "check.py"
substitute("%check", sys.executable, check, "--probe", probe, "--scratch", "%t.check")
substitute(
    "%traffic", sys.executable, source / "Support" / "traffic.py", "--probe", probe
)
substitute("%discrete", "env", f"OPENCL_LAYERS={probe}", "PROBE_DISCRETE=1")
substitute(
    "%oclgrind",
    "env",
    "OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "OCLGRIND_DATA_RACES=1",
)
substitute("%twodevices", "env", "POCL_DEVICES=pthread basic")
substitute("%python", sys.executable)
substitute("%cxx", llvm / "clang++")
substitute("%cc", llvm / "clang")
substitute("%lib", build / "lib")
substitute("%buildtree", build)
substitute("%source", source.parent)
substitute("%inputs", source / "Inputs")
# Compares diagnostics with the file's expected-error and expected-note comments.
substitute("%verify", "tornado-cc", "-c", "-o", os.devnull, "-Xclang", "-verify")

config.available_features.add(platform.machine())
# A test that could not run would pass in silence, so nothing here is optional.
tools = ["ptxas", "g++", "mpirun", "ccache", "dpkg-shlibdeps", "localedef", "oclgrind"]
for tool in tools:
    if not shutil.which(tool, path=config.environment["PATH"]):
        lit_config.fatal(f"{tool} is missing; run 'utils/dev test'")
config.available_features.update(tools)
