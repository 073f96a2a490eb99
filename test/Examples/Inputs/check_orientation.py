import struct

from pictures import chunk, expect, jpeg, png, segment

COLORS = {name: (40 * at, 250 - 40 * at, 9) for at, name in enumerate("abcdef")}
# What "abc def" looks like under each EXIF orientation. The last is not valid.
SHOWN = ["abc def", "cba fed", "fed cba", "def abc"]
SHOWN += ["ad be cf", "da eb fc", "fc eb da", "cf be ad", "abc def"]


def cells(text):
    return [[COLORS[name] for name in row] for row in text.split()]


def exif(orientation, order):
    start = b"II" if order == "<" else b"MM"
    return start + struct.pack(
        order + "HIHHHIHxxI", 42, 8, 1, 274, 3, 1, orientation, 0
    )


stored = cells("abc def")
for number, shown in enumerate(SHOWN, 1):
    data = exif(number, "<>"[number % 2])
    expect(jpeg(stored, segment(0xE1, b"Exif\0\0" + data)), cells(shown))
expect(png(stored, chunks=chunk(b"eXIf", exif(6, ">"))), cells(SHOWN[5]))
