"""Random blocks of weights in each format: their bytes, and what they stand for."""

import struct

FORMATS = {
    "f32": 0,
    "f16": 1,
    "q4_0": 2,
    "q4_1": 3,
    "q5_0": 6,
    "q5_1": 7,
    "q8_0": 8,
    "q4_k": 12,
    "q5_k": 13,
    "q6_k": 14,
    "iq4_nl": 20,
    "iq4_xs": 23,
    "bf16": 30,
}
LARGE = {"q4_k", "q5_k", "q6_k", "iq4_xs"}
LEVELS = [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113]


def halves(*values):
    return struct.pack(f"<{len(values)}e", *values)


def nibbles(data, stretch):
    """Each stretch of bytes gives its low halves, and then its high ones."""
    parts = [data[at : at + stretch] for at in range(0, len(data), stretch)]
    return [byte >> shift & 15 for part in parts for shift in (0, 4) for byte in part]


def small_block(kind, rng, scale):
    bits = int(kind[1])
    highs, lows = rng.randbytes(4 * (bits - 4)), rng.randbytes(16)
    tops = int.from_bytes(highs, "little")
    quants = [low + 16 * (tops >> i & 1) for i, low in enumerate(nibbles(lows, 16))]
    scale, middle = scale / (bits - 3), 1 << bits - 1
    least = -scale * (middle if kind[3] == "0" else middle + rng.randint(-3, 2))
    head = halves(scale) if kind[3] == "0" else halves(scale, least)
    return head + highs + lows, [scale * q + least for q in quants]


def grouped_block(kind, rng, scale):
    highs, lows = rng.randbytes(32 * (kind == "q5_k")), rng.randbytes(128)
    tops = [byte >> group & 1 for group in range(8) for byte in highs or bytes(32)]
    quants = [q + 16 * top for q, top in zip(nibbles(lows, 32), tops, strict=True)]
    scales, offsets = ([rng.randrange(64) for _ in range(8)] for _ in range(2))
    packed = [
        own[i] | own[i + 4] >> 4 << 6 for own in (scales, offsets) for i in range(4)
    ]
    packed += [scales[i] & 15 | (offsets[i] & 15) << 4 for i in range(4, 8)]
    unit, shift = scale / (128 if highs else 64), scale / 8
    return halves(unit, shift) + bytes(packed) + highs + lows, [
        unit * scales[i // 32] * q - shift * offsets[i // 32]
        for i, q in enumerate(quants)
    ]


def six_bit_block(rng, scale):
    data, scale = rng.randbytes(208), scale / 256
    tops = [
        byte >> shift & 3
        for at in (128, 160)
        for shift in (0, 2, 4, 6)
        for byte in data[at : at + 32]
    ]
    scales = struct.unpack("16b", data[192:])
    return data + halves(scale), [
        scale * scales[i // 16] * (low + 16 * tops[i] - 32)
        for i, low in enumerate(nibbles(data[:128], 64))
    ]


def grouped_levels(rng, scale):
    data, scale = rng.randbytes(128), scale / 256
    scales = [rng.randrange(64) for _ in range(8)]
    highs = sum(each >> 4 << 2 * i for i, each in enumerate(scales))
    lows = sum((each & 15) << 4 * i for i, each in enumerate(scales))
    return halves(scale) + struct.pack("<HI", highs, lows) + data, [
        scale * (scales[i // 32] - 32) * LEVELS[q]
        for i, q in enumerate(nibbles(data, 16))
    ]


def block(kind, rng):
    if kind in ("f32", "f16", "bf16"):
        weight = rng.randint(-200, 200) / 1024
        data = struct.pack("<e" if kind == "f16" else "<f", weight)
        return data[2 * (kind == "bf16") :], [weight]
    scale = rng.choice([-1, 1]) * rng.randint(8, 16) / 512
    if kind == "q8_0":
        data, scale = rng.randbytes(32), scale / 16
        return halves(scale) + data, [scale * q for q in struct.unpack("32b", data)]
    if kind == "iq4_nl":
        data, scale = rng.randbytes(16), scale / 16
        return halves(scale) + data, [scale * LEVELS[q] for q in nibbles(data, 16)]
    if kind in ("q4_k", "q5_k"):
        return grouped_block(kind, rng, scale)
    if kind in LARGE:
        return (six_bit_block if kind == "q6_k" else grouped_levels)(rng, scale)
    return small_block(kind, rng, scale)
