import struct
import zlib

from pictures import GREY, GREY_ALPHA, PALETTE, chunk, expect, jpeg, png, segment

ORANGE, BLUE = (250, 120, 10), (10, 20, 200)
palette = chunk(b"PLTE", bytes(ORANGE + BLUE))
expect(png([[(0,), (1,)]], GREY, depth=1), [[(0, 0, 0), (255, 255, 255)]])
expect(png([[(90, 200)]], GREY_ALPHA), [[(90, 90, 90, 200)]])
expect(png([[(1,), (0,)]], PALETTE, depth=4, chunks=palette), [[BLUE, ORANGE]])
expect(png([[(250 * 257, 120 * 257, 10 * 257)]], depth=16), [[ORANGE]])
expect(jpeg([[(90,)]]), [[(90, 90, 90)]])

adobe = segment(0xEE, b"Adobe" + struct.pack(">HHHB", 100, 0, 0, 0))
expect(jpeg([[(255, 0, 100, 51)]], adobe), [[(51, 0, 20)]])
expect(jpeg([[(0, 255, 155, 204)]]), [[(51, 0, 20)]])


def linear_grey_profile():
    head = struct.pack(">I4xI12s12x4s", 156, 2 << 24, b"mntrGRAYXYZ ", b"acsp")
    white = struct.pack(">3I", 0xF6D6, 0x10000, 0xD32D)
    curve = struct.pack(">I4sII4s8x", 1, b"kTRC", 144, 12, b"curv")
    return (head.ljust(68, b"\0") + white).ljust(128, b"\0") + curve


# Half of full light is 188 in sRGB, and 186 under a gamma of 2.2.
profile = linear_grey_profile()
expect(jpeg([[(128,)]], segment(0xE2, b"ICC_PROFILE\0\1\1" + profile)), [[(188,) * 3]])
named = chunk(b"iCCP", b"linear\0\0" + zlib.compress(profile, level=0))
expect(png([[(128, 77)]], GREY_ALPHA, chunks=named), [[(188, 188, 188, 77)]])
gamma = chunk(b"gAMA", struct.pack(">I", 100000))
expect(png([[(128,)]], GREY, chunks=gamma), [[(186,) * 3]])

# Viewers pass over a profile that is of no use, and bytes after the end.
expect(png([[BLUE]], chunks=named) + b"more", [[BLUE]])
expect(jpeg([[BLUE]], segment(0xE2, b"ICC_PROFILE\0\1\1none")) + b"more", [[BLUE]])
