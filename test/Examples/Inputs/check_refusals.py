import os
import resource
import signal
from pathlib import Path

from pictures import PALETTE, chunk, jpeg, png, read_png, run

source, output = Path("in"), Path("out.png")
CELLS = [[(7 * x + y, 250 - 9 * x, 30 * y) for x in range(6)] for y in range(4)]


def limit():
    """A large picture must be refused before memory is taken for it."""
    resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))


def expect_refusal(cause, *arguments, **options):
    output.write_text("earlier")
    before = {path: path.stat().st_size for path in Path().iterdir()}
    done = run(*arguments, **options)
    assert done.returncode == 1 and cause in done.stderr, (cause, done.stderr)
    assert {path: path.stat().st_size for path in Path().iterdir()} == before


def refuse(file, cause="truncated, damaged"):
    source.write_bytes(file)
    expect_refusal(cause, source, output, preexec_fn=limit)


def flip(file, at):
    return file[:at] + bytes([file[at] ^ 0x10]) + file[at + 1 :]


for file in (png(CELLS), jpeg(CELLS)):
    for size in [*range(4, len(file), 23), len(file) - 1]:
        refuse(file[:size])

chunks = chunk(b"PLTE", bytes(6)) + chunk(b"tRNS", b"\0")
indexed = png([[(0,), (1,)]], PALETTE, chunks=chunks)
for at in range(4, len(indexed)):
    refuse(flip(indexed, at))
refuse(png(CELLS, spoil=lambda data: flip(data, len(data) - 2)))
refuse(png(CELLS, spoil=lambda data: data[:-40]))

photo = jpeg(CELLS)
# Some phones write this header, which must not hide later damage.
quirky = photo.replace(b"\0\x3f\0", b"\0\0\0", 1)
for file in (photo, quirky):
    refuse(file[:-40] + file[-2:])
    refuse(file[:-40] + bytes(80) + file[-40:])

refuse(b"", "the file is empty")
refuse(b"GIF89a", "neither a PNG nor a JPEG")
refuse(
    png(CELLS, size=(16384, 8193)), "16384 x 8193 pixels, and the limit is 134217728"
)
refuse(png(CELLS, size=(2**31 - 1, 2**31 - 1)), "the limit is")
refuse(png(CELLS, size=(1000001, 1)), "1000000 to a side")
refuse(jpeg(CELLS, size=(65000, 65000)), "the limit is")
os.truncate(source, (512 << 20) + 1)
expect_refusal("larger than 512 MiB", source, output, preexec_fn=limit)

source.write_bytes(quirky)
Path("blurred.png").symlink_to(source)
expect_refusal("'in' is the input", source, source)
expect_refusal("'blurred.png' is the input", source)
expect_refusal("cannot write 'none/out.png': No such", source, "none/out.png")

# The output is replaced through its link, and keeps its permissions.
output.chmod(0o640)
Path("link.png").symlink_to(output)
assert run(source, "link.png").returncode == 0
assert read_png(output)[8][8] == CELLS[0][0]
assert output.stat().st_mode & 0o777 == 0o640


def fill_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


# A driver could not write its own files either.
hostly = os.environ | {"OCL_ICD_VENDORS": "none.icd", "TORNADO_FALLBACK": "silent"}
expect_refusal("File too large", source, output, preexec_fn=fill_disk, env=hostly)
