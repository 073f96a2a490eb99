"""Makes pictures byte by byte, and runs blur on them in the current folder."""

import struct
import subprocess
import zlib
from pathlib import Path

# Each cell is so wide that the blur leaves its middle as it is.
CELL = 16
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6


def spread(cells):
    rows = [[cell for cell in row for _ in range(CELL)] for row in cells]
    return [row for row in rows for _ in range(CELL)]


def chunk(name, data):
    check = struct.pack(">I", zlib.crc32(name + data))
    return struct.pack(">I", len(data)) + name + data + check


def png(cells, kind=RGB, depth=8, chunks=b"", size=None, spoil=lambda data: data):
    """Each cell is a tuple of samples."""
    rows, data = spread(cells), b""
    for row in rows:
        bits = "".join(f"{sample:0{depth}b}" for pixel in row for sample in pixel)
        data += b"\0" + int(bits, 2).to_bytes(len(bits) // 8)
    width, height = size or (len(rows[0]), len(rows))
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBxxx", width, height, depth, kind))
        + chunks
        + chunk(b"IDAT", spoil(zlib.compress(data)))
        + chunk(b"IEND", b"")
    )


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def jpeg(cells, segments=b"", size=None):
    """Baseline, with flat blocks whose samples are stored as they are given."""
    count, rows = len(cells[0][0]), spread(cells)
    bits, last = "", [128] * count
    for row in rows[::8]:
        for pixel in row[::8]:
            for before, sample in zip(last, pixel, strict=True):
                step = sample - before
                length = step.bit_length()
                value = f"{(step - (step < 0)) % (1 << length):0{length}b}"
                bits += f"{length:04b}{value[:length]}0"
            last = pixel
    bits += "1" * (-len(bits) % 8)
    names = {1: b"Y", 3: b"RGB", 4: b"CMYK"}[count]
    width, height = size or (len(rows[0]), len(rows))
    frame = struct.pack(">BHHB", 8, height, width, count)
    scan = bytes([count, *(byte for name in names for byte in (name, 0))])
    return (
        b"\xff\xd8"
        + segments
        + segment(0xDB, bytes([0] + [8] * 64))
        + segment(0xC0, frame + b"".join(bytes([name, 0x11, 0]) for name in names))
        + segment(0xC4, bytes([0, 0, 0, 0, 9, *[0] * 12, *range(9)]))
        + segment(0xC4, bytes([0x10, 1, *[0] * 15, 0]))
        + segment(0xDA, scan + b"\0\x3f\0")
        + int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0")
        + b"\xff\xd9"
    )


def predict(kind, left, up, corner):
    nearest = min(left, up, corner, key=lambda byte: abs(left + up - corner - byte))
    return [0, left, up, (left + up) // 2, nearest][kind]


def read_png(path):
    """The rows of pixels of an 8-bit RGB or RGBA file."""
    file, at, packed = Path(path).read_bytes(), 8, b""
    width, height, depth, kind = struct.unpack_from(">IIBB", file, 16)
    assert depth == 8
    while at < len(file):
        size, name = struct.unpack_from(">I4s", file, at)
        packed += file[at + 8 : at + 8 + size] if name == b"IDAT" else b""
        at += size + 12
    data, step, rows = iter(zlib.decompress(packed)), {RGB: 3, RGBA: 4}[kind], []
    above = [0] * step * (width + 1)
    for _ in range(height):
        way, row = next(data), [0] * step
        for x in range(step * width):
            guess = predict(way, row[x], above[x + step], above[x])
            row.append((next(data) + guess) % 256)
        rows.append([tuple(row[x : x + step]) for x in range(step, len(row), step)])
        above = row
    return rows


def run(*arguments, **options):
    command = ["blur", *arguments]
    return subprocess.run(
        command, capture_output=True, check=False, text=True, **options
    )


def blur(file, *options):
    Path("my café [1].img").write_bytes(file)
    done = run(*options, "my café [1].img", "out.png")
    assert done.returncode == 0, done.stderr
    return read_png("out.png")


def expect(file, cells):
    middles = [row[CELL // 2 :: CELL] for row in blur(file)[CELL // 2 :: CELL]]
    assert middles == cells, middles
