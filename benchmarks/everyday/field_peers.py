"""The peers of the loops of fields.h, with the data of FieldCases.cpp."""

from collections.abc import Callable

from peers import (
    Peer,
    best_time,
    copying,
    functional,
    library,
    mix,
    noise,
    sample,
    torch,
)


def form_beams(n: int) -> Peer:
    weights = torch.view_as_complex(
        noise(2 * (n // 4) * (n // 8), 1).view(n // 4, -1, 2)
    )
    signals = torch.view_as_complex(noise(4 * n * (n // 8), 2).view(-1, 2 * n, 2))
    turned = weights.conj().resolve_conj()
    return library("cuBLAS", lambda: torch.view_as_real(turned @ signals))


def step_wave(n: int) -> Peer:
    side = n * 3 // 32
    older, now, speed = (noise(side**3, salt).view((side,) * 3) for salt in (1, 2, 3))
    curve = -7.5 * now + sum(
        weight * now.roll(step, axis)
        for reach, weight in ((1, 4 / 3), (2, -1 / 12))
        for step in (-reach, reach)
        for axis in range(3)
    )
    inside = (slice(2, -2),) * 3
    older[inside] = (2 * now - older + speed * curve)[inside]
    return copying(n, 4 * now.nbytes, older)


def kinship(n: int) -> Peer:
    rows = noise(2 * n * n, 1, 3, 0).to(torch.int8).view(-1, n).T.contiguous()
    time = best_time(lambda: torch._int_mm(rows, rows.T))
    return Peer("cuBLASLt", time, [sample(torch._int_mm(rows, rows.T) / (2 * n))])


def worst_drawdown(n: int) -> Peer:
    prices = noise(8 * n * n, 1, 100, 1).view(256, -1)
    return copying(n, prices.nbytes, (prices.cummax(0).values - prices).amax(0))


def coils_last(n: int) -> Peer:
    side = n // 16
    scan = noise(32 * 48 * side * side, 1).view(32, 48, side, side)
    return copying(n, 2 * scan.nbytes, scan.permute(2, 1, 3, 0))


def filter_bank(n: int) -> Peer:
    sound, taps = noise(4 * n * n, 1).view(1, 64, -1), noise(64 * 24, 2).view(64, 1, 24)
    out = functional.conv1d(functional.pad(sound, (23, 0)), taps.flip(2), groups=64)
    return copying(n, 2 * sound.nbytes, out)


def log_evidence(n: int) -> Peer:
    scores = noise(5 * n * n, 1, 20).view(-1, 10)
    return copying(n, scores.nbytes * 11 // 10, scores.logsumexp(1))


def blend_over(n: int) -> Peer:
    below, above = (noise(8 * n * n, salt, 256, 0).int().view(-1, 4) for salt in (1, 2))
    alpha = above[:, 3:]
    below[:, :3] = ((above * alpha + below * (255 - alpha)) // 255)[:, :3]
    return copying(n, 3 * 8 * n * n, below)


def odometers(n: int) -> Peer:
    ticks = noise(4 * n * n, 1, 9, 0).int().view(4, -1)
    return copying(n, 2 * ticks.nbytes, torch.stack([row.cumsum(0) for row in ticks]))


def normal_matrix(n: int) -> Peer:
    table = noise(n * n // 8 * 24, 1).double().view(-1, 24)
    return library("cuBLAS", lambda: table.T @ table)


def gather_neighbours(n: int) -> Peer:
    nodes = n * n // 32
    degrees = 2 + nodes // (8 * torch.arange(1, nodes + 1))
    first = functional.pad(degrees.cumsum(0), (1, 0))
    count = int(first[-1])
    column = (mix(count, 1) << 8 ^ mix(count, 2)) % nodes
    matrix = torch.sparse_csr_tensor(
        first.int(), column.int(), torch.ones(count), (nodes, nodes)
    )
    state = noise(nodes * 48, 3).view(-1, 48)
    return library("cuSPARSE", lambda: matrix @ state)


def best_match(n: int) -> Peer:
    queries = noise(n * 384, 1).half().view(-1, 384)
    texts = noise(4 * n * 384, 2).half().view(-1, 384)
    return library(
        "cuBLAS and amax",
        lambda: torch.mm(queries, texts.T, out_dtype=torch.float32).amax(1),
    )


def value_portfolios(n: int) -> Peer:
    holdings, prices = noise(4 * n, 1).view(-1, n), noise(2 * n * n, 2).view(-1, n)
    return library("cuBLAS", lambda: holdings @ prices.T)


def count_letters(n: int) -> Peer:
    texts = noise(8 * n * n, 1, 256, 0).long().view(n // 2, -1)
    places = texts + 256 * torch.arange(n // 2).view(-1, 1)
    return copying(n, texts.numel(), places.view(-1).bincount(minlength=128 * n).int())


def factor_blocks(n: int) -> Peer:
    blocks = noise(n // 2 * 53 * 53, 1).double().view(-1, 53, 53) + 53 * torch.eye(53)
    return library("PyTorch", lambda: torch.linalg.lu_factor_ex(blocks, pivot=False).LU)


PEERS: dict[str, Callable[[int], Peer]] = {
    "formBeams": form_beams,
    "stepWave": step_wave,
    "kinship": kinship,
    "worstDrawdown": worst_drawdown,
    "coilsLast": coils_last,
    "filterBank": filter_bank,
    "logEvidence": log_evidence,
    "blendOver": blend_over,
    "odometers": odometers,
    "normalMatrix": normal_matrix,
    "gatherNeighbours": gather_neighbours,
    "bestMatch": best_match,
    "valuePortfolios": value_portfolios,
    "countLetters": count_letters,
    "factorBlocks": factor_blocks,
}
