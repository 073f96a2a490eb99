from pictures import CELL, PALETTE, RGBA, blur, chunk, png

ORANGE = (250, 120, 10)
palette = chunk(b"PLTE", bytes([0, 0, 0, *ORANGE])) + chunk(b"tRNS", b"\0")
logo = png([[(0, 0, 0, 0), (*ORANGE, 255)]], RGBA)
for rows in (
    blur(logo),
    blur(logo, "--task-graph"),
    blur(png([[(0,), (1,)]], PALETTE, chunks=palette)),
    blur(png([[(0, 0, 0), ORANGE]], chunks=chunk(b"tRNS", bytes(6)))),
):
    assert {pixel[:3] for row in rows for pixel in row if pixel[3]} == {ORANGE}
    alphas = [pixel[3] for pixel in rows[0]]
    assert alphas == sorted(alphas) and (alphas[0], alphas[-1]) == (0, 255)
    assert 100 < alphas[CELL - 1] < 128 < alphas[CELL] < 155
